// The bilateral filter, for a kernel whose `radius` is worth specialising.
#include "klens.h"

enum { JOINT, CHANNEL };

// A work-item filters a column of ROWS lanes, which share most of their taps.
#define ROWS KLENS_ITEM_Y

// On a GPU a small fixed window unrolls, and its shape and spatial terms fold away. A CPU is quicker
// with the short loop.
#if defined(KLENS_FIXED_radius) && KLENS_FIXED_radius <= 8 && !KLENS_CPU
#define UNROLLED 1
#define UNROLL _Pragma("unroll")
#else
#define UNROLLED 0
#define UNROLL
#endif

typedef struct {
    int radius, mode;
    float space_scale, range_scale, stretch;
} Window;

// A CPU scales each 8-bit tap anyway, so it can as well scale it to the unit whose squares falloff() takes.
#define STRETCHES (KLENS_CPU && KLENS_DEPTH == 8)

KLENS_INLINE Pixels load_tap(Input src, int x, int y, float stretch) {
    if (!STRETCHES) return load(src, x, y);
    const Pixels raw = load_raw(src, x, y), stretches = {stretch, stretch, stretch, 1.0f}, unit = from_raw(src, stretches);
    const Pixels p = {raw.r * unit.r, raw.g * unit.g, raw.b * unit.b, raw.a * unit.a};
    return p;
}

KLENS_INLINE lane weight_of(lane difference, float space, Window window) {
    return klens_falloff(space + difference * (STRETCHES ? -difference : difference * window.range_scale));
}

// Weighted differences from the centre, not weighted colours: a flat area then stays exactly flat.
typedef struct {
    Pixels centre;
    lane r, g, b;
    lane weight_r, weight_g, weight_b;  // The joint mode uses only the first.
} Sums;

KLENS_INLINE void add_tap(Sums* s, Pixels p, int squared_distance, Window window) {
    const float space = squared_distance * (window.space_scale * KLENS_FALLOFF_UNIT) + KLENS_FALLOFF_ZERO;
    const lane r = p.r - s->centre.r, g = p.g - s->centre.g, b = p.b - s->centre.b;
    if (window.mode == JOINT) {
        const lane w = weight_of(lane_abs(r) + lane_abs(g) + lane_abs(b), space, window) * coverage(p);
        s->r += w * r, s->g += w * g, s->b += w * b;
        s->weight_r += w;
    } else {
        const lane wr = weight_of(r, space, window) * coverage(p);
        const lane wg = weight_of(g, space, window) * coverage(p);
        const lane wb = weight_of(b, space, window) * coverage(p);
        s->r += wr * r, s->g += wg * g, s->b += wb * b;
        s->weight_r += wr, s->weight_g += wg, s->weight_b += wb;
    }
}

// Adds the line of taps that lies `offset` from the centres, out to `reach` on each side of them. On a GPU
// that is a column, which the work-item's rows share. On a CPU it is a row, which is cheaper to address.
// `side` (1 or -1) stands apart so that `offset` is a constant when unrolled; merging them costs a GPU 60%.
KLENS_INLINE void add_line(Sums* sums, Input src, int x, int y, int side, int offset, int reach, Window window) {
    UNROLL
    for (int step = -reach; step < reach + ROWS; ++step) {
        const Pixels p = KLENS_CPU ? load_tap(src, x + step, y + side * offset, window.stretch)
                                   : load(src, x + side * offset, y + step);
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            const int along = step - row, squared = offset * offset + along * along;
            const int rim = window.mode == JOINT ? squared : along * along;
            const bool inside = KLENS_CPU ? true : rim <= window.radius * window.radius;
            if (inside && squared != 0) add_tap(&sums[row], p, squared, window);
        }
    }
}

// Only what differs in shape is unrolled: a GPU runs at the pace of its instruction cache otherwise.
KLENS_INLINE void add_window(Sums* sums, Input src, int x, int y, Window window) {
    const int radius = window.radius;
    if (window.mode == CHANNEL) {
#pragma unroll 1
        for (int i = -radius; i <= radius; ++i) add_line(sums, src, x, y, 1, i, radius, window);
        return;
    }
    add_line(sums, src, x, y, 1, 0, radius, window);
#pragma unroll 1
    for (int side = -1; side <= 1; side += 2) {
        int reach = radius;
        UNROLL
        for (int i = 1; i <= radius; ++i) {
#if !UNROLLED
            while (reach * reach + i * i > radius * radius) --reach;
#endif
            add_line(sums, src, x, y, side, i, reach, window);
        }
    }
}

KLENS_INLINE Pixels weighted_mean(Sums s, int mode, float shrink) {
    Pixels p = s.centre;
    p.a = coverage(p);
    // A transparent pixel has no weight of its own, and keeps its colour.
    p.r = p.a > 0.0f ? p.r + s.r / s.weight_r : p.r;
    p.g = p.a > 0.0f ? p.g + s.g / (mode == JOINT ? s.weight_r : s.weight_g) : p.g;
    p.b = p.a > 0.0f ? p.b + s.b / (mode == JOINT ? s.weight_r : s.weight_b) : p.b;
    p.r *= shrink, p.g *= shrink, p.b *= shrink;
    return p;
}

KLENS_INLINE void bilateral_item(Input src, Output dst, Window window, float sigma_range) {
    const int x = item_x(), y = item_y();
    window.stretch = STRETCHES ? sqrt(-window.range_scale * KLENS_FALLOFF_UNIT) : 1.0f;
    Sums sums[ROWS];
    for (int row = 0; row < ROWS; ++row) {
        const Pixels centre = load_tap(src, x, y + row, window.stretch);
        const Sums start = {centre, 0.0f, 0.0f, 0.0f, coverage(centre), coverage(centre), coverage(centre)};
        sums[row] = start;
    }
    if (sigma_range > 0.0f) add_window(sums, src, x, y, window);
    for (int row = 0; row < ROWS; ++row) store(dst, x, y + row, weighted_mean(sums[row], window.mode, 1.0f / window.stretch));
}
