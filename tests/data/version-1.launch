klens-launch 1
description Halves the levels twice, and adds to blue
source foreign.cl
define T=float
options -cl-mad-enable

launch scale @global(width, height)
    in: @input @bgr @pitch(12 * in.width + 16)
    out: @output @bgr @pitch(12 * out.width + 16) @as(halved)
    pitch: = in.pitch / 4
    params.gain: 0.5 [0, 1]  How much is kept
    params.offset: 0

# The same kernel again.
launch scale
    in: @as(halved) @bgr
    out: @output @bgr
    pitch: = 3 * width
    params.gain: = params.gain
    params.offset: (0.25, 0, 0)
