#include "klens_blur.h"
#include "klens_blur_bytes.h"

KLENS_INLINE lane beyond(lane detail, float threshold) { return detail - lane_clamp(detail, -threshold, threshold); }

KLENS_INLINE Pixels sharpened(Pixels p, Pixels mean, float amount, float threshold) {
    const Pixels d = minus(p, unpremultiplied(mean, p));
    const Pixels detail = rgba(beyond(d.r, threshold), beyond(d.g, threshold), beyond(d.b, threshold), 0.0f);
    return if_visible(plus(p, detail, amount), p);
}

/// Sharpens, by adding the difference from a Gaussian blur.
///
/// The threshold is taken off every difference, so that sharpening sets in gradually. Alpha is kept.
//: @category(Detail) @example(amount=2) @reach(radius) @keeps_opaque @keeps_gray
//: @pass @when(cpu == 0 && radius <= 20) @item(1, radius <= 12 ? 13 : 11) @group(16, 8)
kernel void unsharp_tile(Input src, Output dst,
                         float sigma,             //: 1.5 [0.1, 100] @log  The size of the detail, in pixels
                         int radius,              //: = ceil(3 * sigma) @specialize
                         int reach,               //: = radius @specialize
                         constant float* weight,  //: [2 * radius + 1] = exp(-0.5 * ((i - radius) / sigma)^2)
                         float amount,            //: 0.8 [0, 5]  How much of the difference is added
                         float threshold)         //: 0 [0, 0.25]  Smaller differences, such as noise, are left alone
{
    Tile means;
    BLUR_TILE(&means, src, PREMULTIPLIED, reach, weight);
    FOR_EACH_TILE(src) FOR_EACH_LANE(src) store(dst, x, y, sharpened(load(src, x, y), from_tile(&means, row, k), amount, threshold));
}

//: @pass @when(cpu == 0 && radius > 20) @item(1, 8) @group(32, 4)
kernel void unsharp_y(Input src,
                      Output columns,  //: @compact
                      int radius, constant float* weight) {
    blur_columns(src, columns, PREMULTIPLIED, radius, weight);
}

//: @pass @when(cpu || radius > 20) @item(cpu ? 32 : 8, cpu ? 32 : 1) @group(1, cpu ? 1 : 128)
kernel void unsharp(Input src, Input columns, Output dst, int radius, constant float* weight, float amount, float threshold) {
#if HAS_BYTES
    // A larger amount would magnify the blur's rounding.
    if (holds_bytes(src) && radius <= MOST_BYTE_RADIUS && amount <= 1.0f) {
        ByteBlur blur;
        begin_byte_blur(&blur, radius, weight);
        for (int y = item_y(), bottom = block_bottom(src), right = block_right(src); y < bottom; ++y) {
            blur_byte_columns(&blur, src, y, radius);
            for (int first = item_x(); first < right; first += SPAN) {
                const Words words = blur_byte_row(&blur, first, radius);
                for (int i = 0, x = first; i < SPAN / LANES; ++i, x += LANES) store(dst, x, y, sharpened(load(src, x, y), lane_of_words(words, i), amount, threshold));
            }
        }
        return;
    }
#endif
    Tile means;
    FOR_EACH_TILE(src) {
        blur_rows(&means, top, src, columns, PREMULTIPLIED, radius, weight);
        FOR_EACH_LANE(src) store(dst, x, y, sharpened(load(src, x, y), from_tile(&means, row, k), amount, threshold));
    }
}
