# shellcheck shell=bash
# What the scripts share: installing packages and building. Source it; it sets $root.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# On Debian 12, PoCL and Mesa bring LLVM 15, and the default is 14.
libclang="libclang-dev"
if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then libclang="libclang-15-dev"; fi

# shellcheck disable=SC2034  # The scripts that source this file use it.
build_packages=(
    g++ cmake ninja-build pkg-config python3-glad
    ocl-icd-opencl-dev opencl-clhpp-headers libglfw3-dev libgl-dev libopengl-dev libegl-dev
    libimgui-dev libstb-dev libpng-dev zlib1g-dev libjpeg-dev libtiff-dev libwebp-dev libopenexr-dev
    libnetpbm-dev liblcms2-dev libexif-dev libexiv2-dev libheif-dev libavif-dev libjxl-dev
    libavformat-dev libavcodec-dev libavdevice-dev libswscale-dev libswresample-dev
    libcli11-dev nlohmann-json3-dev libfmt-dev libmuparser-dev libxxhash-dev
    libcereal-dev libzstd-dev libvulkan-dev "$libclang"
    fonts-inter fonts-dejavu-core libgl1-mesa-dri
)

# shellcheck disable=SC2034
test_packages=(
    "${build_packages[@]}" pocl-opencl-icd catch2 clinfo libegl-mesa0 libglx-mesa0 libxtst-dev xauth xvfb
    ffmpeg locales parallel libopencv-photo-dev oclgrind python3-skimage python3-pyopencl mesa-vulkan-drivers
    libimage-exiftool-perl libheif-examples libavif-bin libjxl-tools openexr python3-tifffile
    clang-15 rocm-device-libs llvm-spirv-15 spirv-tools libclc-15
    weston xclip desktop-file-utils dpkg-dev file git man-db
)

say() { printf 'klens: %s\n' "$*" >&2; }

# install_packages NAME...: installs those that are missing, and says so first.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian or Ubuntu, so nothing is installed. It needs the equivalents of: $*"
        return
    fi
    local missing=() package as_root=()
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep 'ok installed' >/dev/null || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "installing ${missing[*]}"
    if [ "$(id -u)" -ne 0 ]; then
        command -v sudo >/dev/null || { say "there is no sudo; ask for those packages to be installed"; exit 1; }
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq >&2 || say "some package lists could not be updated; going on"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# unpack_package NAME FOLDER: for a package that cannot be installed beside another. Tests skip if it is not there.
unpack_package() {
    if [ -d "$2" ] || ! command -v apt-get >/dev/null; then return; fi
    local download
    download=$(mktemp -d)
    if (cd "$download" && apt-get download -qq "$1" 2>/dev/null); then
        mkdir -p "$2"
        dpkg-deb --extract "$download"/*.deb "$2"
    else
        say "$1 could not be fetched; going on"
    fi
    rm -r "$download"
}

# build TARGET [CMAKE_OPTION...]: builds in build/, leaving standard output to the program.
build() {
    local target=$1
    shift
    if [ ! -f "$root/build/build.ninja" ] || [ $# -gt 0 ]; then
        cmake -S "$root" --preset default --log-level=WARNING "$@" >&2
    fi
    cmake --build "$root/build" --target "$target" >&2
}

# with_display COMMAND...: on the present display if there is one, since a GPU shares only with its own.
with_display() {
    local display=()
    [ -n "${DISPLAY:-}" ] || display=(xvfb-run --auto-servernum --server-args='-screen 0 1920x1080x24 -noreset')
    "${display[@]}" "$@"
}

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
    with_display ctest --test-dir "$1" --output-on-failure --parallel "$(nproc)" --no-tests=error "${@:2}"
}
