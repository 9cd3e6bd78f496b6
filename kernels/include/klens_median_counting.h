// The medians of an opaque 8-bit picture, from histograms that slide. Each has 16 coarse bins, and 16 fine ones for each
// of those. The radius must be from 4 to 50.
#pragma once
#include "klens_colour.h"

#define MEDIAN_COLOURS (KLENS_GRAY ? 1 : 3)
#define BLOCK_WIDTH (KLENS_ITEM_X * LANES)

typedef struct { uchar levels[MEDIAN_COLOURS][KLENS_ITEM_Y][BLOCK_WIDTH]; } Medians;

KLENS_INLINE lane_int level_at(Input src, int x, int y, int c) {
    const Pixels p = load(src, x, y);
    return as_lane_int((c == 0 ? p.r : c == 1 ? p.g : p.b) * 255.0f + KLENS_ROUNDER) & 0xff;
}

#if KLENS_CPU
// The method of Perreault and Hebert: each column has a histogram, and the window's gains one and loses one at each step.
// A bin counts those before it too, so that a search is one comparison.
#define MOST_COLUMNS (BLOCK_WIDTH + 2 * 50 + LANES)

typedef struct { uchar16 coarse[MOST_COLUMNS], fine[16][MOST_COLUMNS]; } Columns;

KLENS_INLINE uchar16 from_bin_on(int bin) { return as_uchar16((uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) >= (uchar)bin) & (uchar)1; }

// `steps` is from_bin_on(), or its negative.
KLENS_INLINE void count_row(Columns* columns, Input src, int y, int c, int radius, int count, const uchar16* steps) {
    for (int first = 0; first < count; first += LANES) {
        const lane_int levels = level_at(src, item_x() - radius + first, y, c);
        for (int i = 0; i < LANES; ++i) {
            const int level = ((const int*)&levels)[i];
            columns->coarse[first + i] += steps[level >> 4];
            columns->fine[level >> 4][first + i] += steps[level & 15];
        }
    }
}

KLENS_INLINE short16 counts_of(uchar16 column) { return KLENS_CONVERT(short16, column); }

KLENS_INLINE int bins_up_to(short16 counts, int rank) {
    const ulong2 flags = as_ulong2(KLENS_CONVERT(char16, counts <= (short)rank));
    return ((flags.x & 0x0101010101010101) + (flags.y & 0x0101010101010101)) * 0x0101010101010101 >> 56;
}

// A fine histogram is brought up to date only when the median falls in it.
KLENS_INLINE void median_row(uchar* medians, const Columns* columns, int width, int side) {
    const int rank = side * side / 2;
    short16 coarse = 0, fine[16];
    int ends[16];  // The column after the last that each fine histogram holds.
    for (int bin = 0; bin < 16; ++bin) ends[bin] = 0;
    for (int i = 0; i < side - 1; ++i) coarse += counts_of(columns->coarse[i]);
    for (int x = 0; x < width; ++x) {
        coarse += counts_of(columns->coarse[x + side - 1]);
        const int bin = bins_up_to(coarse, rank), end = x + side;
        const short16 counts = coarse;
        const int before = bin == 0 ? 0 : ((const short*)&counts)[bin - 1];
        const uchar16* own = columns->fine[bin];
        short16 sum = 0;
        if (2 * (end - ends[bin]) > side) {
            for (int i = x; i < end; ++i) sum += counts_of(own[i]);
        } else {
            sum = fine[bin];
            for (int i = ends[bin]; i < end; ++i) sum += counts_of(own[i]) - counts_of(own[i - side]);
        }
        fine[bin] = sum, ends[bin] = end;
        medians[x] = 16 * bin + bins_up_to(sum, rank - before);
        coarse -= counts_of(columns->coarse[x]);
    }
}

KLENS_INLINE void count_medians(Medians* medians, Input src, int radius) {
    const int width = min(BLOCK_WIDTH, (size_of(src).x - item_x() + LANES - 1) & -LANES), height = min(KLENS_ITEM_Y, size_of(src).y - item_y());
    const int count = (width + 2 * radius + LANES - 1) & -LANES;
    uchar16 steps[2][16];
    for (int bin = 0; bin < 16; ++bin) steps[0][bin] = from_bin_on(bin), steps[1][bin] = -from_bin_on(bin);
    Columns columns;
#pragma unroll 1
    for (int c = 0; c < MEDIAN_COLOURS; ++c) {
        for (int i = 0; i < count; ++i) columns.coarse[i] = 0;
        for (int bin = 0; bin < 16; ++bin) {
            for (int i = 0; i < count; ++i) columns.fine[bin][i] = 0;
        }
        for (int row = -2 * radius; row < height; ++row) {
            count_row(&columns, src, item_y() + row + radius, c, radius, count, steps[0]);
            if (row < 0) continue;
            median_row(medians->levels[c][row], &columns, width, 2 * radius + 1);
            count_row(&columns, src, item_y() + row - radius, c, radius, count, steps[1]);
        }
    }
}

#define COUNT_MEDIANS count_medians
#define LEVELS_AT(at) KLENS_CONVERT(float16, vload16(0, at))
#else
// Huang's method, down a column for each of a group's 32 work-items. Eight neighbours keep one histogram of the columns
// that all their windows have, and each has its own of the other seven. A word holds two bins, and the same word of
// neighbouring histograms lies in neighbouring memory banks.
typedef struct {
    uint own_fine[128 * 32], own_coarse[8 * 32];
    uint shared_fine[128 * 4], shared_coarse[8 * 4];
    uint coarse_parts[8 * 32];  // Of shared_coarse, which is their sum: neighbours would all add to one word at once.
} Histograms;

KLENS_INLINE void count_level(local uint* fine, int pitch, local uint* coarse, int level, int change) {
    atomic_add(&fine[(level >> 1) * pitch], (uint)change << 16 * (level & 1));
    atomic_add(&coarse[(level >> 5) * 32], (uint)change << (level & 16));
}

#define MOST_SHARED 12  // The columns that a work-item adds to the shared histogram.

// Row y enters the window, and if `slides`, the row above the window leaves it.
KLENS_INLINE void count_rows(local Histograms* h, Input src, int y, bool slides, int c, int radius) {
    const int id = get_local_id(0), member = id % 8, first = item_x() - member, old = y - 2 * radius - 1;
    // All the loads come first, since none can pass an atomic addition. The first 7 are for the work-item's own histogram.
    int enter[7 + MOST_SHARED], leave[7 + MOST_SHARED];
#pragma unroll
    for (int i = 0; i < 7 + MOST_SHARED; ++i) {
        if (i >= 7 && 8 * (i - 7) > 2 * radius - 7) break;
        const int x = first + (i < 7 ? i + (i < member ? radius + 1 : -radius) : 7 - radius + member + 8 * (i - 7));
        enter[i] = level_at(src, x, y, c), leave[i] = slides ? level_at(src, x, old, c) : 0;
    }
#pragma unroll
    for (int i = 0; i < 7 + MOST_SHARED; ++i) {
        if (i >= 7 && member + 8 * (i - 7) > 2 * radius - 7) break;
        local uint *fine = i < 7 ? h->own_fine + id : h->shared_fine + id / 8, *coarse = (i < 7 ? h->own_coarse : h->coarse_parts) + id;
        count_level(fine, i < 7 ? 32 : 4, coarse, enter[i], 1);
        if (slides) count_level(fine, i < 7 ? 32 : 4, coarse, leave[i], -1);
    }
}

// Among the 16 bins from these words on. What lies before the bin is taken off `rank`.
KLENS_INLINE int bin_of(local const uint* own, local const uint* shared, int* rank) {
    const int id = get_local_id(0);
    int bin = 0, total = 0, before = 0;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
        total += (own[i / 2 * 32 + id] + shared[i / 2 * 4 + id / 8]) >> 16 * (i % 2) & 0xffff;
        if (total <= *rank) bin = i + 1, before = total;
    }
    *rank -= before;
    return bin;
}

KLENS_INLINE void count_medians(Medians* medians, local Histograms* h, Input src, int radius) {
    const int id = get_local_id(0), height = min(KLENS_ITEM_Y, size_of(src).y - item_y());
#pragma unroll 1
    for (int c = 0; c < MEDIAN_COLOURS; ++c) {
        for (int i = id; i < 128 * 32; i += 32) h->own_fine[i] = 0;
        for (int i = id; i < 128 * 4; i += 32) h->shared_fine[i] = 0;
        for (int i = id; i < 8 * 32; i += 32) h->own_coarse[i] = 0, h->coarse_parts[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int t = -radius - 1; t < radius; ++t) count_rows(h, src, item_y() + t, false, c, radius);
        for (int row = 0; row < height; ++row) {
            count_rows(h, src, item_y() + row + radius, true, c, radius);
            barrier(CLK_LOCAL_MEM_FENCE);
            uint sum = 0;
#pragma unroll
            for (int i = 0; i < 8; ++i) sum += h->coarse_parts[id % 8 * 32 + (id ^ i)];
            h->shared_coarse[id % 8 * 4 + id / 8] = sum;
            barrier(CLK_LOCAL_MEM_FENCE);
            int rank = (2 * radius + 1) * (2 * radius + 1) / 2;
            const int coarse = bin_of(h->own_coarse, h->shared_coarse, &rank);
            medians->levels[c][row][0] = 16 * coarse + bin_of(h->own_fine + 8 * coarse * 32, h->shared_fine + 8 * coarse * 4, &rank);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
}

#define COUNT_MEDIANS(medians, src, radius) \
    local Histograms histograms;            \
    count_medians(medians, &histograms, src, radius)
#define LEVELS_AT(at) (float)*(at)
#endif

KLENS_INLINE Pixels counted_median(const Medians* medians, int row, int k) {
    const Pixels levels = rgba(LEVELS_AT(medians->levels[0][row] + k * LANES), LEVELS_AT(medians->levels[MEDIAN_COLOURS / 2][row] + k * LANES),
                               LEVELS_AT(medians->levels[MEDIAN_COLOURS - 1][row] + k * LANES), 1.0f);
    return scaled(levels, 1.0f / 255.0f);
}
