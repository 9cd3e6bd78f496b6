#!/usr/bin/env bash
# Records the README's animation from the real viewer: animation.sh KLENS OUT.gif
set -euo pipefail
[ -n "${KLENS_OWN_DISPLAY:-}" ] || KLENS_OWN_DISPLAY=1 exec xvfb-run --auto-servernum --server-args='-screen 0 960x540x24' "$0" "$@"

scratch=$(mktemp -d)
XDG_CONFIG_HOME=$scratch "$1" sample:portrait -f bilateral --window 960x540 --press + --press + --press Shift+Up --press Shift+Up >/dev/null &
viewer=$!
trap 'kill "$viewer"; wait "$viewer" || true; rm -r "$scratch"' EXIT
sleep 8

# drag Y X...
drag() {
    local y=$1 x
    xdotool mousemove "$2" "$y" sleep 0.4 mousedown 1
    for x in "${@:2}"; do xdotool mousemove "$x" "$y" sleep 0.12; done
    xdotool mouseup 1
}
ffmpeg -v error -f x11grab -framerate 8 -video_size 960x540 -t 8 -i "$DISPLAY" -c:v ffv1 "$scratch/take.mkv" &
recorder=$!
drag 231 {710..790..5}
drag 286 {248..408..16} {408..168..16} {168..280..16}
xdotool sleep 0.3 key 4
wait "$recorder"
ffmpeg -v error -y -i "$scratch/take.mkv" -vf 'split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=bayer:diff_mode=rectangle' "$2"
