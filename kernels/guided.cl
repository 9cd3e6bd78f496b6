#include "klens.h"

KLENS_INLINE lane combine(lane a, lane b) { return a + b; }
#include "klens_window.h"

// How much of a pixel's difference from its window's mean survives.
KLENS_INLINE lane slope_of(lane mean, lane mean_square, float strength) {
    const lane variance = lane_max(mean_square - mean * mean, 0.0f);
    return variance / (variance + strength * strength);
}

/// Smooths and keeps edges, with no staircases in gradients.
///
/// The guided filter of He, Sun and Tang, with each channel as its own guide: each window fits
/// slope * value + offset, and a pixel takes the mean fit of the windows that cover it. Their epsilon is
/// strength^2. Alpha is kept.
//: @category(Smoothing) @reach(2 * radius) @keeps_opaque
//: @pass @when(cpu == 0 || radius >= 16) @size(width, cpu ? ceil(height / 8) + 2 : height)
//: @item(1, cpu ? 1 : 8) @group(32, 4)
kernel void guided_sums(Input src, Output sums, Output squares,
                        int radius,   //: 4 [0, 100]  How far the window reaches, in pixels
                        float share)  //: = 1 / (2 * radius + 1)
{
    window_columns(src, sums, radius, PREMULTIPLIED, share);
    window_columns(src, squares, radius, PREMULTIPLIED_SQUARES, share);
}

//: @pass @item(cpu ? 32 : 8, cpu ? 8 : 1) @group(1, cpu ? 4 : 128)
kernel void guided_fit(Input src, Input sums, Input squares,
                       Output slopes,   //: @compact
                       Output offsets,  //: @compact
                       int radius, float share,
                       float strength)  //: 0.1 [0.01, 1] @log  Variation below about this is smoothed away
{
    Tile first, second;
    window_rows(&first, src, sums, radius, PREMULTIPLIED, share);
    window_rows(&second, src, squares, radius, PREMULTIPLIED_SQUARES, share);
    const Pixels none = gray_of(0.0f, 0.0f);
    FOR_EACH_LANE(slopes) {
        const Pixels m = unpremultiplied(from_tile(&first, row, k), none), s = unpremultiplied(from_tile(&second, row, k), none);
        const Pixels a = rgba(slope_of(m.r, s.r, strength), slope_of(m.g, s.g, strength), slope_of(m.b, s.b, strength), 1.0f);
        store(slopes, x, y, a);
        store(offsets, x, y, rgba(m.r - a.r * m.r, m.g - a.g * m.g, m.b - a.b * m.b, 1.0f));
    }
}

//: @pass @when(cpu == 0 || radius >= 16) @size(width, cpu ? ceil(height / 8) + 2 : height)
//: @item(1, cpu ? 1 : 8) @group(32, 4)
kernel void guided_mean(Input slopes, Input offsets,
                        Output slope_columns,   //: @compact
                        Output offset_columns,  //: @compact
                        int radius, float share)
{
    window_columns(slopes, slope_columns, radius, AS_THEY_ARE, share);
    window_columns(offsets, offset_columns, radius, AS_THEY_ARE, share);
}

//: @pass @item(cpu ? 32 : 8, cpu ? 8 : 1) @group(1, cpu ? 4 : 128)
kernel void guided_apply(Input src, Input slopes, Input offsets, Input slope_columns, Input offset_columns, Output dst,
                         int radius, float share) {
    Tile mean_slopes, mean_offsets;
    window_rows(&mean_slopes, slopes, slope_columns, radius, AS_THEY_ARE, share);
    window_rows(&mean_offsets, offsets, offset_columns, radius, AS_THEY_ARE, share);
    FOR_EACH_LANE(dst) {
        const Pixels p = load(src, x, y), a = from_tile(&mean_slopes, row, k), b = from_tile(&mean_offsets, row, k);
        store(dst, x, y, if_visible(rgba(a.r * p.r + b.r, a.g * p.g + b.g, a.b * p.b + b.b, p.a), p));
    }
}
