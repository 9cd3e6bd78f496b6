#ifdef KLENS_FIXED_small_radius
#define KLENS_FIXED_reach KLENS_FIXED_small_radius
#endif
#include "klens_blur.h"
#include "klens_blur_bytes.h"
#include "klens_halving.h"

// On planes: below 1.1, half the sigma would give less than a quarter of the variance, since the bell is sampled.

/// Blurs evenly, with a bell-shaped window.
///
/// The window ends at ceil(3 sigma) pixels. Alpha is blurred too, and sigma=0 changes nothing. From a sigma of 6, an
/// opaque 8-bit picture is blurred at a smaller size, which takes the same time for any sigma and is within 0.3 / 255.
//: @on_planes(sigma = min(0.9 * sigma, max(sigma / 2, 0.22 + 0.305 * sigma)))
//: @category(Smoothing) @reach(radius + (levels > 0) * 4 * cell) @keeps_opaque @keeps_gray
//: @pass @when(cpu == 0 && radius <= 20 && !(opaque && levels)) @item(1, radius <= 12 ? 13 : 11) @group(16, 8)
kernel void gaussian_tile(Input src, Output dst,
                          float sigma,            //: 3 [0, 100] @log  The standard deviation, in pixels
                          int radius,             //: = ceil(3 * sigma) @specialize
                          int reach,              //: = radius @specialize
                          int levels,             //: = depth == 8 && sigma >= 6 ? floor(log(sigma / 3) / log(2) + 1e-9) : 0
                          int cell,               //: = 2^levels
                          constant float* weight) //: [2 * radius + 1] = exp(-0.5 * ((i - radius) / max(sigma, 1e-3))^2)
{
    Tile means;
    BLUR_TILE(&means, src, PREMULTIPLIED, reach, weight);
    FOR_EACH_TILE(src) STORE_UNPREMULTIPLIED(src, dst, &means);
}

//: @pass @when(cpu == 0 && radius > 20 && !(opaque && levels)) @item(1, 8) @group(32, 4)
kernel void gaussian_y(Input src,
                       Output columns,  //: @compact
                       int radius, constant float* weight) {
    blur_columns(src, columns, PREMULTIPLIED, radius, weight);
}

//: @pass @when((cpu || radius > 20) && !(opaque && levels)) @item(cpu ? 32 : 8, cpu ? 32 : 1) @group(1, cpu ? 1 : 128)
kernel void gaussian(Input src, Input columns, Output dst, int radius, constant float* weight) {
#if HAS_BYTES
    if (holds_bytes(src) && radius > 0 && radius <= MOST_BYTE_RADIUS) {
        ByteBlur blur;
        begin_byte_blur(&blur, radius, weight);
        for (int y = item_y(), bottom = block_bottom(src), right = block_right(src); y < bottom; ++y) {
            blur_byte_columns(&blur, src, y, radius);
            for (int x = item_x(); x < right; x += SPAN) store_words(dst, x, y, blur_byte_row(&blur, x, radius));
        }
        return;
    }
#endif
    Tile means;
    FOR_EACH_TILE(src) {
        blur_rows(&means, top, src, columns, PREMULTIPLIED, radius, weight);
        STORE_UNPREMULTIPLIED(src, dst, &means);
    }
}

// The picture is halved until sigma is from 3 to 6 of its pixels. Halving and doubling blur too, which `rest` takes off.
// `edge` is where the window ends, so that a pixel there counts in part.

//: @pass @when(opaque && levels) @repeat(levels) @size(ceil(width / 2^(turn + 1)) + 4, ceil(height / 2^(turn + 1)) + 4)
//: @item(cpu ? 16 : 1, 4) @group(cpu ? 1 : 16, cpu ? 4 : 8)
kernel void gaussian_halve(Input finer,
                           Output small)  //: @compact
{
    halve(finer, small);
}

//: @pass @when(opaque && levels) @size(ceil(width / cell) + 4, ceil(height / cell) + 4)
//: @item(cpu ? 32 : 1, cpu ? 32 : small_radius <= 12 ? 13 : 11) @group(cpu ? 1 : 16, cpu ? 1 : 8)
kernel void gaussian_small(Input small,
                           Output blurred,        //: @compact
                           float rest,            //: = sqrt(max(sigma^2 - (cell^2 - 1) / 2, 1e-6)) / cell
                           float edge,            //: = (radius + 0.5) * rest / max(sigma, 1e-3)
                           int small_radius,      //: = ceil(edge - 0.5) @specialize
                           constant float* bell)  //: [2 * small_radius + 1] = exp(-0.5 * ((i - small_radius) / rest)^2) * min(edge + 0.5 - abs(i - small_radius), 1)
{
    Tile means;
    BLUR_TILE(&means, small, AS_THEY_ARE, small_radius, bell);
    FOR_EACH_TILE(small) {
#if KLENS_CPU
        blur_rows(&means, top, small, small, AS_THEY_ARE, small_radius, bell);
#endif
        FOR_EACH_LANE(small) store(blurred, x, y, from_tile(&means, row, k));
    }
}

//: @pass @when(opaque && levels) @repeat(max(levels - 1, 0))
//: @size(ceil(width / 2^(levels - 1 - turn)) + 4, ceil(height / 2^(levels - 1 - turn)) + 4) @item(cpu ? 32 : 1, 8) @group(cpu ? 1 : 16, cpu ? 2 : 8)
kernel void gaussian_double(Input coarser,  //: @as(blurred)
                            Output larger)  //: @as(blurred) @compact
{
    DOUBLE(coarser, larger);
}

//: @pass @when(opaque && levels) @item(cpu ? 32 : 1, 8) @group(cpu ? 1 : 16, cpu ? 2 : 8)
kernel void gaussian_restore(Input blurred, Output dst) {
    DOUBLE(blurred, dst);
}
