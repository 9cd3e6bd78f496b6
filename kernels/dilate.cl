#include "klens.h"

KLENS_INLINE lane combine(lane a, lane b) { return lane_max(a, b); }
#include "klens_window.h"

/// Makes bright areas grow.
///
/// It takes each channel's greatest value in a square window.
/// Opaque areas grow too: it works on premultiplied colour and on alpha.
//: @category(Detail) @example(radius=2) @reach(radius) @keeps_opaque
//: @pass @when(cpu == 0 && radius <= 12) @item(1, 13) @group(8, 8)
kernel void dilate_tile(Input src, Output dst,
                        int radius,  //: 1 [0, 100]  How far the window reaches, in pixels
                        int reach)   //: = radius @specialize
{
    FILTER_TILE(src, dst, reach, 0, 1.0f);
}

//: @pass @when(radius > (cpu ? 15 : 12)) @size(width, cpu ? ceil(height / 8) + 2 : height)
//: @item(1, cpu ? 1 : 8) @group(32, 4)
kernel void dilate_y(Input src,
                     Output columns,  //: @compact
                     int radius) {
    window_columns(src, columns, radius, PREMULTIPLIED, 1.0f);
}

//: @pass @when(cpu || radius > 12) @item(cpu ? 32 : 8, cpu ? 8 : 1) @group(1, cpu ? 4 : 128)
kernel void dilate(Input src, Input columns, Output dst, int radius) {
    window_result(src, columns, dst, radius, 1.0f);
}
