// What the separable filters of klens_blur.h and klens_window.h share. Beyond the reach of klens_tile.h, each is two
// kernels, and the second is launched with @item(cpu ? 32 : RUN, cpu ? a multiple of 8 : 1) @group(1, cpu ? 1 : 128).
//
// On a GPU the first goes down the columns and the second along the rows. A work-item's pixels lie along its pass
// and share most of their taps. The second's work-items are stacked in a column, which fetches whole texture tiles
// and measured three times faster.
//
// On a CPU the second does both directions, on a tile that stays in the cache.
#pragma once
#include "klens_bytes.h"

#define RUN (KLENS_ITEM_X * KLENS_ITEM_Y)
#ifndef COLOURS
#define COLOURS (KLENS_GRAY ? 1 : 3)
#endif
#define CHANNELS (COLOURS + !KLENS_OPAQUE)

// What is filtered of each pixel.
enum { AS_THEY_ARE, PREMULTIPLIED, PREMULTIPLIED_SQUARES, PREMULTIPLIED_LUMA };

KLENS_INLINE Pixels tap_at(Input src, int2 at, int taps) {
    const Pixels p = load(src, at.x, at.y);
    if (taps == AS_THEY_ARE) return p;
    if (taps == PREMULTIPLIED_LUMA) return gray_of(luma(premultiplied(p)), coverage(p));
    return premultiplied(taps == PREMULTIPLIED ? p : rgba(p.r * p.r, p.g * p.g, p.b * p.b, p.a));
}

// Between pixels and the CHANNELS that they differ in.
KLENS_INLINE lane channel_of(Pixels p, int c) { return c == COLOURS ? p.a : c == 0 ? p.r : c == 1 ? p.g : p.b; }
KLENS_INLINE Pixels of_channels(const lane* c) { return rgba(c[0], c[COLOURS / 2], c[COLOURS - 1], KLENS_OPAQUE ? (lane)(1.0f) : c[CHANNELS - 1]); }

#define TILE_ROWS (KLENS_CPU ? 8 : KLENS_ITEM_Y)

// Repeats a statement for each tile of the work-item, whose first row is `top`. A GPU has one.
#define FOR_EACH_TILE(picture) \
    for (int tile_index = 0, top = item_y(); tile_index < KLENS_ITEM_Y / TILE_ROWS && (!KLENS_CPU || top < size_of(picture).y); ++tile_index, top += TILE_ROWS)
// Inside that, for the tile's lanes: `k` across and `row` down, at `x` and `y`.
#define FOR_EACH_LANE(picture) UNROLL_ON_GPU for (int row = 0, y = top; row < TILE_ROWS; ++row, ++y) FOR_EACH_COLUMN(picture)

#if KLENS_CPU
#ifdef __AVX512F__
#define BLOCK 8  // Lanes that are worked on together, to hide the latency of each. They must fit the registers.
#else
#define BLOCK 4
#endif
#define ROW_LENGTH ((KLENS_ITEM_X + 2 * MOST_RADIUS / LANES + BLOCK + 4) * LANES)

typedef struct { float rows[TILE_ROWS][CHANNELS][ROW_LENGTH] __attribute__((aligned(64))); } Tile;

// The pixels that the work-item covers across, in whole blocks.
KLENS_INLINE int tile_width(Input src) {
    const int left = (size_of(src).x - item_x() + BLOCK * LANES - 1) & -(BLOCK * LANES);
    return left < KLENS_ITEM_X * LANES ? left : KLENS_ITEM_X * LANES;
}

// A CPU cannot foresee a walk down many rows, so each step asks for what a later walk will need.
KLENS_INLINE void look_ahead(Input src, int x, int y) {
#pragma unroll
    for (int c = 0; c < CHANNELS; ++c) {
        if (c < KLENS_RUNS(src)) KLENS_PREFETCH(klens_address(src, x + 2 * LANES, y) + c * klens_padded_width(src.size) * KLENS_STEP(src));
    }
}

KLENS_INLINE void put_in_tile(Tile* tile, int row, int i, Pixels p) {
#pragma unroll
    for (int c = 0; c < CHANNELS; ++c) lane_write(tile->rows[row][c] + i, channel_of(p, c));
}

KLENS_INLINE Pixels from_tile(const Tile* tile, int row, int k) {
    lane channels[CHANNELS];
#pragma unroll
    for (int c = 0; c < CHANNELS; ++c) channels[c] = lane_read(tile->rows[row][c] + k * LANES);
    return of_channels(channels);
}
#else
typedef struct { Pixels run[RUN]; } Tile;

KLENS_INLINE void look_ahead(Input src, int x, int y) {}
KLENS_INLINE Pixels from_tile(const Tile* tile, int row, int k) { return tile->run[row + k]; }
#endif

KLENS_INLINE Pixels times(Pixels p, float factor) {
    return rgba(p.r * factor, p.g * factor, p.b * factor, KLENS_OPAQUE ? (lane)(1.0f) : p.a * factor);
}

// The usual end of a kernel, inside FOR_EACH_TILE.
#define STORE_UNPREMULTIPLIED(src, dst, tile) FOR_EACH_LANE(src) store(dst, x, y, unpremultiplied(from_tile(tile, row, k), load(src, x, y)))

#if HAS_BYTES
// A row of the work-item's block, and the `radius` on each side of it, starts LINE_MARGIN into a line.
#define LINE_MARGIN 128
#define LINE_LENGTH ((KLENS_ITEM_X * LANES + 2 * LINE_MARGIN + 2 * 64) * STEP)

// The columns of the picture that the block's windows reach, from a multiple of SPAN, and where those windows end.
typedef struct { int first, end, left, right; } Reach;

KLENS_INLINE Reach reach_of(Input src, int radius) {
    const int left = item_x() - radius, right = block_right(src) + radius;
    const Reach reach = {left < 0 ? 0 : left & -SPAN, right < src.size.x ? right : src.size.x, left, right};
    return reach;
}

#define FOR_EACH_SPAN(reach) _Pragma("unroll 1") for (int x = reach.first; x < reach.end; x += SPAN)
#define IN_LINE(line, x) ((line) + ((long)(x) - item_x() + LINE_MARGIN) * STEP)

// Repeats the first and last pixel into what lies outside the picture.
#if KLENS_GRAY
#define PIXEL_OF(type) type
#else
#define PIXEL_OF(type) type##4
#endif
#define EXTEND_LINE(type, line, reach)                                                                                        \
    do {                                                                                                                      \
        PIXEL_OF(type)* pixels = (PIXEL_OF(type)*)IN_LINE(line, 0);                                                           \
        const PIXEL_OF(type) first = pixels[reach.first], last = pixels[reach.end - 1];                                       \
        for (int x = reach.left; x < 0; ++x) pixels[x] = first;                                                               \
        for (int x = reach.end; x < reach.right; ++x) pixels[x] = last;                                                       \
    } while (0)
#endif
