// Lets one kernel be fast on GPUs and on CPUs. docs/filter-files.md is the reference.
//
// A `lane` holds one channel of LANES neighbouring pixels: a float on a GPU, and a float16 on a CPU.
// Each form's header defines:
//
//   Input, Output             the types of a kernel's pictures
//   int2 size_of(picture)
//   Pixels load_raw(Input, x, y)  like load(), but each channel may be off by a constant factor,
//   Pixels from_raw(Input, p)     which this removes: a weighted sum then scales once, not for each tap
//   Pixels load_at(Input, lane_int x, y)  each pixel from a column of its own
//   store(Output, x, y, p)    x must be a multiple of LANES; pixels past the right or bottom are dropped
//   store_gray(Output, x, y, v)  for a later pass, which may read only `r`
//   lane_int, lane_uint       whole numbers, one a pixel; lane_to_int(x) truncates, lane_from_int(i)
//   lane_int lane_columns(x)  x, x + 1, ...
//   float lane_element(x, i)  one pixel's value, for i below LANES
//   bool lane_any(condition)
//   lane lane_read(pointer), lane_write(pointer, x)  LANES neighbouring floats, at any alignment
//   lane lane_gather(global pointer, lane_int index)
//   lane lane_abs(x), lane_round(x), lane_floor(x), lane_min(a, b), lane_max(a, b)
//   lane lane_sqrt(x), lane_log2(x), lane_exp2(x)
//   lane klens_falloff(x)     falloff(), for a caller that has merged its scaling with its own
#ifndef KLENS_H
#define KLENS_H

#ifdef __clang__
#define KLENS_INLINE static inline __attribute__((always_inline))
// Some drivers print the count of warnings on the user's terminal.
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wconstant-logical-operand"  // KLENS_OPAQUE and the like are constants.
#pragma clang diagnostic ignored "-Wpass-failed"               // Unrolling is only a wish.
#else
#define KLENS_INLINE static inline
#endif

#define KLENS_GRAY KLENS_OWN_GRAY  // klens_fused.h changes it for a while.

// Added to a small float, this leaves its nearest integer in the sum's low bits.
#define KLENS_ROUNDER 12582912.0f

// The top left pixel of this work-item's @item block.
#define LANES (KLENS_CPU ? 16 : 1)
KLENS_INLINE int item_x(void) { return (int)get_global_id(0) * KLENS_ITEM_X * LANES; }
KLENS_INLINE int item_y(void) { return (int)get_global_id(1) * KLENS_ITEM_Y; }

// For a loop over a private array: a GPU keeps that in registers only if the loop is unrolled.
#if KLENS_CPU
#define UNROLL_ON_GPU _Pragma("unroll 1")
#include "klens_cpu.h"
#else
#define UNROLL_ON_GPU _Pragma("unroll")
#include "klens_gpu.h"
#endif

// The pixels from (x, y) rightwards, on the 0 to 1 scale. Outside the picture, the edge repeats.
KLENS_INLINE Pixels load(Input src, int x, int y) { return from_raw(src, load_raw(src, x, y)); }

// Alpha, as a constant where the picture is known to be opaque, so that weighting by it costs nothing.
KLENS_INLINE lane coverage(Pixels p) {
    return KLENS_OPAQUE ? (lane)(1.0f) : p.a;
}

// 2 to the power x, for x <= 0, precise enough for a weight at this depth.
KLENS_INLINE lane falloff(lane x) { return klens_falloff(x * KLENS_FALLOFF_UNIT + KLENS_FALLOFF_ZERO); }

KLENS_INLINE lane lane_clamp(lane x, float least, float most) { return lane_min(lane_max(x, least), most); }
KLENS_INLINE lane lane_mix(lane a, lane b, lane share) { return a + share * (b - a); }
// Zero unless x is positive.
KLENS_INLINE lane lane_pow(lane x, float power) { return x > 0.0f ? lane_exp2(power * lane_log2(x)) : 0.0f; }

// engine/filter/fusion.cpp knows a per-pixel kernel by the names that start with klens_map_.
KLENS_INLINE int klens_map_x(int column) { return item_x() + column * LANES; }
KLENS_INLINE Pixels klens_map_load(Input src, int x, int row) { return load(src, x, klens_map_y(row)); }
KLENS_INLINE void klens_map_store(Output dst, int x, int y, Pixels p) { klens_store_inside(dst, x, y, p); }

// The whole body of a per-pixel kernel: it stores `result`, an expression in the Pixels `p` and their
// place `x`, `y`. A column's loads come first, so that a GPU has them in flight together.
#define MAP_PIXELS KLENS_MAP_PICTURE
#define KLENS_MAP_PICTURE(src, dst, result)                                                      \
    do {                                                                                         \
        const int2 klens_limit = klens_map_limit(dst);                                           \
        UNROLL_ON_GPU for (int klens_k = 0; klens_k < KLENS_ITEM_X; ++klens_k) {                 \
            const int x = klens_map_x(klens_k);                                                  \
            if (KLENS_CPU && x >= klens_limit.x) break;                                          \
            Pixels klens_rows[KLENS_ITEM_Y];                                                     \
            _Pragma("unroll") for (int klens_i = 0; klens_i < KLENS_ITEM_Y; ++klens_i)           \
                klens_rows[klens_i] = klens_map_load(src, x, klens_i);                           \
            _Pragma("unroll") for (int klens_i = 0; klens_i < KLENS_ITEM_Y; ++klens_i) {         \
                const int y = klens_map_y(klens_i);                                              \
                Pixels p = klens_rows[klens_i];                                                  \
                p.a = coverage(p);                                                               \
                if (x < klens_limit.x && y < klens_limit.y) klens_map_store(dst, x, y, result);  \
            }                                                                                    \
        }                                                                                        \
    } while (0)

#endif
