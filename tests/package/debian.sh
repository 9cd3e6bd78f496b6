#!/usr/bin/env bash
# CPack's package holds the program and its desktop files, and depends on what they load.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

command -v dpkg-shlibdeps >/dev/null || skip "it needs dpkg-dev"
cpack --config "$build/CPackConfig.cmake" -B .
dpkg-deb --extract klens_*.deb unpacked
for file in bin/klens include/klens/engine.hpp share/{applications/klens.desktop,icons/hicolor/scalable/apps/klens.svg} \
    share/{man/man1/klens.1,bash-completion/completions/klens,doc/klens/LICENSE,doc/klens/NOTICES.md}; do
    [ -s "unpacked/usr/$file" ] || fail "the package lacks $file"
done
mentions "$(unpacked/usr/bin/klens --version)" "klens $(dpkg-deb --field klens_*.deb Version)"

mentions "$(unpacked/usr/bin/klens capture --times-only -- printenv OPENCL_LAYERS 2>&1)" "$scratch/unpacked/usr/libexec/klens/"

depends=$(dpkg-deb --field klens_*.deb Depends)
for package in libglfw3 libpng16 libmuparser libopencl1 '| opencl-icd'; do
    mentions "$depends" "$package"
done

try_program unpacked/usr/bin/klens
