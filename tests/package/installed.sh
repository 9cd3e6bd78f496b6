#!/usr/bin/env bash
# cmake --install gives a prefix that can be moved, and that find_package can use.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

cmake --install "$build" --prefix staged >/dev/null
prefix="$scratch/a prefix"
mv staged "$prefix"
! grep -rlIF -e "$root/" -e "$build/" "$prefix" || fail "those files name the checkout"
mentions "$("$prefix/bin/klens" run sample:chart -f gray -o gray.png --timings)" gray

mentions "$("$prefix/bin/klens" capture --times-only -- "$prefix/bin/klens" run sample:chart -f gray -o again.png 2>&1)" 'gray '
recorder=$prefix/libexec/klens/libklens-recorder.so
[ "$(nm -D --defined-only "$recorder" | awk '{print $3}' | xargs)" = "clGetLayerInfo clInitLayer" ] || fail "the recorder shows its insides"

library=$(find "$prefix" -name libklens.so)
! nm -DC --defined-only "$library" | grep -E ' (glad_|gladLoad|cl::[A-Z].*\(|klens::(Pipeline|Texture|Runner)::)' ||
    fail "the library shows its insides"
for header in "$prefix"/include/klens/*; do
    c++ -std=c++20 -fsyntax-only -I "$prefix/include" -include "$header" -x c++ /dev/null
done

desktop-file-validate "$prefix/share/applications/klens.desktop"
manual=$(MANWIDTH=200 LC_ALL=C man --warnings -l "$prefix/share/man/man1/klens.1" 2>warnings)
[ ! -s warnings ] || fail "$(cat warnings)"
for word in 'klens run INPUT...' '--skip-existing' '--transport' skin_smooth XDG_CACHE_HOME; do
    mentions "$manual" "$word"
done

try_examples -DCMAKE_PREFIX_PATH="$prefix"
layer=$build/tests/libklens_test_layer.so
mentions "$(KLENS_LAYER=honest OPENCL_LAYERS=$layer LD_PRELOAD=$layer app/build/filter_texture sample:portrait bilateral:radius=3 shared.png)" Shared
"$build/klens" compare expected.png shared.png --max-diff 1/255

# The manual's snippets.
awk '/^```/ { inside = $0 == "```cpp"; next } inside' "$root/docs/embedding.md" >manual.cpp
mentions "$(cat manual.cpp)" GlEngine
c++ -std=c++20 -fsyntax-only -I "$prefix/include" manual.cpp
