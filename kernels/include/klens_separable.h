// What the separable filters of klens_blur.h and klens_window.h share. Each is two kernels, and the second is
// launched with @item(cpu ? 32 : 8, cpu ? 8 : 1) @group(1, cpu ? 4 : 128).
//
// On a GPU the first goes down the columns and the second along the rows. A work-item's pixels lie along its pass
// and share most of their taps. The second's work-items are stacked in a column, which fetches whole texture tiles
// and measured three times faster.
//
// On a CPU the second does both directions, on a tile that stays in the cache.
#pragma once
#include "klens_colour.h"

#define RUN (KLENS_ITEM_X * KLENS_ITEM_Y)

// Repeats a statement for the work-item's lanes: `k` across and `row` down, at `x` and `y`.
#define FOR_EACH_LANE(picture)                                                                           \
    UNROLL_ON_GPU for (int row = 0, y = item_y(); row < KLENS_ITEM_Y; ++row, ++y)                        \
    UNROLL_ON_GPU for (int k = 0, x = item_x(); k < KLENS_ITEM_X && (!KLENS_CPU || x < size_of(picture).x); ++k, x += LANES)

#if KLENS_CPU
#define CHANNELS (KLENS_OPAQUE ? 3 : 4)
#define BLOCK 8  // Lanes that are worked on together, to hide the latency of each.
#define ROW_LENGTH ((KLENS_ITEM_X + 2 * MOST_RADIUS / LANES + BLOCK + 4) * LANES)

typedef struct { float rows[KLENS_ITEM_Y][CHANNELS][ROW_LENGTH] __attribute__((aligned(64))); } Tile;

// The pixels that the work-item covers across, in whole blocks.
KLENS_INLINE int tile_width(Input src) {
    const int left = (size_of(src).x - item_x() + BLOCK * LANES - 1) & -(BLOCK * LANES);
    return item_y() >= size_of(src).y ? 0 : left < KLENS_ITEM_X * LANES ? left : KLENS_ITEM_X * LANES;
}

// A CPU cannot foresee a walk down many rows, so each step asks for what a later walk will need.
KLENS_INLINE void look_ahead(Input src, int x, int y) {
    const int bytes = src.bits == 16 ? 2 : 4;
    const long run = klens_padded_width(src.size) * bytes;
    global const uchar* at = src.data + klens_row(src, y) * (src.bits == 8 ? run : 4 * run) + klens_column(src, x + 2 * LANES) * bytes;
#pragma unroll
    for (int c = 0; c < CHANNELS; ++c) {
        if (c == 0 || src.bits != 8) KLENS_PREFETCH(at + c * run);
    }
}

KLENS_INLINE void put_in_tile(Tile* tile, int row, int i, Pixels p) {
    lane_write(tile->rows[row][0] + i, p.r), lane_write(tile->rows[row][1] + i, p.g), lane_write(tile->rows[row][2] + i, p.b);
    if (!KLENS_OPAQUE) lane_write(tile->rows[row][CHANNELS - 1] + i, p.a);
}

KLENS_INLINE Pixels from_tile(const Tile* tile, int row, int k) {
    return rgba(lane_read(tile->rows[row][0] + k * LANES), lane_read(tile->rows[row][1] + k * LANES), lane_read(tile->rows[row][2] + k * LANES),
                KLENS_OPAQUE ? (lane)(1.0f) : lane_read(tile->rows[row][CHANNELS - 1] + k * LANES));
}
#else
typedef struct { Pixels run[RUN]; } Tile;

KLENS_INLINE void look_ahead(Input src, int x, int y) {}
KLENS_INLINE Pixels from_tile(const Tile* tile, int row, int k) { return tile->run[row + k]; }
#endif

KLENS_INLINE Pixels times(Pixels p, float factor) {
    return rgba(p.r * factor, p.g * factor, p.b * factor, KLENS_OPAQUE ? (lane)(1.0f) : p.a * factor);
}
