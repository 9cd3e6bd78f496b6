#include "klens_colour.h"

#define SIDE (2 * KLENS_FIXED_radius + 1)
#define SHARED (SIDE * (SIDE - 1))

// A Sample is as much of a lane's pixels as one instruction can order, and PARTS of them make the whole.
#if !KLENS_CPU
typedef float4 Sample;
#define PARTS 1
#define LESSER fmin
#define GREATER fmax
KLENS_INLINE Sample sample_at(Input src, int x, int y, int part) {
    const Pixels p = premultiplied(load(src, x, y));
    return (float4)(p.r, p.g, p.b, p.a);
}
KLENS_INLINE Pixels assembled(Input src, const Sample* s) { return rgba(s->x, s->y, s->z, s->w); }
#elif KLENS_BITS_src == 8 && KLENS_OPAQUE && defined(__clang__)
typedef uchar Sample __attribute__((ext_vector_type(64)));
#define PARTS 1
#define LESSER(a, b) (a < b ? a : b)
#define GREATER(a, b) (a > b ? a : b)
KLENS_INLINE Sample sample_at(Input src, int x, int y, int part) { return __builtin_astype(load_rgba8(src, x, y), Sample); }
KLENS_INLINE Pixels assembled(Input src, const Sample* s) { return from_raw(src, raw_from_rgba8(__builtin_astype(*s, uint16))); }
#else
typedef lane Sample;
#define PARTS (KLENS_OPAQUE ? 3 : 4)
#define LESSER lane_min
#define GREATER lane_max
KLENS_INLINE Sample sample_at(Input src, int x, int y, int part) {
    const Pixels p = premultiplied(load(src, x, y));
    return part == 0 ? p.r : part == 1 ? p.g : part == 2 ? p.b : p.a;
}
KLENS_INLINE Pixels assembled(Input src, const Sample* s) { return rgba(s[0], s[1], s[2], s[PARTS - 1]); }
#endif

// Batcher's odd-even merge sort of up to 64 samples. It unrolls into a fixed network, of which the compiler keeps
// only what leads to the ranks that are used. MERGE is a step in merging runs that are `sorted` long.
#define MERGE(v, count, sorted, gap)                                                          \
    if (sorted < count && gap <= sorted) {                                                    \
        _Pragma("unroll") for (int i = 0; i < count - gap; ++i) {                             \
            if ((i ^ (i + gap)) >= 2 * sorted || ((i & gap) == 0) != (gap == sorted)) continue; \
            const Sample low = LESSER(v[i], v[i + gap]);                                      \
            v[i + gap] = GREATER(v[i], v[i + gap]), v[i] = low;                               \
        }                                                                                     \
    }
#define MERGES(v, n, s) MERGE(v, n, s, 32) MERGE(v, n, s, 16) MERGE(v, n, s, 8) MERGE(v, n, s, 4) MERGE(v, n, s, 2) MERGE(v, n, s, 1)
#define SORT(v, n) MERGES(v, n, 1) MERGES(v, n, 2) MERGES(v, n, 4) MERGES(v, n, 8) MERGES(v, n, 16) MERGES(v, n, 32)

// The median of the sorted shared samples together with row y.
KLENS_INLINE Sample median_with_row(const Sample* shared, Input src, int x, int y, int part) {
    Sample own[SIDE];
#pragma unroll
    for (int i = 0; i < SIDE; ++i) own[i] = sample_at(src, x + i - SIDE / 2, y, part);
    SORT(own, SIDE)
    Sample median = shared[SIDE * SIDE / 2];
#pragma unroll
    for (int i = 0; i < SIDE; ++i) {
        const Sample candidate = GREATER(own[i], shared[SIDE * SIDE / 2 - 1 - i]);
        median = LESSER(median, candidate);
    }
    return median;
}

/// Removes specks and keeps edges.
///
/// It takes each channel's middle value in a square window. It works on premultiplied colour and on alpha.
//: @category(Smoothing) @example(radius=3) @reach(radius) @keeps_opaque @item(1, 2) @group(32, 4)
kernel void median(Input src, Output dst,
                   int radius)  //: 1 [1, 3] @constant  How far the window reaches, in pixels
{
    // The windows of two pixels, one above the other, share all but one row.
    const int x = item_x(), y = item_y();
    Sample medians[2][PARTS];
#pragma unroll 1
    for (int part = 0; part < PARTS; ++part) {
        Sample shared[SHARED];
#pragma unroll
        for (int i = 0; i < SHARED; ++i) shared[i] = sample_at(src, x + i % SIDE - radius, y + i / SIDE - radius + 1, part);
        SORT(shared, SHARED)
        medians[0][part] = median_with_row(shared, src, x, y - radius, part);
        medians[1][part] = median_with_row(shared, src, x, y + radius + 1, part);
    }
    for (int row = 0; row < 2; ++row) {
        store(dst, x, y + row, unpremultiplied(assembled(src, medians[row]), load(src, x, y + row)));
    }
}
