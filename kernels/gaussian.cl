#include "klens_blur.h"
#include "klens_tile.h"

#if !KLENS_CPU
KLENS_INLINE void filter_run(float* out, const float* taps, int radius, constant float* weight) {
#pragma unroll
    for (int k = 0; k < TILE_RUN; ++k) {
        out[k] = 0.0f;
        UNROLL_REACH
        for (int t = -radius; t <= radius; ++t) out[k] += weight[radius + t] * taps[k + TILE_REACH + t];
    }
}
#endif

/// Blurs evenly, with a bell-shaped window.
///
/// The window ends at ceil(3 sigma) pixels. Alpha is blurred too, and sigma=0 changes nothing.
//: @category(Smoothing) @reach(radius) @keeps_opaque
//: @pass @when(cpu == 0 && radius <= 12) @item(1, 13) @group(8, 8)
kernel void gaussian_tile(Input src, Output dst,
                          float sigma,            //: 3 [0, 100] @log  The standard deviation, in pixels
                          int radius,             //: = ceil(3 * sigma) @specialize
                          int reach,              //: = radius @specialize
                          constant float* weight) //: [2 * radius + 1] = exp(-0.5 * ((i - radius) / max(sigma, 1e-3))^2)
{
    const float factor = normaliser(radius, weight);
    FILTER_TILE(src, dst, reach, weight, factor * factor);
}

//: @pass @when(cpu == 0 && radius > 12) @item(1, 8) @group(32, 4)
kernel void gaussian_y(Input src,
                       Output columns,  //: @compact
                       int radius, constant float* weight) {
    blur_columns(src, columns, radius, weight);
}

//: @pass @when(cpu || radius > 12) @item(cpu ? 32 : 8, cpu ? 8 : 1) @group(1, cpu ? 4 : 128)
kernel void gaussian(Input src, Input columns, Output dst, int radius, constant float* weight) {
    Tile means;
    blur_rows(&means, src, columns, radius, weight);
    FOR_EACH_LANE(src) store(dst, x, y, unpremultiplied(from_tile(&means, row, k), load(src, x, y)));
}
