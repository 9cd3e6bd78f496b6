#include "klens.h"

KLENS_INLINE lane combine(lane a, lane b) { return a + b; }
#include "klens_window.h"
#include "klens_range.h"

// Floats that all lie far from zero are moved next to it, or their variance would be lost in rounding.
KLENS_INLINE float pivot_of(global const uint* range) {
    const float2 ends = range_in(range);
    return KLENS_DEPTH == 32 ? clamp(0.0f, ends.x, ends.y) : 0.0f;
}

// How much of a pixel's difference from its window's mean survives.
KLENS_INLINE lane slope_of(lane mean, lane mean_square, float strength) {
    const lane variance = lane_max(mean_square - mean * mean, 0.0f);
    return variance / (variance + strength * strength);
}

// From a window's means of the premultiplied colour and of its squares.
KLENS_INLINE void store_fit(Output slopes, Output offsets, int x, int y, Pixels mean, Pixels mean_square, float strength) {
    const Pixels none = gray_of(0.0f, 0.0f), m = unpremultiplied(mean, none), s = unpremultiplied(mean_square, none);
    const Pixels a = rgba(slope_of(m.r, s.r, strength), slope_of(m.g, s.g, strength), slope_of(m.b, s.b, strength), 1.0f);
    store(slopes, x, y, a);
    store(offsets, x, y, rgba(m.r - a.r * m.r, m.g - a.g * m.g, m.b - a.b * m.b, 1.0f));
}

KLENS_INLINE Pixels fitted(Pixels p, Pixels a, Pixels b, float pivot) {
    const Pixels fit = rgba(a.r * p.r + b.r, a.g * p.g + b.g, a.b * p.b + b.b, p.a);
    return KLENS_DEPTH == 32 ? plus(if_visible(fit, p), gray_of(pivot, 0.0f), 1.0f) : if_visible(fit, p);
}

/// Smooths and keeps edges, with no staircases in gradients.
///
/// The guided filter of He, Sun and Tang, with each channel as its own guide: each window fits
/// slope * value + offset, and a pixel takes the mean fit of the windows that cover it. Their epsilon is
/// strength^2. Alpha is kept.
//: @category(Smoothing) @reach(2 * radius) @keeps_opaque @keeps_gray
//: @pass @when(depth == 32) @size(cpu ? 1 : 256, 64) @group(cpu ? 1 : 64, 1)
kernel void guided_range(Input src,
                         global uint* range)  //: [2] @zeroed
{
    gather_range(src, false, range);
}

//: @pass @when(depth == 32) @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void guided_centre(Input src, Output centred, global const uint* range) {
    const float pivot = pivot_of(range);
    MAP_PIXELS(src, centred, minus(p, gray_of(pivot, 0.0f)));
}

//: @pass @when(cpu == 0 && radius <= 20) @item(1, radius <= 12 ? 13 : 11) @group(16, 8)
kernel void guided_fit_tile(Input centred,
                            Output slopes,   //: @compact
                            Output offsets,  //: @compact
                            int radius,      //: 4 [0, 100]  How far the window reaches, in pixels
                            int reach,       //: = radius @specialize
                            float share,     //: = 1 / (2 * radius + 1)
                            float strength)  //: 0.1 [0.01, 1] @log  Variation below about this is smoothed away
{
    Tile first, second;
    FILTER_TILE(&first, centred, PREMULTIPLIED, reach, 0, share * share);
    FILTER_TILE_AGAIN(&second, centred, PREMULTIPLIED_SQUARES, reach, 0, share * share);
    FOR_EACH_TILE(centred) FOR_EACH_LANE(centred) store_fit(slopes, offsets, x, y, from_tile(&first, row, k), from_tile(&second, row, k), strength);
}

//: @pass @when(cpu == 0 && radius <= 20) @item(1, radius <= 12 ? 13 : 11) @group(16, 8)
kernel void guided_tile(Input centred, Input slopes, Input offsets, Output dst, global const uint* range, int reach, float share) {
    const float pivot = pivot_of(range);
    Tile a, b;
    FILTER_TILE(&a, slopes, AS_THEY_ARE, reach, 0, share * share);
    FILTER_TILE_AGAIN(&b, offsets, AS_THEY_ARE, reach, 0, share * share);
    FOR_EACH_TILE(centred) FOR_EACH_LANE(centred) store(dst, x, y, fitted(load(centred, x, y), from_tile(&a, row, k), from_tile(&b, row, k), pivot));
}

//: @pass @when(radius > (cpu ? 15 : 20)) @size(width, cpu ? ceil(height / 8) + 2 : height)
//: @item(1, cpu ? 1 : 16) @group(32, 4)
kernel void guided_sums(Input centred, Output sums, Output squares, int radius, float share) {
    window_columns(centred, sums, radius, PREMULTIPLIED, share);
    window_columns(centred, squares, radius, PREMULTIPLIED_SQUARES, share);
}

//: @pass @when(cpu || radius > 20) @item(cpu ? 32 : 16, cpu ? 32 : 1) @group(1, cpu ? 1 : 128)
kernel void guided_fit(Input centred, Input sums, Input squares,
                       Output slopes,   //: @compact
                       Output offsets,  //: @compact
                       int radius, float share, float strength)
{
    Tile first, second;
    FOR_EACH_TILE(centred) {
        window_rows(&first, top, centred, sums, radius, PREMULTIPLIED, share);
        window_rows(&second, top, centred, squares, radius, PREMULTIPLIED_SQUARES, share);
        FOR_EACH_LANE(centred) store_fit(slopes, offsets, x, y, from_tile(&first, row, k), from_tile(&second, row, k), strength);
    }
}

//: @pass @when(radius > (cpu ? 15 : 20)) @size(width, cpu ? ceil(height / 8) + 2 : height)
//: @item(1, cpu ? 1 : 16) @group(32, 4)
kernel void guided_mean(Input slopes, Input offsets,
                        Output slope_columns,   //: @compact
                        Output offset_columns,  //: @compact
                        int radius, float share)
{
    window_columns(slopes, slope_columns, radius, AS_THEY_ARE, share);
    window_columns(offsets, offset_columns, radius, AS_THEY_ARE, share);
}

//: @pass @when(cpu || radius > 20) @item(cpu ? 32 : 16, cpu ? 32 : 1) @group(1, cpu ? 1 : 128)
kernel void guided_apply(Input centred, Input slopes, Input offsets, Input slope_columns, Input offset_columns, Output dst,
                         global const uint* range, int radius, float share) {
    const float pivot = pivot_of(range);
    Tile a, b;
    FOR_EACH_TILE(centred) {
        window_rows(&a, top, slopes, slope_columns, radius, AS_THEY_ARE, share);
        window_rows(&b, top, offsets, offset_columns, radius, AS_THEY_ARE, share);
        FOR_EACH_LANE(centred) store(dst, x, y, fitted(load(centred, x, y), from_tile(&a, row, k), from_tile(&b, row, k), pivot));
    }
}
