# shellcheck shell=bash
# Source it with the build folder as $1. It sets $build and $root, and moves to a new folder, $scratch.
set -euo pipefail
build=$1
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CONFIG_HOME=$scratch/config

fail() { echo "FAILED: $*" >&2 && exit 1; }
skip() { echo "Skipped: $*" && exit 4; }
mentions() { [[ $1 == *"$2"* ]] || fail "'$2' is missing from: $1"; }

# try_program KLENS: a capture, the debugger and the viewer, with the helpers that lie beside that program.
try_program() {
    "$1" new mine
    mentions "$("$1" capture -o run.klcap -- "$1" run sample:chart -f mine.cl -o out.png 2>&1)" 'launch'
    mentions "$("$1" replay run.klcap)" equal
    mentions "$("$1" debug sample:chart -f mine.cl --at 3,2 --json)" '"steps"'
    "$1" run sample:chart --frames 2 -o clip.mkv
    [ -n "${DISPLAY:-}" ] || skip "the viewer needs a display"
    mentions "$("$1" clip.mkv -f mine.cl --frames 1 --json)" '"kernel_ms"'
}

# try_examples CMAKE_OPTION...: builds a copy of the examples, and checks their results against the program's.
try_examples() {
    cp -r "$root/examples" app
    cmake -S app -B app/build -G Ninja --log-level=WARNING "$@"
    cmake --build app/build

    app/build/filter_frames frames.uyvy
    [ "$(stat -c %s frames.uyvy)" -eq $((32 * 640 * 360 * 2)) ] || fail "the frames have the wrong size"
    # Far from the bar, red in limited-range BT.601 at first, and in the end the gray of its luma.
    mentions "$(od -An -tu1 -j 640 -N 4 frames.uyvy | xargs)" '90 81 240 81'
    mentions "$(od -An -tu1 -j $((31 * 640 * 360 * 2)) -N 4 frames.uyvy | xargs)" '128 81 128 81'

    [ -n "${DISPLAY:-}" ] || skip "the texture example needs a display"
    "$build/klens" run sample:portrait -f bilateral:radius=3 -o expected.png
    app/build/filter_texture sample:portrait bilateral:radius=3 result.png
    "$build/klens" compare expected.png result.png --max-diff 1/255
}
