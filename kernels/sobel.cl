#include "klens_colour.h"

enum { MAGNITUDE, X, Y };

#define ROWS KLENS_ITEM_Y

KLENS_INLINE lane shown(lane across, lane down, int output, float gain) {
    if (output == MAGNITUDE) return 0.25f * gain * lane_sqrt(across * across + down * down);
    return 0.5f + 0.125f * gain * (output == X ? across : down);
}

/// Shows how steeply brightness changes.
///
/// The 3x3 Sobel operator on premultiplied colour, scaled so that a step from black to white has a
/// magnitude of 1. x and y show their derivative as 0.5 plus half of it. Alpha is kept.
//: @category(Detail) @example(gain=2) @reach(1) @keeps_opaque @keeps_gray @makes_gray(!channels)
//: @item(cpu ? 128 : 1, cpu ? 1 : 8) @group(cpu ? 1 : 16, 8)
kernel void sobel(Input src, Output dst,
                  int output,    //: magnitude {magnitude, x, y}  The steepness, or its part rightwards or downwards
                  int channels,  //: false @specialize  Treat R, G and B apart, instead of their luma
                  float gain)    //: 1 [0.1, 20] @log  A factor on the result
{
    const int y = item_y();
    FOR_EACH_COLUMN(src) {
        Pixels slope[ROWS + 2], smooth[ROWS + 2];  // Along each row.
#pragma unroll
        for (int t = 0; t < ROWS + 2; ++t) {
            Pixels p[3];
#pragma unroll
            for (int i = 0; i < 3; ++i) {
                p[i] = premultiplied(load(src, x + i - 1, y + t - 1));
                if (!channels && !KLENS_GRAY) p[i] = gray_of(luma(p[i]), p[i].a);
            }
            slope[t] = minus(p[2], p[0]);
            smooth[t] = plus(plus(p[0], p[2], 1.0f), p[1], 2.0f);
        }
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            const Pixels h = plus(plus(slope[row], slope[row + 2], 1.0f), slope[row + 1], 2.0f), v = minus(smooth[row + 2], smooth[row]);
            store(dst, x, y + row, rgba(shown(h.r, v.r, output, gain), shown(h.g, v.g, output, gain), shown(h.b, v.b, output, gain),
                                        coverage(load(src, x, y + row))));
        }
    }
}
