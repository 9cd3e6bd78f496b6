#include "klens_range.h"

// 256 levels for each of R, G and B, then a count of the values that are NaN or infinite.
#define BINS (3 * 256 + 1)

KLENS_INLINE lane bin_of(lane v, float2 range, float first) {
    const lane level = share_of(v, range) * 255.0f + 0.5f;
    return lane_abs(v) < INFINITY ? first + lane_floor(level) : (float)(BINS - 1);
}

// After the bins come two numbers for gather_range(), and then the range that the levels span, as floats.
//: @size(cpu ? 1 : 256, 64) @group(cpu ? 1 : 64, 1)
kernel void find_range(Input src, global uint* counts) { gather_range(src, false, counts + BINS); }

/// Adds the picture's levels to `counts`. On a CPU a group is one work-item, which needs no atomics.
//: @item(cpu ? 32 : 1, cpu ? 64 : 32) @group(cpu ? 1 : 32, cpu ? 1 : 8)
kernel void histogram(Input src, global uint* counts) {
    local uint bins[BINS];
    const int group = get_local_size(0) * get_local_size(1);
    const int member = get_local_id(1) * get_local_size(0) + get_local_id(0);
    for (int i = member; i < BINS; i += group) bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const float2 range = unusual_range_in(counts + BINS);
    if (get_global_id(0) == 0 && get_global_id(1) == 0) counts[BINS + 2] = as_uint(range.x), counts[BINS + 3] = as_uint(range.y);
    const int right = min(item_x() + KLENS_ITEM_X * LANES, size_of(src).x);
    const int bottom = min(item_y() + KLENS_ITEM_Y, size_of(src).y);
    for (int y = item_y(); y < bottom; ++y) {
        for (int x = item_x(); x < right; x += LANES) {
            const Pixels p = load(src, x, y);
            const lane found[3] = {bin_of(p.r, range, 0), bin_of(p.g, range, 256), bin_of(p.b, range, 512)};
            for (int i = 0; i < min(LANES, right - x); ++i) {
                for (int c = 0; c < 3; ++c) {
#if KLENS_CPU
                    ++bins[(int)lane_element(found[c], i)];
#else
                    atomic_inc(&bins[(int)found[c]]);
#endif
                }
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = member; i < BINS; i += group) {
        if (bins[i] != 0) atomic_add(&counts[i], bins[i]);
    }
}
