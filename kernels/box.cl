#include "klens.h"

KLENS_INLINE lane combine(lane a, lane b) { return a + b; }
#include "klens_window.h"

/// Blurs with the plain mean of a square window.
///
/// Alpha is blurred too.
//: @category(Smoothing) @reach(radius) @keeps_opaque
//: @pass @when(cpu == 0 && radius <= 12) @item(1, 13) @group(8, 8)
kernel void box_tile(Input src, Output dst,
                     int radius,  //: 3 [0, 100]  How far the window reaches, in pixels
                     int reach)   //: = radius @specialize
{
    FILTER_TILE(src, dst, reach, 0, 1.0f / ((2 * reach + 1) * (2 * reach + 1)));
}

//: @pass @when(radius > (cpu ? 15 : 12)) @size(width, cpu ? ceil(height / 8) + 2 : height)
//: @item(1, cpu ? 1 : 8) @group(32, 4)
kernel void box_y(Input src,
                  Output columns,  //: @compact
                  int radius) {
    window_columns(src, columns, radius, PREMULTIPLIED, 1.0f / (2 * radius + 1));
}

//: @pass @when(cpu || radius > 12) @item(cpu ? 32 : 8, cpu ? 8 : 1) @group(1, cpu ? 4 : 128)
kernel void box(Input src, Input columns, Output dst, int radius) {
    window_result(src, columns, dst, radius, 1.0f / (2 * radius + 1));
}
