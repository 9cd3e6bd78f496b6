// The least and the greatest of a picture's values. They are gathered in two numbers that start at zero.
#pragma once
#include "klens_colour.h"

// Floats as unsigned numbers in the same order, for atomic_max.
KLENS_INLINE uint ordered(float v) { return v < 0.0f ? ~as_uint(v) : as_uint(v) | 0x80000000u; }
KLENS_INLINE float from_ordered(uint bits) { return as_float(bits >> 31 ? bits & 0x7fffffffu : ~bits); }

// Of luma, or else of all three colours. What is transparent or not finite is left out. Any number of work-items share the picture.
KLENS_INLINE void gather_range(Input src, bool of_luma, global uint* range) {
    lane least = INFINITY, most = -INFINITY;
    for (int y = get_global_id(1); y < size_of(src).y; y += get_global_size(1)) {
        for (int x = get_global_id(0) * LANES; x < size_of(src).x; x += get_global_size(0) * LANES) {
            const Pixels p = load(src, x, y);
            const lane low = of_luma ? luma(p) : lane_min(p.r, lane_min(p.g, p.b)), high = of_luma ? low : lane_max(p.r, lane_max(p.g, p.b));
            const lane_int counts = lane_abs(p.r) + lane_abs(p.g) + lane_abs(p.b) < INFINITY && coverage(p) > 0.0f;
            least = counts ? lane_min(least, low) : least, most = counts ? lane_max(most, high) : most;
        }
    }
    for (int i = 0; i < LANES; ++i) {
        if (lane_element(least, i) <= lane_element(most, i))
            atomic_max(&range[0], ordered(-lane_element(least, i))), atomic_max(&range[1], ordered(lane_element(most, i)));
    }
}

// From 0 to 1 for an 8-bit picture, for which it need not be gathered, and for a flat or empty one.
KLENS_INLINE float2 range_in(global const uint* range) {
    if (KLENS_DEPTH == 8 || range[0] == 0) return (float2)(0.0f, 1.0f);
    const float2 found = (float2)(-from_ordered(range[0]), from_ordered(range[1]));
    return found.y > found.x ? found : (float2)(0.0f, 1.0f);
}

// The same, unless levels from 0 to 1 serve as well: the values lie there, and span at least a quarter of it.
KLENS_INLINE float2 unusual_range_in(global const uint* range) {
    const float2 found = range_in(range);
    return found.x >= 0.0f && found.y <= 1.000001f && found.y - found.x >= 0.25f ? (float2)(0.0f, 1.0f) : found;
}

// Where a value lies in a range, from 0 to 1.
KLENS_INLINE lane share_of(lane v, float2 range) { return lane_clamp((v - range.x) * (1.0f / (range.y - range.x)), 0.0f, 1.0f); }
