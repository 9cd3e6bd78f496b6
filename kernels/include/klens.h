// Lets one kernel be fast on GPUs and on CPUs. docs/filter-files.md is the reference.
//
// A `lane` holds one channel of LANES neighbouring pixels: a float read from an image2d_t on a GPU, a
// float16 read from a buffer on a CPU. Each form's header defines:
//
//   Input, Output             the types of a kernel's pictures
//   int2 size_of(picture)
//   Pixels load_raw(Input, x, y)  like load(), but each channel may be off by a constant factor,
//   Pixels from_raw(Input, p)     which this removes: a weighted sum then scales once, not for each tap
//   store(Output, x, y, p)    x must be a multiple of LANES; pixels past the right or bottom are dropped
//   float lane_element(x, i)  one pixel's value, for i below LANES
//   lane lane_abs(x), lane_round(x), lane_floor(x)
//   lane falloff(x)           2 to the power x, for x <= 0, precise enough for a weight at this depth
#ifndef KLENS_H
#define KLENS_H

#ifdef __clang__
#define KLENS_INLINE static inline __attribute__((always_inline))
#else
#define KLENS_INLINE static inline
#endif

#if KLENS_CPU
#include "klens_cpu.h"
#else
#include "klens_gpu.h"
#endif

// The pixels from (x, y) rightwards, on the 0 to 1 scale. Outside the picture, the edge repeats.
KLENS_INLINE Pixels load(Input src, int x, int y) { return from_raw(src, load_raw(src, x, y)); }

// The top left pixel of this work-item's @item block.
KLENS_INLINE int item_x(void) { return (int)get_global_id(0) * KLENS_ITEM_X * LANES; }
KLENS_INLINE int item_y(void) { return (int)get_global_id(1) * KLENS_ITEM_Y; }

// Alpha, as a constant where the picture is known to be opaque, so that weighting by it costs nothing.
KLENS_INLINE lane coverage(Pixels p) {
    return KLENS_OPAQUE ? (lane)(1.0f) : p.a;
}

#endif
