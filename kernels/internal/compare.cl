#include "klens.h"
#include "klens_difference.h"
#include "klens_partial.h"

#define REACH 5
#define TAPS (2 * REACH + 1)

// Local means of a, b, a^2 + b^2 and ab: all that SSIM needs of one channel. Floats are taken as differences from
// a pivot inside the window, since the variance of values such as 1000.01 would otherwise be lost in rounding.
typedef struct { lane a, b, squares, product, pivot_a, pivot_b; } Moments;

#define HAS_PIVOTS (KLENS_DEPTH == 32)

KLENS_INLINE lane finite_or_zero(lane v) { return lane_abs(v) < INFINITY ? v : 0.0f; }

KLENS_INLINE Moments around(lane a, lane b) {
    const Moments m = {0.0f, 0.0f, 0.0f, 0.0f, HAS_PIVOTS ? finite_or_zero(a) : (lane)(0.0f), HAS_PIVOTS ? finite_or_zero(b) : (lane)(0.0f)};
    return m;
}

KLENS_INLINE void add_moments(Moments* m, lane a, lane b, float w) {
    if (HAS_PIVOTS) a = finite_or_zero(a) - m->pivot_a, b = finite_or_zero(b) - m->pivot_b;
    const lane wa = w * a, wb = w * b;
    m->a += wa, m->b += wb, m->squares += wa * a + wb * b, m->product += wa * b;
}

KLENS_INLINE Moments add_scaled(Moments sum, Moments m, float w) {
    if (HAS_PIVOTS) {
        const lane da = m.pivot_a - sum.pivot_a, db = m.pivot_b - sum.pivot_b;
        m.squares += da * (2.0f * m.a + da) + db * (2.0f * m.b + db), m.product += da * (m.b + db) + db * m.a;
        m.a += da, m.b += db;
    }
    sum.a += w * m.a, sum.b += w * m.b, sum.squares += w * m.squares, sum.product += w * m.product;
    return sum;
}

KLENS_INLINE lane ssim(Moments m) {
    const float c1 = 0.01f * 0.01f, c2 = 0.03f * 0.03f;
    const lane a = HAS_PIVOTS ? m.a + m.pivot_a : m.a, b = HAS_PIVOTS ? m.b + m.pivot_b : m.b;
    return (2.0f * a * b + c1) / (a * a + b * b + c1) * ((2.0f * (m.product - m.a * m.b) + c2) / (m.squares - (m.a * m.a + m.b * m.b) + c2));
}

/// Each work-item walks down a strip of the two pictures, and leaves its share of the figures. They are those of
/// the `width` by `height` pixels from `corner`.
//: @item(1, cpu ? 64 : 32) @group(cpu ? 4 : 64, 1)
kernel void compare(Input a, Input b, global Partial* partials, float steps, int2 corner, int width, int height,
                    constant float* weight)  //: [11] = exp(-(i - 5)^2 / 4.5) / 3.759232795169263
{
    const int2 size = (int2)(width, height);
    const int x = item_x(), top = item_y();
    if (x >= size.x || top >= size.y) return;
    const int bottom = min(top + KLENS_ITEM_Y, size.y);

    // pending[c][k] is the window that is complete k rows from now.
    const Moments none = around(0.0f, 0.0f);
    Moments pending[3][TAPS];
#pragma unroll
    for (int k = 0; k < TAPS; ++k) pending[0][k] = pending[1][k] = pending[2][k] = none;

    // The windows centred on these rows fit. Below, conditions select: branches make PoCL 6 abort.
    const int first = max(top, REACH), last = min(bottom, size.y - REACH);
    lane similarity = 0.0f;
    for (int taken = 0; taken < last - first + 2 * REACH; ++taken) {
        const int y = corner.y + first - REACH + taken;
        const Pixels middle_a = load(a, corner.x + x, y), middle_b = load(b, corner.x + x, y);
        Moments row[3] = {around(middle_a.r, middle_b.r), around(middle_a.g, middle_b.g), around(middle_a.b, middle_b.b)};
#pragma unroll
        for (int k = 0; k < TAPS; ++k) {
            const Pixels p = load(a, corner.x + x + k - REACH, y), q = load(b, corner.x + x + k - REACH, y);
            add_moments(&row[0], p.r, q.r, weight[k]);
            add_moments(&row[1], p.g, q.g, weight[k]);
            add_moments(&row[2], p.b, q.b, weight[k]);
        }
#pragma unroll
        for (int c = 0; c < 3; ++c) {
#pragma unroll
            for (int k = 0; k < TAPS; ++k) pending[c][k] = add_scaled(k + 1 < TAPS ? pending[c][k + 1] : around(row[c].pivot_a, row[c].pivot_b), row[c], weight[k]);
        }
        similarity += (lane_int)(taken) >= 2 * REACH ? ssim(pending[0][0]) + ssim(pending[1][0]) + ssim(pending[2][0]) : 0.0f;
    }

    lane squared = 0.0f, worst = 0.0f, worst_row = 0.0f, differing = 0.0f;
    for (int y = top; y < bottom; ++y) {
        const Pixels d = differences(load(a, corner.x + x, corner.y + y), load(b, corner.x + x, corner.y + y), steps);
        const lane most = largest_channel(d);
        squared += d.r * d.r + d.g * d.g + d.b * d.b;
        worst_row = most > worst ? (float)(y - top) : worst_row;
        worst = lane_max(worst, most);
        differing += most > 0.0f ? 1.0f : 0.0f;
    }

    Partial result = {0};
    for (int i = 0; i < min(LANES, size.x - x); ++i) {
        const bool window_fits = x + i >= REACH && x + i < size.x - REACH;
        const Partial column = {lane_element(squared, i), lane_element(similarity, i) * (float)window_fits,
                                lane_element(worst, i), (top + (int)lane_element(worst_row, i)) * size.x + x + i,
                                (uint)lane_element(differing, i), 0.0f};
        result = merged(result, column);
    }
    partials[get_global_id(1) * ((size.x + LANES - 1) / LANES) + get_global_id(0)] = result;
}
