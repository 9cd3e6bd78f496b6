// A separable blur of premultiplied colours, with a table of 2 * radius + 1 weights.
// See klens_tile.h for a small radius on a GPU. Otherwise the first kernel is launched with @when(cpu == 0) @item(1, 8), and
// klens_separable.h has the second, with a RUN of 8.
#ifndef FIXED_RADIUS
#define FIXED_RADIUS KLENS_FIXED_radius
#endif
#if FIXED_RADIUS > 0 && FIXED_RADIUS <= 24
#define MOST_RADIUS FIXED_RADIUS
#define UNROLL_TAPS _Pragma("unroll")
#else
#define MOST_RADIUS 300
#define UNROLL_TAPS _Pragma("unroll 1")
#endif
#include "klens_tile.h"

// The sums that a pass makes at a time.
#if KLENS_CPU
#define SUMS (CHANNELS == 1 || BLOCK == 8 ? 4 : 2)
#else
#define SUMS 8
#endif

KLENS_INLINE bool stays_raw(int taps) { return taps == AS_THEY_ARE || (taps == PREMULTIPLIED && KLENS_OPAQUE); }

// Adds the taps from `first` up to `end` to the sums that they reach. Unless `partly`, each reaches all.
KLENS_INLINE void add_taps(Pixels* sums, Input src, int2 at, int2 step, int first, int end, bool partly, int taps,
                           int radius, constant float* weight) {
    UNROLL_TAPS
    for (int t = first; t < end; ++t) {
        const int x = at.x + t * step.x, y = at.y + t * step.y;
        const Pixels p = stays_raw(taps) ? load_raw(src, x, y) : tap_at(src, (int2)(x, y), taps);
        if (MOST_RADIUS > 11) look_ahead(src, x, y);
        constant float* w = weight + radius + t;
#pragma unroll
        for (int k = 0; k < SUMS; ++k) {
            if (partly && (t - k < -radius || t - k > radius)) continue;
            sums[k] = plus(sums[k], p, w[-k]);
            sums[k].a += w[-k] * p.a;
        }
    }
}

// The weighted sums for SUMS lanes from `at` on, times `factor`.
KLENS_INLINE void blur_line(Pixels* sums, Input src, int2 at, int2 step, int taps, float factor, int radius, constant float* weight) {
#pragma unroll
    for (int k = 0; k < SUMS; ++k) sums[k] = gray_of(0.0f, 0.0f);
    const int common = SUMS - 1 - radius, after = common > radius ? common : radius + 1;
    add_taps(sums, src, at, step, -radius, common, true, taps, radius, weight);
    add_taps(sums, src, at, step, common, after, false, taps, radius, weight);
    add_taps(sums, src, at, step, after, radius + SUMS, true, taps, radius, weight);
#pragma unroll
    for (int k = 0; k < SUMS; ++k) sums[k] = times(stays_raw(taps) ? from_raw(src, sums[k]) : sums[k], factor);
}

KLENS_INLINE float normaliser(int radius, constant float* weight) {
    float total = weight[radius];
    UNROLL_TAPS
    for (int i = 0; i < radius; ++i) total += 2.0f * weight[i];
    return 1.0f / total;
}

// The body of the first kernel.
KLENS_INLINE void blur_columns(Input src, Output columns, int taps, int radius, constant float* weight) {
    Pixels means[SUMS];
    blur_line(means, src, (int2)(item_x(), item_y()), (int2)(0, 1), taps, normaliser(radius, weight), radius, weight);
#pragma unroll
    for (int k = 0; k < SUMS; ++k) store(columns, item_x(), item_y() + k, means[k]);
}

#if KLENS_CPU
KLENS_INLINE void add_near_taps(lane* sums, const float* values, int radius, constant float* weight) {
    UNROLL_TAPS
    for (int t = 0; t <= 2 * radius; ++t) {
#pragma unroll
        for (int k = 0; k < BLOCK; ++k) sums[k] += weight[t] * lane_read(values + k * LANES + t);
    }
}

// The same for a wide window, where taps that lie LANES apart share what they load.
KLENS_INLINE void add_far_taps(lane* sums, const float* values, int radius, constant float* weight) {
    for (int first = 0; first < LANES && first <= 2 * radius; ++first) {
        lane loaded[BLOCK];
#pragma unroll
        for (int k = 1; k < BLOCK; ++k) loaded[k] = lane_read(values + first + (k - 1) * LANES);
        for (int t = first; t <= 2 * radius; t += LANES) {
#pragma unroll
            for (int k = 0; k < BLOCK; ++k) {
                loaded[k] = k + 1 < BLOCK ? loaded[k + 1] : lane_read(values + t + k * LANES);
                sums[k] += weight[t] * loaded[k];
            }
        }
    }
}
#endif

// For the second kernel, which then takes the means with from_tile().
KLENS_INLINE void blur_rows(Tile* tile, int top, Input src, Input columns, int taps, int radius, constant float* weight) {
    const float factor = normaliser(radius, weight);
#if KLENS_CPU
    const int width = tile_width(src);
    if (width <= 0) return;
#pragma unroll 1
    for (int row = 0; row < TILE_ROWS; row += SUMS) {
        for (int i = 0; i < width + 2 * radius; i += LANES) {
            Pixels sums[SUMS];
            blur_line(sums, src, (int2)(item_x() - radius + i, top + row), (int2)(0, 1), taps, factor * factor, radius, weight);
#pragma unroll
            for (int k = 0; k < SUMS; ++k) put_in_tile(tile, row + k, i, sums[k]);
        }
    }
#pragma unroll 1
    for (int line = 0; line < TILE_ROWS * CHANNELS; ++line) {
        float* values = tile->rows[line / CHANNELS][line % CHANNELS];
        for (int i = 0; i < width; i += BLOCK * LANES) {
            lane sums[BLOCK];
#pragma unroll
            for (int k = 0; k < BLOCK; ++k) sums[k] = 0.0f;
            if (MOST_RADIUS <= 11) add_near_taps(sums, values + i, radius, weight);
            if (MOST_RADIUS > 11) add_far_taps(sums, values + i, radius, weight);
#pragma unroll
            for (int k = 0; k < BLOCK; ++k) lane_write(values + i + k * LANES, sums[k]);
        }
    }
#else
    blur_line(tile->run, columns, (int2)(item_x(), item_y()), (int2)(1, 0), AS_THEY_ARE, factor, radius, weight);
#endif
}

#if !KLENS_CPU
// For klens_tile.h.
KLENS_INLINE void filter_run(float* out, int count, const float* taps, int radius, constant float* weight) {
#pragma unroll
    for (int k = 0; k < count; ++k) {
        out[k] = weight[radius] * taps[k + TILE_REACH];
        UNROLL_REACH
        for (int t = 1; t <= radius; ++t) out[k] = fma(weight[radius - t], taps[k + TILE_REACH - t], fma(weight[radius - t], taps[k + TILE_REACH + t], out[k]));
    }
}
#endif

// The start of a kernel for klens_tile.h.
#define BLUR_TILE(means, src, taps, radius, weight) \
    FILTER_TILE(means, src, taps, radius, weight, normaliser(radius, weight) * normaliser(radius, weight))
