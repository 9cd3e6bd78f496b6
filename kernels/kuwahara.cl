#include "klens_colour.h"

// A work-item filters a column of ROWS lanes, which share most of their taps.
#define ROWS KLENS_ITEM_Y

// Of differences from the centre: a variance made from those loses no precision in bright areas.
typedef struct { lane r, g, b, squares, weight; } Moments;

KLENS_INLINE void add_tap(Moments* m, Pixels p, Pixels centre) {
    const Pixels d = minus(p, centre), seen = scaled(d, coverage(p));
    m->r += seen.r, m->g += seen.g, m->b += seen.b, m->weight += coverage(p);
    m->squares += seen.r * d.r + seen.g * d.g + seen.b * d.b;
}

KLENS_INLINE void add_moments(Moments* m, Moments more) {
    m->r += more.r, m->g += more.g, m->b += more.b, m->squares += more.squares, m->weight += more.weight;
}

KLENS_INLINE Pixels calmest_mean(const Moments* quadrants, Pixels centre, int radius, float hardness) {
    Pixels means[4];
    lane unrest[4];
#pragma unroll
    for (int q = 0; q < 4; ++q) {
        const Moments m = quadrants[q];
        const lane share = KLENS_OPAQUE ? (lane)(1.0f / ((radius + 1) * (radius + 1))) : 1.0f / m.weight;
        const Pixels mean = means[q] = scaled(rgba(m.r, m.g, m.b, 0.0f), share);
        const lane variance = m.squares * share - (mean.r * mean.r + mean.g * mean.g + mean.b * mean.b);
        unrest[q] = lane_log2(lane_max(variance, 0.0f) + 1e-4f);
    }
    const lane least = lane_min(lane_min(unrest[0], unrest[1]), lane_min(unrest[2], unrest[3]));
    Pixels sum = gray_of(0.0f, 0.0f);
#pragma unroll
    for (int q = 0; q < 4; ++q) {
        const lane weight = falloff(hardness * (least - unrest[q]));
        sum = plus(sum, means[q], weight);
        sum.a += weight;
    }
    return if_visible(plus(centre, sum, 1.0f / sum.a), centre);
}

/// Flattens detail into patches, like a painting, and keeps edges sharp.
///
/// Each pixel is a corner of four squares, and takes the mean colour of the calmest. To keep ties from
/// flickering, the four are blended with the weights (variance + 0.0001)^-hardness. Alpha is kept.
//: @category(Smoothing) @reach(radius) @keeps_opaque @keeps_gray @item(1, cpu ? 1 : 2) @group(cpu ? 16 : 32, 4)
kernel void kuwahara(Input src, Output dst,
                     int radius,      //: 4 [1, 16] @specialize  How far the squares reach, in pixels
                     float hardness)  //: 8 [1, 32] @log  How strictly the calmest square wins
{
    const int x = item_x(), y = item_y();
    const Moments none = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
    Pixels centres[ROWS];
    Moments quadrants[ROWS][4];
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        centres[row] = load(src, x, y + row);
        for (int q = 0; q < 4; ++q) quadrants[row][q] = none;
    }
#pragma unroll 1
    for (int dy = -radius; dy < radius + ROWS; ++dy) {
        Moments left[ROWS], right[ROWS];
        const Pixels middle = load(src, x, y + dy);
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            left[row] = none;
            add_tap(&left[row], middle, centres[row]);
            right[row] = left[row];
        }
        for (int dx = 1; dx <= radius; ++dx) {
            const Pixels before = load(src, x - dx, y + dy), after = load(src, x + dx, y + dy);
#pragma unroll
            for (int row = 0; row < ROWS; ++row) add_tap(&left[row], before, centres[row]), add_tap(&right[row], after, centres[row]);
        }
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            Moments* q = quadrants[row];
            if (dy - row >= -radius && dy <= row) add_moments(q, left[row]), add_moments(q + 1, right[row]);
            if (dy - row <= radius && dy >= row) add_moments(q + 2, left[row]), add_moments(q + 3, right[row]);
        }
    }
#pragma unroll
    for (int row = 0; row < ROWS; ++row) store(dst, x, y + row, calmest_mean(quadrants[row], centres[row], radius, hardness));
}
