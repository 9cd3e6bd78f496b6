#include "klens_bytes.h"
#include "klens_median_counting.h"

#ifdef KLENS_FIXED_reach
#define SIDE (2 * KLENS_FIXED_reach + 1)
#else
#define SIDE 3
#endif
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
#elif HAS_BYTES && KLENS_BITS_src == 8
#define SAMPLES_BYTES
#ifdef __AVX512F__
#define PARTS 1
#else
#define PARTS 2
#endif
typedef uchar Sample __attribute__((ext_vector_type(64 / PARTS), aligned(1)));
#define LESSER(a, b) (a < b ? a : b)
#define GREATER(a, b) (a > b ? a : b)
KLENS_INLINE Sample sample_at(Input src, int x, int y, int part) { return *(global const Sample*)(byte_row(src, y) + x * STEP + part * 64 / PARTS); }
#else
typedef lane Sample;
#define PARTS ((KLENS_GRAY ? 1 : 3) + !KLENS_OPAQUE)
#define LESSER lane_min
#define GREATER lane_max
KLENS_INLINE Sample sample_at(Input src, int x, int y, int part) {
    const Pixels p = premultiplied(load(src, x, y));
    return part == 0 ? p.r : part == 3 || KLENS_GRAY ? p.a : part == 1 ? p.g : p.b;
}
KLENS_INLINE Pixels assembled(Input src, const Sample* s) { return rgba(s[0], s[KLENS_GRAY ? 0 : 1], s[KLENS_GRAY ? 0 : 2], s[PARTS - 1]); }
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

// The windows of two pixels, one above the other, share all but one row.
KLENS_INLINE void two_medians(Sample* upper, Sample* lower, Input src, int x, int y) {
#pragma unroll 1
    for (int part = 0; part < PARTS; ++part) {
        Sample shared[SHARED];
#pragma unroll
        for (int i = 0; i < SHARED; ++i) shared[i] = sample_at(src, x + i % SIDE - SIDE / 2, y + i / SIDE - SIDE / 2 + 1, part);
        SORT(shared, SHARED)
        upper[part] = median_with_row(shared, src, x, y - SIDE / 2, part);
        lower[part] = median_with_row(shared, src, x, y + SIDE / 2 + 1, part);
    }
}

#if !KLENS_CPU
typedef struct { Sample least, middle, most; } Sorted;

KLENS_INLINE Sorted sorted_with(Sample one, Sample other, Sample third) {
    const Sample low = fmin(one, other), high = fmax(one, other);
    const Sorted sorted = {fmin(low, third), fmax(low, fmin(high, third)), fmax(high, third)};
    return sorted;
}

// The first two rows are the same for two windows, whose compiled code then shares what follows from those.
KLENS_INLINE Sample median_of_rows(Sorted a, Sorted b, Sorted c) {
    return sorted_with(fmax(fmax(a.least, b.least), c.least), fmin(fmin(a.most, b.most), c.most), sorted_with(a.middle, b.middle, c.middle).middle).middle;
}
#endif

/// Removes specks and keeps edges.
///
/// It takes each channel's middle value in a square window. It works on premultiplied colour and on alpha. Beyond a
/// radius of 3, an opaque 8-bit picture takes about the same time at any radius, and other pictures are slow.
//: @category(Smoothing) @example(radius=3) @reach(radius) @keeps_opaque @keeps_gray
//: @pass @when(cpu == 0 && radius == 1) @item(1, 8) @group(16, 8)
kernel void median_3x3(Input src, Output dst,
                       int radius)  //: 1 [1, 50] @log  How far the window reaches, in pixels
{
#if !KLENS_CPU
    const int x = item_x(), top = item_y();
    Sorted rows[KLENS_ITEM_Y + 2];
#pragma unroll
    for (int t = 0; t < KLENS_ITEM_Y + 2; ++t)
        rows[t] = sorted_with(sample_at(src, x - 1, top + t - 1, 0), sample_at(src, x, top + t - 1, 0), sample_at(src, x + 1, top + t - 1, 0));
#pragma unroll
    for (int row = 0; row < KLENS_ITEM_Y; ++row) {
        const int pair = row | 1;
        const Sample median = median_of_rows(rows[pair], rows[pair + 1], rows[row == pair ? row + 2 : row]);
        store(dst, x, top + row, unpremultiplied(assembled(src, &median), load(src, x, top + row)));
    }
#endif
}

//: @pass @when(radius > !cpu && radius <= 3) @item(cpu ? 64 : 1, 2) @group(cpu ? 1 : 32, 4)
kernel void median(Input src, Output dst,
                   int reach)  //: = radius @constant
{
    const int y = item_y();
#ifdef SAMPLES_BYTES
    for (int x = item_x(), right = block_right(src); x < right && y < size_of(src).y; x += SPAN) {
        union { Sample parts[PARTS]; Bytes whole; } upper, lower;
        two_medians(upper.parts, lower.parts, src, x, y);
        store_bytes(dst, x, y, upper.whole);
        if (y + 1 < size_of(src).y) store_bytes(dst, x, y + 1, lower.whole);
    }
#else
    FOR_EACH_COLUMN(src) {
        Sample medians[2][PARTS];
        two_medians(medians[0], medians[1], src, x, y);
        for (int row = 0; row < 2; ++row) store(dst, x, y + row, unpremultiplied(assembled(src, medians[row]), load(src, x, y + row)));
    }
#endif
}

// Integers in the order of the floats, and back.
KLENS_INLINE lane_int flipped(lane_int bits) { return bits ^ (bits >> 31 & INT_MAX); }
KLENS_INLINE lane_int key_of(lane value) { return flipped(as_lane_int(value)); }

// The median lies from `least` to `most`. Each round counts the values up to their middle, and keeps the right half.
typedef struct { lane_int least, most, middle, count, below, above; } Search;

KLENS_INLINE void begin_round(Search* search) {
    search->middle = (search->least & search->most) + ((search->least ^ search->most) >> 1);
    search->count = 0, search->below = search->least, search->above = search->most;
}

KLENS_INLINE void add_value(Search* search, lane_int key, int times) {
    const lane_int is_low = key <= search->middle;
    search->count += is_low ? (lane_int)(times) : (lane_int)(0);
    search->below = (is_low & (key > search->below)) ? key : search->below;
    search->above = ((key > search->middle) & (key < search->above)) ? key : search->above;
}

// The places from `first` to `last` stand for a whole side of the window, since the edge repeats.
KLENS_INLINE int times_of(int i, int first, int last, int radius) { return 1 + (i == first) * (radius + first) + (i == last) * (radius - last); }

#if KLENS_CPU
#define as_lane as_float16
#else
#define as_lane as_float
#endif

KLENS_INLINE void search_median(Input src, Output dst, int x, int y, int radius) {
    const int rank = (2 * radius + 1) * (2 * radius + 1) / 2;
    const int2 size = size_of(src);
    if (x >= size.x || y >= size.y) return;
    const int left = max(-radius, 1 - LANES - x), right = min(radius, size.x - 1 - x), top = max(-radius, -y), bottom = min(radius, size.y - 1 - y);
    lane medians[4];
#pragma unroll 1
    for (int c = 0; c < 4; ++c) {
        if ((KLENS_GRAY && (c == 1 || c == 2)) || (KLENS_OPAQUE && c == 3)) {
            medians[c] = c == 3 ? (lane)(1.0f) : medians[0];
            continue;
        }
        Search search = {INT_MIN, INT_MAX, 0, 0, 0, 0};
        while (lane_any(search.least != search.most)) {
            begin_round(&search);
            for (int dy = top; dy <= bottom; ++dy) {
                for (int dx = left; dx <= right; ++dx) {
                    const Pixels p = premultiplied(load(src, x + dx, y + dy));
                    add_value(&search, key_of(c == 0 ? p.r : c == 1 ? p.g : c == 2 ? p.b : p.a), times_of(dx, left, right, radius) * times_of(dy, top, bottom, radius));
                }
            }
            search.most = search.count > rank ? search.below : search.most;
            search.least = search.count > rank ? search.least : search.above;
        }
        medians[c] = as_lane(flipped(search.least));
    }
    store(dst, x, y, unpremultiplied(rgba(medians[0], medians[1], medians[2], medians[3]), load(src, x, y)));
}

//: @pass @when(radius > 3 && opaque && depth == 8) @item(cpu ? 16 : 1, cpu || radius > 24 ? 128 : 64) @local(cpu ? 1 : 32, 1)
kernel void median_counting(Input src, Output dst, int radius) {
#if !KLENS_CPU && defined(KLENS_LITTLE_LOCAL_MEMORY)
    for (int row = 0; row < KLENS_ITEM_Y; ++row) search_median(src, dst, item_x(), item_y() + row, radius);
#else
    Medians medians;
    COUNT_MEDIANS(&medians, src, radius);
#pragma unroll 1
    for (int row = 0; row < KLENS_ITEM_Y; ++row) {
        FOR_EACH_COLUMN(src) store(dst, x, item_y() + row, counted_median(&medians, row, k));
    }
#endif
}

//: @pass @when(radius > 3 && !(opaque && depth == 8)) @group(cpu ? 8 : 32, cpu ? 1 : 4)
kernel void median_searching(Input src, Output dst, int radius) {
    search_median(src, dst, item_x(), item_y(), radius);
}
