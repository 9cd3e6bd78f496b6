// Both directions of a small separable filter in one GPU kernel, through local memory. Launch it with
//
//   @when(cpu == 0 && radius <= 12) @item(1, 13) @group(8, 8)
//
// and make its body FILTER_TILE. Its radius should be an argument `reach` with @specialize. After including this, define
// filter_run().
//
// A work-group covers 8 columns of 104 rows. It goes along the rows first, so that neighbouring work-items end on
// neighbouring pixels and write them together; the other order measured up to 40% slower.
#pragma once
#include "klens_colour.h"

#if KLENS_CPU
#define FILTER_TILE(src, dst, radius, weight, factor)
#else
#ifdef KLENS_FIXED_reach
#define TILE_REACH KLENS_FIXED_reach
#define UNROLL_REACH _Pragma("unroll")
#else
#define TILE_REACH 12
#define UNROLL_REACH _Pragma("unroll 1")
#endif
#define TILE_RUN 8
#define TILE_CHANNELS (KLENS_OPAQUE ? 3 : 4)
#define TILE_TAPS (TILE_RUN + 2 * TILE_REACH)
#define TILE_PITCH 132  // A column and its margins; the 4 to spare put each column on other memory banks.

// Makes TILE_RUN values: out[k] from those around taps[k + TILE_REACH].
KLENS_INLINE void filter_run(float* out, const float* taps, int radius, constant float* weight);

KLENS_INLINE void filter_row(local float* tile, Input src, int x, int y, int radius, constant float* weight) {
    float taps[4][TILE_TAPS], out[TILE_RUN];
#pragma unroll
    for (int t = 0; t < TILE_TAPS; ++t) {
        const Pixels p = premultiplied(load(src, x + t - TILE_REACH, y));
        taps[0][t] = p.r, taps[1][t] = p.g, taps[2][t] = p.b, taps[3][t] = p.a;
    }
#pragma unroll
    for (int c = 0; c < TILE_CHANNELS; ++c) {
        filter_run(out, taps[c], radius, weight);
#pragma unroll
        for (int k = 0; k < TILE_RUN; ++k) tile[(c * TILE_RUN + k) * TILE_PITCH] = out[k];
    }
}

KLENS_INLINE void filter_column(float* out, local const float4* column, int radius, constant float* weight) {
    float taps[TILE_TAPS + 3];
#pragma unroll
    for (int t = 0; t < TILE_TAPS; t += 4) {
        const float4 four = column[t / 4];
        taps[t] = four.x, taps[t + 1] = four.y, taps[t + 2] = four.z, taps[t + 3] = four.w;
    }
    filter_run(out, taps, radius, weight);
}

// The driver may have made the work-group smaller than was asked for.
KLENS_INLINE void filter_tile(local float4* tile, Input src, Output dst, int radius, constant float* weight, float factor) {
    const int across = get_local_size(0), members = across * get_local_size(1), member = get_local_id(1) * across + get_local_id(0);
    const int2 extent = (int2)(across, get_local_size(1) * KLENS_ITEM_Y), corner = (int2)(get_group_id(0), get_group_id(1)) * extent;
    const int2 end = min(corner + extent, size_of(dst));
    for (int row = member; row < extent.y + 2 * TILE_REACH; row += members)
        filter_row((local float*)tile + row, src, corner.x, corner.y + row - TILE_REACH, radius, weight);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int run = member; run < (extent.y + TILE_RUN - 1) / TILE_RUN * TILE_RUN; run += members) {
        const int column = run % TILE_RUN, top = run - column;
        float out[4][TILE_RUN];
#pragma unroll
        for (int c = 0; c < TILE_CHANNELS; ++c) filter_column(out[c], tile + ((c * TILE_RUN + column) * TILE_PITCH + top) / 4, radius, weight);
#pragma unroll
        for (int k = 0; k < TILE_RUN; ++k) {
            const int x = corner.x + column, y = corner.y + top + k;
            const Pixels mean = rgba(out[0][k] * factor, out[1][k] * factor, out[2][k] * factor, KLENS_OPAQUE ? 1.0f : out[3][k] * factor);
            if (x < end.x && y < end.y) klens_store_inside(dst, x, y, unpremultiplied(mean, load(src, x, y)));
        }
    }
}

// `factor` scales the result of both directions.
#define FILTER_TILE(src, dst, radius, weight, factor)                   \
    local float4 klens_tile[TILE_CHANNELS * TILE_RUN * TILE_PITCH / 4]; \
    filter_tile(klens_tile, src, dst, radius, weight, factor)
#endif
