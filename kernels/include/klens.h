// Lets one kernel be fast on GPUs and on CPUs. docs/filter-files.md is the reference.
//
// A `lane` holds one channel of LANES neighbouring pixels: a float read from an image2d_t on a GPU, a
// float16 read from a buffer on a CPU. Each form's header defines:
//
//   Input, Output             the types of a kernel's pictures
//   int2 size_of(picture)
//   Pixels load(Input, at)    the pixels from `at` rightwards; outside the picture, the edge repeats
//   store(Output, at, Pixels) `at` must come from item_position(); pixels outside are dropped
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

// Where lane (x, y) of this work-item's @item block lies in the picture.
KLENS_INLINE int2 item_position(int x, int y) {
    return (int2)(((int)get_global_id(0) * KLENS_ITEM_X + x) * LANES, (int)get_global_id(1) * KLENS_ITEM_Y + y);
}

// Alpha, as a constant where the picture is known to be opaque, so that weighting by it costs nothing.
KLENS_INLINE lane coverage(Pixels p) {
    return KLENS_OPAQUE ? (lane)(1.0f) : p.a;
}

#endif
