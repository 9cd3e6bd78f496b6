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
#define HISTOGRAM_WORDS (128 + 8)
#define OWN_PITCH 32
#define SHARED_PITCH 4

KLENS_INLINE void count_level(local uint* histogram, int pitch, int level, int change) {
    atomic_add(&histogram[(level >> 1) * pitch], (uint)change << 16 * (level & 1));
    atomic_add(&histogram[(128 + (level >> 5)) * pitch], (uint)change << (level & 16));
}

// Row y enters the window, and if `slides`, the row above the window leaves it.
KLENS_INLINE void count_rows(local uint* own, local uint* shared, Input src, int y, bool slides, int c, int radius) {
    const int member = get_local_id(0) % 8, first = item_x() - member, old = y - 2 * radius - 1;
    int enter[7], leave[7];
#pragma unroll
    for (int i = 0; i < 7; ++i) {
        const int x = first + i + (i < member ? radius + 1 : -radius);
        enter[i] = level_at(src, x, y, c), leave[i] = slides ? level_at(src, x, old, c) : 0;
    }
#pragma unroll 4
    for (int x = first + 7 - radius + member; x <= first + radius; x += 8) {
        count_level(shared, SHARED_PITCH, level_at(src, x, y, c), 1);
        if (slides) count_level(shared, SHARED_PITCH, level_at(src, x, old, c), -1);
    }
#pragma unroll
    for (int i = 0; i < 7; ++i) {
        count_level(own, OWN_PITCH, enter[i], 1);
        if (slides) count_level(own, OWN_PITCH, leave[i], -1);
    }
}

// Among the 16 bins from that word on. What lies before the bin is taken off `rank`.
KLENS_INLINE int bin_of(local const uint* own, local const uint* shared, int word, int* rank) {
    int bin = 0, total = 0, before = 0;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
        total += (own[(word + i / 2) * OWN_PITCH] + shared[(word + i / 2) * SHARED_PITCH]) >> 16 * (i % 2) & 0xffff;
        if (total <= *rank) bin = i + 1, before = total;
    }
    *rank -= before;
    return bin;
}

KLENS_INLINE void count_medians(Medians* medians, local uint* histograms, Input src, int radius) {
    local uint *own = histograms + get_local_id(0), *shared = histograms + OWN_PITCH * HISTOGRAM_WORDS + get_local_id(0) / 8;
    const int height = min(KLENS_ITEM_Y, size_of(src).y - item_y());
#pragma unroll 1
    for (int c = 0; c < MEDIAN_COLOURS; ++c) {
        for (int i = get_local_id(0); i < (OWN_PITCH + SHARED_PITCH) * HISTOGRAM_WORDS; i += 32) histograms[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int t = -radius - 1; t < radius; ++t) count_rows(own, shared, src, item_y() + t, false, c, radius);
        for (int row = 0; row < height; ++row) {
            count_rows(own, shared, src, item_y() + row + radius, true, c, radius);
            barrier(CLK_LOCAL_MEM_FENCE);
            int rank = (2 * radius + 1) * (2 * radius + 1) / 2;
            const int coarse = bin_of(own, shared, 128, &rank);
            medians->levels[c][row][0] = 16 * coarse + bin_of(own, shared, 8 * coarse, &rank);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
}

#define COUNT_MEDIANS(medians, src, radius)                               \
    local uint histograms[(OWN_PITCH + SHARED_PITCH) * HISTOGRAM_WORDS]; \
    count_medians(medians, histograms, src, radius)
#define LEVELS_AT(at) (float)*(at)
#endif

KLENS_INLINE Pixels counted_median(const Medians* medians, int row, int k) {
    const Pixels levels = rgba(LEVELS_AT(medians->levels[0][row] + k * LANES), LEVELS_AT(medians->levels[MEDIAN_COLOURS / 2][row] + k * LANES),
                               LEVELS_AT(medians->levels[MEDIAN_COLOURS - 1][row] + k * LANES), 1.0f);
    return scaled(levels, 1.0f / 255.0f);
}
