#include "klens_blur.h"

/// Blurs evenly, with a bell-shaped window.
///
/// The window ends at ceil(3 sigma) pixels. Alpha is blurred too, and sigma=0 changes nothing.
//: @category(Smoothing) @keeps_opaque
//: @pass @when(cpu == 0) @item(1, 8) @group(32, 4)
kernel void gaussian_y(Input src,
                       Output columns,         //: @compact
                       float sigma,            //: 3 [0, 100] @log  The standard deviation, in pixels
                       int radius,             //: = ceil(3 * sigma) @specialize
                       constant float* weight) //: [2 * radius + 1] = exp(-0.5 * ((i - radius) / max(sigma, 1e-3))^2)
{
    blur_columns(src, columns, radius, weight);
}

//: @pass @item(cpu ? 32 : 8, cpu ? 8 : 1) @group(1, cpu ? 4 : 128)
kernel void gaussian(Input src, Input columns, Output dst, int radius, constant float* weight) {
    Tile means;
    blur_rows(&means, src, columns, radius, weight);
    FOR_EACH_LANE(src) store(dst, x, y, unpremultiplied(from_tile(&means, row, k), load(src, x, y)));
}
