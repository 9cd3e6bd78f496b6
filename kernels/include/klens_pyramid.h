// From one level of a pyramid to the next. A level's pixel lies between two by two of the finer one's.
#pragma once
#include "klens_colour.h"

// These two treat alpha as any other channel.
KLENS_INLINE Pixels all_times(Pixels p, lane factor) { return rgba(p.r * factor, p.g * factor, p.b * factor, p.a * factor); }
KLENS_INLINE Pixels all_plus(Pixels p, Pixels q, lane factor) {
    return rgba(p.r + factor * q.r, p.g + factor * q.g, p.b + factor * q.b, p.a + factor * q.a);
}

// The pixels at x, x + 2, x + 4, ...
KLENS_INLINE Pixels load_alternate(Input src, int x, int y) {
#if KLENS_CPU
    const Pixels p = load(src, x, y), q = load(src, x + LANES, y);
    return rgba((lane)(p.r.even, q.r.even), (lane)(p.g.even, q.g.even), (lane)(p.b.even, q.b.even), (lane)(p.a.even, q.a.even));
#else
    return load(src, x, y);
#endif
}

// Repeats a statement for the 4x4 finer pixels under this work-item's: which load_alternate() finds at `column` and `row`,
// with the `weight` 1 3 3 1 each way.
#define FOR_EACH_FINER(...)                                                                         \
    UNROLL_ON_GPU for (int down = 0; down < 4; ++down) {                                            \
        _Pragma("unroll") for (int across = 0; across < 4; ++across) {                              \
            const int column = 2 * item_x() + across - 1;                                           \
            const int row = 2 * item_y() + down - 1;                                                \
            const float weight = (across % 3 == 0 ? 0.125f : 0.375f) * (down % 3 == 0 ? 0.125f : 0.375f); \
            __VA_ARGS__;                                                                            \
        }                                                                                           \
    }

KLENS_INLINE Pixels reduced(Input finer) {
    Pixels sum = gray_of(0.0f, 0.0f);
    FOR_EACH_FINER(sum = all_plus(sum, load_alternate(finer, column, row), weight));
    return sum;
}

// For each of the columns x, x + 1, ..., the coarser level's pixel that holds it, or with `beyond` the next nearest.
KLENS_INLINE Pixels coarser_row(Input coarser, int x, int y, bool beyond) {
#if KLENS_CPU
    const Pixels p = load(coarser, x / 2 - 1, y);
#define SPREAD(v) (beyond ? (v).s0213243546576879 : (v).s1122334455667788)
    return rgba(SPREAD(p.r), SPREAD(p.g), SPREAD(p.b), SPREAD(p.a));
#undef SPREAD
#else
    return load(coarser, x / 2 + (beyond ? 2 * (x & 1) - 1 : 0), y);
#endif
}

// The coarser level at this work-item's pixels, bilinearly.
KLENS_INLINE Pixels expanded(Input coarser) {
    const int x = item_x(), y = item_y();
    Pixels sum = gray_of(0.0f, 0.0f);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const int row = y / 2 + (i < 2 ? 0 : 2 * (y & 1) - 1);
        sum = all_plus(sum, coarser_row(coarser, x, row, i % 2), (i < 2 ? 0.75f : 0.25f) * (i % 2 ? 0.25f : 0.75f));
    }
    return sum;
}
