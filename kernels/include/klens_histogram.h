// Histograms of luma, with 256 levels. A row of work-items counts one strip of the picture: launch them
// with @group(N, 1), where N is 1 on a CPU.
#include "klens_colour.h"

#define LEVELS 256

// Rounds to nearest. The luma of 8-bit colours comes in thousandths of a level, so the small excess settles
// ties the same way on every device.
KLENS_INLINE lane level_of(Pixels p) { return lane_floor(lane_clamp(luma(p), 0.0f, 1.0f) * 255.0f + 0.5005f); }

// Adds the pixels from `first` up to `end` to `counts`, except for fully transparent ones.
KLENS_INLINE void count_levels(Input src, int2 first, int2 end, local uint* bins, global uint* counts) {
    for (int i = get_local_id(0); i < LEVELS; i += get_local_size(0)) bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = first.y; y < end.y; ++y) {
        for (int x = first.x + get_global_id(0) * LANES; x < end.x; x += get_global_size(0) * LANES) {
            const Pixels p = load(src, x, y);
            const lane_int levels = lane_to_int(level_of(p));
            for (int i = 0; i < LANES && x + i < end.x; ++i) {
                if (!KLENS_OPAQUE && !(lane_element(p.a, i) > 0.0f)) continue;
#if KLENS_CPU
                ++bins[((const int*)&levels)[i]];
#else
                atomic_inc(&bins[levels]);
#endif
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < LEVELS; i += get_local_size(0)) {
        if (bins[i] != 0) atomic_add(&counts[i], bins[i]);
    }
}

// Where part `index` of `count` equal parts of `length` begins.
KLENS_INLINE int part_start(int index, int count, int length) { return (int)(((long)index * length + count - 1) / count); }
