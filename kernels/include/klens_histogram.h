// Histograms of luma, with 256 levels across a range. A row of work-items counts one strip of the picture: launch them
// with @group(N, 1), where N is 1 on a CPU.
#include "klens_bytes.h"
#include "klens_range.h"

#define LEVELS 256

// Rounds to nearest. The luma of 8-bit colours comes in thousandths of a level, so the small excess settles
// ties the same way on every device.
KLENS_INLINE lane level_of(Pixels p, float2 range) { return lane_floor(share_of(luma(p), range) * 255.0f + 0.5005f); }

// A CPU counts neighbours in four histograms, since each addition to one bin waits for the last.
#define BINS (KLENS_CPU ? 4 * LEVELS : LEVELS)

#if KLENS_CPU
KLENS_INLINE void count_rows(Input src, int2 first, int2 end, float2 range, local uint* bins) {
    for (int y = first.y; y < end.y; ++y) {
        int x = first.x;
#if HAS_BYTES
        for (global const uchar* row = byte_row(src, y); KLENS_GRAY && holds_bytes(src) && x + 4 <= end.x; x += 4)
            ++bins[row[x]], ++bins[LEVELS + row[x + 1]], ++bins[2 * LEVELS + row[x + 2]], ++bins[3 * LEVELS + row[x + 3]];
#endif
        for (; x < end.x; x += LANES) {
            const Pixels p = load(src, x, y);
            const lane_int levels = lane_to_int(level_of(p, range)) + lane_columns(0) % 4 * LEVELS;
            for (int i = 0; i < LANES && x + i < end.x; ++i) {
                if (KLENS_OPAQUE || lane_element(p.a, i) > 0.0f) ++bins[((const int*)&levels)[i]];
            }
        }
    }
}
#else
KLENS_INLINE void count_rows(Input src, int2 first, int2 end, float2 range, local uint* bins) {
    for (int x = first.x + get_global_id(0); x < end.x; x += get_global_size(0)) {
        for (int y = first.y; y < end.y; y += 8) {
            Pixels column[8];
#pragma unroll
            for (int i = 0; i < 8; ++i) column[i] = load(src, x, y + i);
#pragma unroll
            for (int i = 0; i < 8; ++i) {
                if (y + i < end.y && coverage(column[i]) > 0.0f) atomic_inc(&bins[(int)level_of(column[i], range)]);
            }
        }
    }
}
#endif

// Adds the pixels from `first` up to `end` to `counts`, except for fully transparent ones. `bins` has BINS entries.
KLENS_INLINE void count_levels(Input src, int2 first, int2 end, float2 range, local uint* bins, global uint* counts) {
    for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    count_rows(src, first, end, range, bins);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < LEVELS; i += get_local_size(0)) {
        uint count = 0;
        for (int copy = i; copy < BINS; copy += LEVELS) count += bins[copy];
        if (count != 0) atomic_add(&counts[i], count);
    }
}

// Where part `index` of `count` equal parts of `length` begins.
KLENS_INLINE int part_start(int index, int count, int length) { return (int)(((long)index * length + count - 1) / count); }
