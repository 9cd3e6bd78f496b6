// Halves and doubles an opaque picture, with the weights 1 3 3 1 each way. Pixel j of the half lies over pixels 2j - 2
// and 2j - 1. So if the half has a margin of one or more on each side, its border repeats just as the whole picture's does.
#pragma once
#include "klens_colour.h"

// Of each channel.
#define EACH(function, ...) rgba(function(r, __VA_ARGS__), function(g, __VA_ARGS__), function(b, __VA_ARGS__), 1.0f)

#if KLENS_CPU
#define PAIRS(c, first, second, near, far) (3.0f * (lane)(first.c.near, second.c.near) + (lane)(first.c.far, second.c.far))

KLENS_INLINE Pixels halved_row(Input src, int x, int y) {
    const Pixels a = load_raw(src, 2 * x - 3, y), b = load_raw(src, 2 * x - 3 + LANES, y);
    const Pixels c = load_raw(src, 2 * x - 1, y), d = load_raw(src, 2 * x - 1 + LANES, y);
    return plus(EACH(PAIRS, a, b, odd, even), EACH(PAIRS, c, d, even, odd), 1.0f);
}

#define SPREAD(c, p) (3.0f * p.c.s1122334455667788 + p.c.s0213243546576879)

KLENS_INLINE Pixels doubled_row(Input src, int x, int y) {
    const Pixels p = load_raw(src, x / 2, y);
    return EACH(SPREAD, p);
}
#else
KLENS_INLINE Pixels halved_row(Input src, int x, int y) {
    return plus(plus(load(src, 2 * x - 3, y), load(src, 2 * x, y), 1.0f), plus(load(src, 2 * x - 2, y), load(src, 2 * x - 1, y), 1.0f), 3.0f);
}

KLENS_INLINE Pixels doubled_row(Input src, int x, int y) { return plus(load(src, x / 2 + x % 2 * 2, y), load(src, x / 2 + 1, y), 3.0f); }
#endif

KLENS_INLINE Pixels opaque_times(Input src, Pixels raw, float factor) {
    const Pixels p = scaled(from_raw(src, raw), factor);
    return rgba(p.r, p.g, p.b, 1.0f);
}

KLENS_INLINE void halve(Input src, Output dst) {
    FOR_EACH_COLUMN(dst) {
        Pixels upper = gray_of(0.0f, 0.0f);
        UNROLL_ON_GPU
        for (int row = -1; row < KLENS_ITEM_Y; ++row) {
            const int y = item_y() + row;
            const Pixels a = halved_row(src, x, 2 * y - 1), b = halved_row(src, x, 2 * y);
            if (row >= 0) store(dst, x, y, opaque_times(src, plus(plus(upper, b, 1.0f), a, 3.0f), 1.0f / 64));
            upper = plus(a, b, 3.0f);
        }
    }
}

// A kernel's body. Its @item must be an even number of rows high.
#define DOUBLE(src, dst)                                                                               \
    FOR_EACH_COLUMN(dst) {                                                                             \
        Pixels above = doubled_row(src, x, item_y() / 2), own = doubled_row(src, x, item_y() / 2 + 1); \
        UNROLL_ON_GPU for (int row = 0, y = item_y(); row < KLENS_ITEM_Y; row += 2, y += 2) {          \
            const Pixels below = doubled_row(src, x, y / 2 + 2);                                       \
            store(dst, x, y, opaque_times(src, plus(above, own, 3.0f), 1.0f / 16));                    \
            store(dst, x, y + 1, opaque_times(src, plus(below, own, 3.0f), 1.0f / 16));                \
            above = own, own = below;                                                                  \
        }                                                                                              \
    }
