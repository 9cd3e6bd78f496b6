#include "klens_blur.h"

KLENS_INLINE lane beyond(lane detail, float threshold) { return detail - lane_clamp(detail, -threshold, threshold); }

/// Sharpens, by adding the difference from a Gaussian blur.
///
/// The threshold is taken off every difference, so that sharpening sets in gradually. Alpha is kept.
//: @category(Detail) @example(amount=2) @reach(radius) @keeps_opaque
//: @pass @when(cpu == 0) @item(1, 8) @group(32, 4)
kernel void unsharp_y(Input src,
                      Output columns,         //: @compact
                      float sigma,            //: 1.5 [0.1, 100] @log  The size of the detail, in pixels
                      int radius,             //: = ceil(3 * sigma) @specialize
                      constant float* weight) //: [2 * radius + 1] = exp(-0.5 * ((i - radius) / sigma)^2)
{
    blur_columns(src, columns, radius, weight);
}

//: @pass @item(cpu ? 32 : 8, cpu ? 8 : 1) @group(1, cpu ? 4 : 128)
kernel void unsharp(Input src, Input columns, Output dst, int radius, constant float* weight,
                    float amount,     //: 0.8 [0, 5]  How much of the difference is added
                    float threshold)  //: 0 [0, 0.25]  Smaller differences, such as noise, are left alone
{
    Tile means;
    blur_rows(&means, src, columns, radius, weight);
    FOR_EACH_LANE(src) {
        const Pixels p = load(src, x, y), d = minus(p, unpremultiplied(from_tile(&means, row, k), p));
        const Pixels detail = rgba(beyond(d.r, threshold), beyond(d.g, threshold), beyond(d.b, threshold), 0.0f);
        store(dst, x, y, if_visible(plus(p, detail, amount), p));
    }
}
