// The bilateral filter, for a kernel whose `radius` is worth specialising.
#include "klens.h"

enum { JOINT, CHANNEL };

// On a GPU a work-item filters a column of ROWS lanes, which share most of their taps.
#define ROWS (KLENS_CPU ? 1 : KLENS_ITEM_Y)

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
    bool idle;
} Window;

// A CPU scales each 8-bit tap anyway, so it can as well scale it to the unit whose squares falloff() takes.
#define STRETCHES (KLENS_CPU && KLENS_DEPTH == 8)

KLENS_INLINE Pixels stretched(Pixels p, float stretch) {
    if (STRETCHES) p.r *= stretch, p.g *= stretch, p.b *= stretch;
    return p;
}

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

KLENS_INLINE Sums sums_of(Pixels centre) {
    const Sums s = {centre, 0.0f, 0.0f, 0.0f, coverage(centre), coverage(centre), coverage(centre)};
    return s;
}

// What lies between two pixels: their differences, and the weights that each has for the other.
typedef struct { lane r, g, b, weight_r, weight_g, weight_b; } Tap;

KLENS_INLINE float space_term(int squared_distance, Window window) {
    return squared_distance * (window.space_scale * KLENS_FALLOFF_UNIT) + KLENS_FALLOFF_ZERO;
}

KLENS_INLINE Tap tap_between(Pixels centre, Pixels p, float space, Window window) {
    Tap t = {p.r - centre.r, p.g - centre.g, p.b - centre.b, 0.0f, 0.0f, 0.0f};
    if (window.mode == JOINT) {
        t.weight_r = t.weight_g = t.weight_b = weight_of(lane_abs(t.r) + lane_abs(t.g) + lane_abs(t.b), space, window);
    } else {
        t.weight_r = weight_of(t.r, space, window), t.weight_g = weight_of(t.g, space, window), t.weight_b = weight_of(t.b, space, window);
    }
    return t;
}

// `sign` is 1 at the tap's centre, and -1 at its other end.
KLENS_INLINE void add_tap(Sums* s, Tap t, float sign, lane alpha, int mode) {
    const lane wr = t.weight_r * alpha, wg = t.weight_g * alpha, wb = t.weight_b * alpha;
    s->r += wr * (sign * t.r), s->g += wg * (sign * t.g), s->b += wb * (sign * t.b);
    s->weight_r += wr;
    if (mode == CHANNEL) s->weight_g += wg, s->weight_b += wb;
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
            if (!inside || squared == 0) continue;
            add_tap(&sums[row], tap_between(sums[row].centre, p, space_term(squared, window), window), 1.0f, coverage(p), window.mode);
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

KLENS_INLINE void bilateral_column(Pixels* means, Input src, int x, int y, Window window) {
    Sums sums[ROWS];
    for (int row = 0; row < ROWS; ++row) sums[row] = sums_of(load_tap(src, x, y + row, window.stretch));
    if (!window.idle) add_window(sums, src, x, y, window);
    for (int row = 0; row < ROWS; ++row) means[row] = weighted_mean(sums[row], window.mode, 1.0f / window.stretch);
}

KLENS_INLINE Window window_of(int radius, int mode, float space_scale, float range_scale, float sigma_range) {
    const Window window = {radius, mode, space_scale, range_scale, STRETCHES ? sqrt(-range_scale * KLENS_FALLOFF_UNIT) : 1.0f, sigma_range <= 0.0f};
    return window;
}

// A kernel's body. On a CPU it takes an @item such as (24, 48), whose width must be even, in groups of one.
#if KLENS_CPU
#include "klens_bilateral_pairs.h"
#else
#define BILATERAL_ITEM(src, dst, window)                        \
    Pixels means[ROWS];                                         \
    bilateral_column(means, src, item_x(), item_y(), window);   \
    _Pragma("unroll") for (int row = 0; row < ROWS; ++row) store(dst, item_x(), item_y() + row, means[row])
#endif
