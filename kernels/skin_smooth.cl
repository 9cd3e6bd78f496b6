#define FIXED_RADIUS KLENS_FIXED_feather
#define KLENS_FIXED_mode CHANNEL
#ifdef KLENS_FIXED_feather
#define KLENS_FIXED_reach KLENS_FIXED_feather
#endif
#include "klens_bilateral_tile.h"
#include "klens_blur.h"

enum { RESULT, MASK };

// Rises smoothly from 0 at `from` to 1 at `to`.
KLENS_INLINE lane ramp(lane x, float from, float to) {
    const lane t = lane_clamp((x - from) * (1.0f / (to - from)), 0.0f, 1.0f);
    return t * t * (3.0f - 2.0f * t);
}

// Skin of every tone lies between pink and yellow. Hue and saturation are ratios, so exposure hardly moves them.
KLENS_INLINE lane skin_colour(Pixels p) {
    const lane most = lane_max(p.r, lane_max(p.g, p.b)), spread = most - lane_min(p.r, lane_min(p.g, p.b));
    const lane hue = 60.0f * ((p.g - p.b) + (p.g > p.b ? 1.0f : -1.0f) * (most - p.r)) / (spread + 1e-3f);  // Degrees from red.
    const lane saturation = spread / (most + 1e-3f);
    const lane clipping = 14.0f * ramp(most, 0.94f, 1.0f);  // Red clips first, which turns skin yellow.
    return ramp(hue, -25.0f, -8.0f) * ramp(hue - clipping, 66.0f, 50.0f) * ramp(saturation, 0.015f, 0.045f) *
           ramp(saturation, 0.85f, 0.68f) * ramp(most, 0.01f, 0.04f);
}

// The 3x3 binomial mean's difference from the centre.
KLENS_INLINE Pixels towards_mean(Input src, int x, int y, Pixels centre) {
    Pixels sum = gray_of(0.0f, 0.0f);
#pragma unroll
    for (int i = 0; i < 9; ++i) {
        if (i != 4) sum = plus(sum, visible_difference(load(src, x + i % 3 - 1, y + i / 3 - 1), centre), i % 2 == 0 ? 0.0625f : 0.125f);
    }
    return sum;
}

KLENS_INLINE Pixels clues_at(Input src, int x, int y, float protect) {
    const Pixels centre = load(src, x, y);
    Pixels mean = centre;
    lane across = 0.0f, down = 0.0f;
#pragma unroll
    for (int i = 0; i < 9; ++i) {
        const int dx = i % 3 - 1, dy = i / 3 - 1;
        const Pixels d = visible_difference(load(src, x + dx, y + dy), centre);
        const float weight = i % 2 == 0 ? 0.0625f : 0.125f;
        mean = plus(mean, d, weight);
        across += 2.0f * weight * dx * luma(d), down += 2.0f * weight * dy * luma(d);
    }
    // Gradients count relative to brightness. Steep ones, as in eyes and curls, are not skin. Gentle ones go
    // on with their angle doubled: averaged, that adds up along hairs and cancels among pores and noise.
    const lane scale = protect / (lane_abs(luma(mean)) + 0.15f);
    across *= scale, down *= scale;
    const lane steepness = lane_sqrt(across * across + down * down);
    const Pixels doubled = scaled(rgba(0.0f, across * across - down * down, 2.0f * across * down, 0.0f), 1.0f / (steepness + 1e-3f));
    return rgba(skin_colour(mean) * ramp(steepness, 0.15f, 0.055f), doubled.g, doubled.b, coverage(centre));
}

// A kernel's body: it stores `result`, an expression in `x` and `y`, down the work-item's column. All are worked out
// first, so that the compiler loads what they have in common once.
#define STORE_COLUMN(dst, result)                                                                                  \
    const int x = item_x();                                                                                        \
    Pixels column[KLENS_ITEM_Y];                                                                                   \
    _Pragma("unroll") for (int row = 0, y = item_y(); row < KLENS_ITEM_Y; ++row, ++y) column[row] = result;        \
    _Pragma("unroll") for (int row = 0; row < KLENS_ITEM_Y; ++row) store(dst, x, item_y() + row, column[row])

/// Evens out skin, keeps its pores, and leaves eyes and hair crisp.
///
/// It starts from the classic recipe, a bilateral filter of each channel with a share of the original kept, and
/// is exactly that with mask=0,texture=0,sharpen=0. The mask takes what has the hue and saturation of skin, less
/// what has lines in it. For a face over about 500 pixels wide, raise radius and sigma_space in proportion.
/// Alpha is kept.
//: @category(Smoothing) @reach(max(radius, feather) + 4) @keeps_opaque
//: @pass @when(mask > 0 || view == 1) @item(1, cpu ? 1 : 4) @group(16, 8)
kernel void skin_clues(Input src, Output clues,
                       float mask,         //: 1 [0, 1]  How strictly the smoothing keeps to skin; 0 smooths everything
                       float keep,         //: 0.2 [0, 1]  The share of the original that is kept
                       float texture,      //: 0.5 [0, 1]  How much of the finest detail, such as pores, comes back
                       float sharpen,      //: 0.2 [0, 2]  How much the whole picture is sharpened afterwards
                       float protect,      //: 1 [0, 4]  How readily the mask leaves out lines; raise it if hair goes soft
                       int radius,         //: 5 [1, 32] @specialize  How far the smoothing reaches, in pixels
                       float sigma_space,  //: 3 [0.1, 50] @log  How slowly weight falls with distance, in pixels
                       float sigma_range,  //: 0.1 [0, 1]  How different a value may be and still count
                       int view)           //: result {result, mask}  The mask shows skin as white
{
    STORE_COLUMN(clues, clues_at(src, x, y, protect));
}

// From the blurred clues.
KLENS_INLINE lane skin_share(Pixels mean, float spread) {
    const Pixels clue = unpremultiplied(mean, gray_of(0.0f, 0.0f));
    // The contrast of lines, over the distance that the smoothing spans.
    const lane lines = spread * lane_sqrt(clue.g * clue.g + clue.b * clue.b);
    return ramp(clue.r, 0.45f, 0.92f) * ramp(lines, 0.11f, 0.025f);
}

//: @pass @when(cpu == 0 && feather <= 20 && (mask > 0 || view == 1)) @makes_gray @item(1, feather <= 12 ? 13 : 11) @group(16, 8)
kernel void skin_mask_tile(Input src, Input clues,
                           Output skin,             //: @compact
                           float spread,            //: = max(1, 0.7 * min(sigma_space, radius))
                           int feather,             //: = ceil(2.5 * spread) @specialize
                           constant float* weight)  //: [2 * feather + 1] = exp(-0.5 * ((i - feather) / spread)^2)
{
    Tile means;
    BLUR_TILE(&means, clues, PREMULTIPLIED, feather, weight);
    FOR_EACH_TILE(src) FOR_EACH_LANE(src) store(skin, x, y, gray_of(skin_share(from_tile(&means, row, k), spread), coverage(load(src, x, y))));
}

//: @pass @when(cpu == 0 && feather > 20 && (mask > 0 || view == 1)) @item(1, 8) @group(32, 4)
kernel void skin_gather(Input clues, Output columns, int feather, constant float* weight) {
    blur_columns(clues, columns, PREMULTIPLIED, feather, weight);
}

//: @pass @when((cpu || feather > 20) && (mask > 0 || view == 1)) @makes_gray @item(cpu ? 32 : 8, cpu ? 32 : 1) @group(1, cpu ? 1 : 128)
kernel void skin_mask(Input src, Input clues, Input columns,
                      Output skin,  //: @compact
                      int feather, constant float* weight, float spread)
{
    Tile means;
    FOR_EACH_TILE(src) {
        blur_rows(&means, top, clues, columns, PREMULTIPLIED, feather, weight);
        FOR_EACH_LANE(src) store(skin, x, y, gray_of(skin_share(from_tile(&means, row, k), spread), coverage(load(src, x, y))));
    }
}

//: @pass @when(view == 0) @item(cpu ? 24 : 1, cpu ? 48 : 4) @group(cpu ? 1 : 32, cpu ? 1 : 8)
kernel void skin_bilateral(Input src,
                           Output smooth,      //: @compact
                           int radius, float sigma_range,
                           float space_scale,  //: = -0.5 / log(2) / sigma_space^2
                           float range_scale,  //: = -0.5 / log(2) / max(sigma_range, 1e-12)^2
                           constant float* nearness)  //: [51] = 2^(i * space_scale)
{
    const Window window = window_of(radius, CHANNEL, space_scale, range_scale, sigma_range);
    TRY_BILATERAL_TILE(src, smooth, window, nearness)
    BILATERAL_ITEM(src, smooth, window);
}

// Strong detail is a blemish, not a pore, so it comes back only in part.
KLENS_INLINE lane pores(lane detail) { return detail / (1.0f + 15.0f * lane_abs(detail)); }

KLENS_INLINE Pixels retouched_at(Input src, Input smooth, Input skin, int x, int y, float mask, float keep, float texture) {
    const Pixels p = load(src, x, y), s = load(smooth, x, y);
    // The finest part of what the smoothing took away.
    const Pixels lost = minus(towards_mean(smooth, x, y, s), towards_mean(src, x, y, p));
    const Pixels change = plus(minus(s, p), rgba(pores(lost.r), pores(lost.g), pores(lost.b), 0.0f), texture);
    const lane share = mask > 0.0f ? lane_mix(1.0f, load(skin, x, y).r, mask) : (lane)(1.0f);
    const Pixels result = if_visible(plus(p, change, share * (1.0f - keep)), p);
    return KLENS_DEPTH == 32 ? result : clamped(result);
}

//: @pass @when(view == 0) @item(1, cpu ? 1 : 4) @group(16, 8)
kernel void skin_blend(Input src, Input smooth, Input skin,
                       Output retouched,  //: @compact
                       float mask, float keep, float texture)
{
    STORE_COLUMN(retouched, retouched_at(src, smooth, skin, x, y, mask, keep, texture));
}

KLENS_INLINE Pixels sharpened_at(Input src, int x, int y, float sharpen) {
    const Pixels p = load(src, x, y);
    return if_visible(plus(p, towards_mean(src, x, y, p), -2.0f * sharpen), p);
}

//: @pass @when(view == 0 && sharpen > 0) @item(1, cpu ? 1 : 4) @group(16, 8)
kernel void skin_sharpen(Input retouched, Output dst, float sharpen) {
    STORE_COLUMN(dst, sharpened_at(retouched, x, y, sharpen));
}
