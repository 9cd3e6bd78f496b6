// Both directions of a small separable filter in one GPU kernel, through local memory. Launch it with
//
//   @when(cpu == 0 && radius <= 20) @item(1, radius <= 12 ? 13 : 11) @group(16, 8)
//
// and begin its body with FILTER_TILE. Its radius should be an argument `reach` with @specialize. After including this,
// define filter_run().
//
// A work-group's 128 items first take a row each, and then their own columns. So neighbouring work-items end on
// neighbouring pixels and write them together; the other order measured up to 40% slower.
#pragma once
#include "klens_separable.h"

#if KLENS_CPU
#define FILTER_TILE(means, src, taps, radius, weight, factor)
#define FILTER_TILE_AGAIN(means, src, taps, radius, weight, factor)
#else
#ifdef KLENS_FIXED_reach
#define TILE_REACH KLENS_FIXED_reach
#define UNROLL_REACH _Pragma("unroll")
#else
#define TILE_REACH (KLENS_ITEM_Y == 13 ? 12 : 20)
#define UNROLL_REACH _Pragma("unroll 1")
#endif
#define TILE_WIDTH 16
#define TILE_PITCH 130  // A column and its margins; the 2 to spare put each column on other memory banks.
#ifdef KLENS_LITTLE_LOCAL_MEMORY
#define TILE_PLANES 1
#else
#define TILE_PLANES (CHANNELS == 4 ? 2 : CHANNELS)  // Four at once would pass 32 KiB.
#endif

// Makes `count` values: out[k] from those around taps[k + TILE_REACH].
KLENS_INLINE void filter_run(float* out, int count, const float* taps, int radius, constant float* weight);

// For the channels from `first` on.
KLENS_INLINE void filter_row(local float* row, int first, Input src, int2 at, int taps, int radius, constant float* weight) {
    float values[TILE_PLANES][TILE_WIDTH + 2 * TILE_REACH], out[TILE_WIDTH];
#pragma unroll
    for (int t = 0; t < TILE_WIDTH + 2 * TILE_REACH; ++t) {
        const Pixels p = tap_at(src, at + (int2)(t - TILE_REACH, 0), taps);
#pragma unroll
        for (int c = 0; c < TILE_PLANES; ++c) values[c][t] = channel_of(p, first + c);
    }
#pragma unroll
    for (int c = 0; c < TILE_PLANES; ++c) {
        filter_run(out, TILE_WIDTH, values[c], radius, weight);
#pragma unroll
        for (int k = 0; k < TILE_WIDTH; ++k) row[(c * TILE_WIDTH + k) * TILE_PITCH] = out[k];
    }
}

KLENS_INLINE void filter_column(float* out, local const float* column, int radius, constant float* weight) {
    float values[KLENS_ITEM_Y + 2 * TILE_REACH];
#pragma unroll
    for (int t = 0; t < KLENS_ITEM_Y + 2 * TILE_REACH; ++t) values[t] = column[t];
    filter_run(out, KLENS_ITEM_Y, values, radius, weight);
}

// The driver may have made the work-group smaller than was asked for.
KLENS_INLINE void filter_tile(Tile* means, local float* shared, Input src, int taps, int radius, constant float* weight, float factor) {
    const int members = get_local_size(0) * get_local_size(1), member = get_local_id(1) * get_local_size(0) + get_local_id(0);
    const int rows = get_local_size(1) * KLENS_ITEM_Y, column = get_local_id(0), top = get_local_id(1) * KLENS_ITEM_Y;
    float out[CHANNELS][KLENS_ITEM_Y];
#pragma unroll
    for (int first = 0; first < CHANNELS; first += TILE_PLANES) {
        if (first != 0) barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
        for (int row = member; row < rows + 2 * TILE_REACH; row += members)
            filter_row(shared + row, first, src, (int2)(item_x() - column, item_y() - top + row - TILE_REACH), taps, radius, weight);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int c = 0; c < TILE_PLANES; ++c) filter_column(out[first + c], shared + (c * TILE_WIDTH + column) * TILE_PITCH + top, radius, weight);
    }
#pragma unroll
    for (int k = 0; k < KLENS_ITEM_Y; ++k) {
        float channels[CHANNELS];
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) channels[c] = out[c][k] * factor;
        means->run[k] = of_channels(channels);
    }
}

// Fills the Tile that `means` points to. `factor` scales the result of both directions.
#define FILTER_TILE(means, src, taps, radius, weight, factor)      \
    local float klens_tile[TILE_PLANES * TILE_WIDTH * TILE_PITCH]; \
    filter_tile(means, klens_tile, src, taps, radius, weight, factor)
#define FILTER_TILE_AGAIN(means, src, taps, radius, weight, factor) \
    barrier(CLK_LOCAL_MEM_FENCE);                                   \
    filter_tile(means, klens_tile, src, taps, radius, weight, factor)
#endif
