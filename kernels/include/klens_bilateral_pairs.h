// Part of klens_bilateral.h, for a CPU. Two pixels have the same weight for each other, so each pair is weighed once and
// added at both ends. For that, a lane's 16 pixels come from 16 strips of the item, one from each: a neighbour is then a
// whole lane too, and its sums can be added to in place.

// A wider window would need too much of the stack.
#if defined(KLENS_FIXED_radius) && KLENS_FIXED_radius <= 12
#define PAIRS_REACH KLENS_FIXED_radius
#else
#define PAIRS_REACH 12
#endif

typedef struct {
    int strip;  // Each one's width in pixels. It is even.
    int top;    // The row of the item that rows[0] holds.
    Sums* rows[PAIRS_REACH + 1];
    const float* space;  // By vertical and horizontal distance.
} Band;

#define SPACE_AT(across, down) ((down) * (2 * PAIRS_REACH + 1) + PAIRS_REACH + (across))

// Pairs a pixel of the top row with those after it. For one outside the item, only partners inside matter.
KLENS_INLINE Sums add_pairs(const Band* band, int column, Window window) {
    Sums own = band->rows[0][column];
    if (window.idle) return own;
    const bool inside = band->top >= 0 && column >= 0 && column < band->strip;
    const int least = inside ? -window.radius : -column, most = inside ? window.radius : band->strip - 1 - column;
    int reach = window.radius;
    for (int down = band->top < 0 ? -band->top : 0; down <= window.radius; ++down) {
        while (window.mode == JOINT && reach * reach + down * down > window.radius * window.radius) --reach;
        const int first = down == 0 ? 1 : -reach, last = reach < most ? reach : most;
#pragma unroll 1
        for (int across = first > least ? first : least; across <= last; ++across) {
            Sums* other = &band->rows[down][column + across];
            const Tap tap = tap_between(own.centre, other->centre, band->space[SPACE_AT(across, down)], window);
            add_tap(&own, tap, 1.0f, coverage(other->centre), window.mode);
            add_tap(other, tap, -1.0f, coverage(own.centre), window.mode);
        }
    }
    return own;
}

// Four rounds of sorting even places from odd ones turn lanes across the strips into lanes of neighbours.
KLENS_INLINE void join_strips(Pixels* row, Pixels* spare, int strip) {
#pragma unroll 1
    for (int round = 0; round < 4; ++round) {
        const Pixels* from = round % 2 == 0 ? row : spare;
        Pixels* to = round % 2 == 0 ? spare : row;
#pragma unroll 1
        for (int i = 0; i < strip / 2; ++i) {
            const Pixels p = from[2 * i], q = from[2 * i + 1];
            const Pixels even = {(lane)(p.r.even, q.r.even), (lane)(p.g.even, q.g.even), (lane)(p.b.even, q.b.even), (lane)(p.a.even, q.a.even)};
            const Pixels odd = {(lane)(p.r.odd, q.r.odd), (lane)(p.g.odd, q.g.odd), (lane)(p.b.odd, q.b.odd), (lane)(p.a.odd, q.a.odd)};
            to[i] = even, to[strip / 2 + i] = odd;
        }
    }
}

typedef struct {
    float space[SPACE_AT(PAIRS_REACH, PAIRS_REACH) + 1];
    Sums sums[PAIRS_REACH + 1][KLENS_ITEM_X + 2 * PAIRS_REACH];
} BandMemory;

KLENS_INLINE void begin_band(Band* band, BandMemory* memory, int width, Window window) {
    const int radius = window.radius;
    band->strip = (width + 2 * LANES - 1) / (2 * LANES) * 2, band->top = -2 * radius, band->space = memory->space;
    for (int down = 0; down <= radius && radius <= PAIRS_REACH; ++down) {
        band->rows[down] = memory->sums[down] + radius;
#pragma unroll 1
        for (int across = -radius; across <= radius; ++across) memory->space[SPACE_AT(across, down)] = space_term(across * across + down * down, window);
    }
}

// Moves on to that row of the item, and gives its band->strip lanes.
KLENS_INLINE void band_means(Pixels* means, Band* band, Input src, int row, Window window) {
    const int radius = window.radius;
    if (radius > PAIRS_REACH) {
        for (int i = 0; i < band->strip; ++i) bilateral_column(means + i, src, item_x() + i * LANES, item_y() + row, window);
        return;
    }
    const lane_int starts = item_x() + band->strip * lane_columns(0);
    for (; band->top <= row; ++band->top) {
        Sums* fresh = band->rows[0];
        for (int down = 0; down < radius; ++down) band->rows[down] = band->rows[down + 1];
        band->rows[radius] = fresh;
        for (int column = -radius; column < band->strip + radius; ++column)
            fresh[column] = sums_of(stretched(load_at(src, starts + column, item_y() + band->top + radius), window.stretch));
        for (int column = -radius; column < band->strip + radius && band->top >= -radius; ++column) {
            const Sums own = add_pairs(band, column, window);
            if (column >= 0 && column < band->strip) means[column] = weighted_mean(own, window.mode, 1.0f / window.stretch);
        }
    }
    Pixels spare[KLENS_ITEM_X];
    join_strips(means, spare, band->strip);
}

#define BILATERAL_ITEM(src, dst, window)                                                                      \
    const int2 block = min(size_of(src) - (int2)(item_x(), item_y()), (int2)(KLENS_ITEM_X * LANES, KLENS_ITEM_Y)); \
    BandMemory memory;                                                                                        \
    Band band;                                       \
    begin_band(&band, &memory, block.x, window);                                                              \
    for (int row = 0; row < block.y && block.x > 0; ++row) {                                                  \
        Pixels means[KLENS_ITEM_X];                                                                           \
        band_means(means, &band, src, row, window);                                                           \
        for (int i = 0; i < band.strip; ++i) store(dst, item_x() + i * LANES, item_y() + row, means[i]);      \
    }
