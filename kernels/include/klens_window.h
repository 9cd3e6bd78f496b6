// A separable square window. Before including this, define `lane combine(lane a, lane b)` as the sum, the least
// or the greatest. See klens_tile.h for a small radius on a GPU, and klens_separable.h for the second kernel. The first is
// launched with
//
//   @when(radius > (cpu ? 15 : 20)) @size(width, cpu ? ceil(height / 8) + 2 : height) @item(1, cpu ? 1 : RUN)
//
// where RUN is at most 32. On a CPU it combines each band of 8 rows into one, with a band more above and below the picture,
// so that a tall window needs few taps.
//
// Nothing is ever subtracted, as it is in a sliding sum. So a huge value or a NaN affects no more than its own
// window, and an alpha that should be zero is.
#define MOST_RADIUS 100
#include "klens_tile.h"

// The windows that a pass makes at a time.
#define WINDOWS (KLENS_CPU ? TILE_ROWS : RUN)
#define BANDS_FROM_RADIUS 16

KLENS_INLINE Pixels combined(Pixels p, Pixels q) {
    return rgba(combine(p.r, q.r), combine(p.g, q.g), combine(p.b, q.b), KLENS_OPAQUE ? (lane)(1.0f) : combine(p.a, q.a));
}

KLENS_INLINE Pixels combined_taps(Input src, int2 at, int2 step, int first, int last, int taps) {
    Pixels all = tap_at(src, at + last * step, taps);
#if KLENS_CPU
#pragma unroll 1
#else
#pragma unroll 8
#endif
    for (int t = first; t < last; ++t) {
        look_ahead(src, at.x, at.y + t);
        all = combined(all, tap_at(src, at + t * step, taps));
    }
    return all;
}

// The windows of `count` lanes from `at` on: to the `core` that they have in common, each adds a few taps before
// and after it.
KLENS_INLINE void around_core(Pixels* out, int count, Pixels core, Input src, int2 at, int2 step, int radius, int taps) {
    Pixels part = out[count - 1] = core;
#pragma unroll
    for (int k = count - 2; k >= 0; --k) out[k] = part = combined(part, tap_at(src, at + (k - radius) * step, taps));
#pragma unroll
    for (int k = 1; k < count; ++k) {
        const Pixels p = tap_at(src, at + (k + radius) * step, taps);
        part = k == 1 ? p : combined(part, p);
        out[k] = combined(out[k], part);
    }
}

#if KLENS_CPU
// The body of the first kernel. A sum's `factor` is 1 / (2 * radius + 1), and otherwise it is 1.
KLENS_INLINE void window_columns(Input src, Output bands, int radius, int taps, float factor) {
    const Pixels band = combined_taps(src, (int2)(item_x(), (item_y() - 1) * WINDOWS), (int2)(0, 1), 0, WINDOWS - 1, taps);
    store(bands, item_x(), item_y(), times(band, factor));
}

KLENS_INLINE Pixels core_of(Input src, Input bands, int2 at, int radius, int taps, float factor) {
    const int2 down = (int2)(0, 1);
    if (radius < BANDS_FROM_RADIUS) return combined_taps(src, at, down, WINDOWS - 1 - radius, radius, taps);
    // The whole bands that it holds, counted from the tile's own, and at least one row on each side of them.
    const int first = 1 - radius / WINDOWS, end = radius / WINDOWS;
    const Pixels middle = combined_taps(bands, (int2)(at.x, at.y / WINDOWS + 1), down, first, end - 1, AS_THEY_ARE);
    return combined(times(middle, 1.0f / factor), combined(combined_taps(src, at, down, WINDOWS - 1 - radius, first * WINDOWS - 1, taps),
                                                           combined_taps(src, at, down, end * WINDOWS, radius, taps)));
}
#else
KLENS_INLINE void window_line(Pixels* out, Input src, int2 step, int radius, int taps, float factor) {
    const int2 at = (int2)(item_x(), item_y());
    around_core(out, WINDOWS, combined_taps(src, at, step, WINDOWS - 1 - radius, radius, taps), src, at, step, radius, taps);
#pragma unroll
    for (int k = 0; k < WINDOWS; ++k) out[k] = times(out[k], factor);
}

KLENS_INLINE void window_columns(Input src, Output columns, int radius, int taps, float factor) {
    Pixels out[WINDOWS];
    window_line(out, src, (int2)(0, 1), radius, taps, factor);
#pragma unroll
    for (int k = 0; k < WINDOWS; ++k) store(columns, item_x(), item_y() + k, out[k]);
}
#endif

#if KLENS_CPU
// Combines into `block` `count` values that lie `stride` apart.
KLENS_INLINE void combine_into(lane* block, const float* values, int count, int stride) {
#pragma unroll 1
    for (int t = 0; t < count; ++t, values += stride) {
#pragma unroll
        for (int k = 0; k < BLOCK; ++k) block[k] = combine(block[k], lane_read(values + k * LANES));
    }
}

// out[i] becomes `factor` times the combination of values[i] up to values[i + count], and then of `spans` more
// from `coarse`, each of which stands for `span` values.
KLENS_INLINE void combine_along(float* out, int length, const float* values, int count, const float* coarse, int spans, int span, float factor) {
    for (int i = 0; i < length; i += BLOCK * LANES) {
        lane block[BLOCK];
#pragma unroll
        for (int k = 0; k < BLOCK; ++k) block[k] = lane_read(values + i + k * LANES);
        combine_into(block, values + i + 1, count - 1, 1);
        combine_into(block, coarse + i + count, spans, span);
#pragma unroll
        for (int k = 0; k < BLOCK; ++k) lane_write(out + i + k * LANES, block[k] * factor);
    }
}
#endif

// For the second kernel, which then takes the results with from_tile(). `taps` and `factor` are the first's.
KLENS_INLINE void window_rows(Tile* tile, int top, Input src, Input columns, int radius, int taps, float factor) {
#if KLENS_CPU
    const int width = tile_width(src), side = 2 * radius + 1, filled = width + side - 1;
    if (width <= 0) return;
    if (side >= WINDOWS) {
        for (int i = 0; i < filled; i += LANES) {
            const int2 at = (int2)(item_x() - radius + i, top);
            Pixels out[WINDOWS];
            around_core(out, WINDOWS, core_of(src, columns, at, radius, taps, factor), src, at, (int2)(0, 1), radius, taps);
#pragma unroll
            for (int row = 0; row < WINDOWS; ++row) put_in_tile(tile, row, i, out[row]);
        }
    } else if (radius >= 2) {
#pragma unroll 1
        for (int row = 0; row < WINDOWS; row += 4) {
            for (int i = 0; i < filled; i += LANES) {
                const int2 at = (int2)(item_x() - radius + i, top + row), down = (int2)(0, 1);
                Pixels out[4];
                around_core(out, 4, combined_taps(src, at, down, 3 - radius, radius, taps), src, at, down, radius, taps);
#pragma unroll
                for (int k = 0; k < 4; ++k) put_in_tile(tile, row + k, i, out[k]);
            }
        }
    } else {
#pragma unroll 1
        for (int row = 0; row < WINDOWS; ++row) {
            for (int i = 0; i < filled; i += LANES) {
                const int2 at = (int2)(item_x() - radius + i, top + row);
                put_in_tile(tile, row, i, combined_taps(src, at, (int2)(0, 1), -radius, radius, taps));
            }
        }
    }
    // A wide window is made of short spans, which neighbouring windows share.
    const int span = side < 48 ? 4 : LANES, spans = side < 9 ? 0 : (side - 1) / span;
    float coarse[ROW_LENGTH] __attribute__((aligned(64)));
#pragma unroll 1
    for (int line = 0; line < TILE_ROWS * CHANNELS; ++line) {
        float* values = tile->rows[line / CHANNELS][line % CHANNELS];
        // Whole blocks read a little past the end. Stale denormals there would be slow.
        for (int i = 0; i <= BLOCK; ++i) lane_write(values + filled + i * LANES, (lane)(0.0f));
        if (spans > 0) combine_along(coarse, width + side - span, values, span, values, 0, 0, 1.0f);
        combine_along(values, width, values, side - spans * span, coarse, spans, span, factor * factor);
    }
#else
    window_line(tile->run, columns, (int2)(1, 0), radius, AS_THEY_ARE, factor);
#endif
}

#if !KLENS_CPU
// For klens_tile.h. Where the radius is compiled in, neighbouring windows share their core, as in around_core().
KLENS_INLINE void filter_run(float* out, int count, const float* taps, int radius, constant float* unused) {
#ifdef KLENS_FIXED_reach
    const int side = 2 * TILE_REACH + 1;
#pragma unroll
    for (int first = 0; first < count; first += side) {
        float part = taps[first + side - 1];
#pragma unroll
        for (int t = side - 1; t >= 0; --t) {
            if (t < side - 1) part = combine(part, taps[first + t]);
            if (first + t < count) out[first + t] = part;
        }
#pragma unroll
        for (int k = 1; k < side; ++k) {
            if (first + k >= count) continue;
            part = k == 1 ? taps[first + side] : combine(part, taps[first + side - 1 + k]);
            out[first + k] = combine(out[first + k], part);
        }
    }
#else
#pragma unroll
    for (int k = 0; k < count; ++k) {
        out[k] = taps[k + TILE_REACH];
        UNROLL_REACH
        for (int d = 1; d <= radius; ++d) out[k] = combine(out[k], combine(taps[k + TILE_REACH - d], taps[k + TILE_REACH + d]));
    }
#endif
}
#endif

// The bodies of the usual kernels: the one for klens_tile.h, and the second.
#define WINDOW_TILE(src, dst, radius, factor)                             \
    Tile tile;                                                            \
    FILTER_TILE(&tile, src, PREMULTIPLIED, radius, 0, (factor) * (factor)); \
    FOR_EACH_TILE(src) STORE_UNPREMULTIPLIED(src, dst, &tile)

#define WINDOW_RESULT(src, columns, dst, radius, factor)                     \
    Tile tile;                                                               \
    FOR_EACH_TILE(src) {                                                     \
        window_rows(&tile, top, src, columns, radius, PREMULTIPLIED, factor); \
        STORE_UNPREMULTIPLIED(src, dst, &tile);                              \
    }
