#include "klens.h"

KLENS_INLINE lane combine(lane a, lane b) { return lane_min(a, b); }
#define EXTREME(a, b) (a < b ? a : b)
#include "klens_morphology.h"

/// Makes dark areas grow.
///
/// It takes each channel's least value in a square window.
/// Transparent areas grow too: it works on premultiplied colour and on alpha.
//: @category(Detail) @example(radius=2) @reach(radius) @keeps_opaque @keeps_gray
//: @pass @when(cpu == 0 && radius <= 20) @item(1, radius <= 12 ? 13 : 11) @group(16, 8)
kernel void erode_tile(Input src, Output dst,
                       int radius,  //: 1 [0, 100]  How far the window reaches, in pixels
                       int reach)   //: = radius @specialize
{
    WINDOW_TILE(src, dst, reach, 1.0f);
}

//: @pass @when(radius > (cpu ? 15 : 20)) @size(width, cpu ? ceil(height / 8) + 2 : height)
//: @item(1, cpu ? 1 : 32) @group(32, 4)
kernel void erode_y(Input src,
                    Output columns,  //: @compact
                    int radius) {
    if (!holds_bytes(src)) window_columns(src, columns, radius, PREMULTIPLIED, 1.0f);
}

//: @pass @when(cpu || radius > 20) @item(32, cpu ? 64 : 1) @group(1, cpu ? 1 : 128)
kernel void erode(Input src, Input columns, Output dst, int radius) {
    TRY_BYTE_WINDOWS(src, dst, radius)
    WINDOW_RESULT(src, columns, dst, radius, 1.0f)
}
