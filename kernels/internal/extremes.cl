#include "klens.h"

// In the order of Extremes in engine/image/false_colour.hpp. The least values are negated, so all are maxima.
#define COUNT 10

KLENS_INLINE lane larger(lane so_far, lane v) { return lane_abs(v) < INFINITY ? lane_max(so_far, v) : so_far; }

/// The extremes of a picture's finite values. Each work-item takes every sixteenth row of its lane.
//: @pass @size(columns, 16) @group(16, 1)
kernel void scan(Input src,
                 int columns,          //: = ceil(width / (cpu ? 16 : 1))
                 global float* parts)  //: [16 * columns * 10]
{
    if (get_global_id(0) >= columns) return;
    lane most[COUNT];
    for (int i = 0; i < COUNT; ++i) most[i] = -INFINITY;
    for (int y = get_global_id(1); y < size_of(src).y; y += 16) {
        const Pixels p = load(src, get_global_id(0) * LANES, y);
        const lane found[COUNT] = {p.r, p.g, p.b, p.a, -p.r, -p.g, -p.b, -p.a,
                                   lane_max(lane_abs(p.r - p.g), lane_abs(p.r - p.b)), lane_sqrt(p.r * p.r + p.g * p.g)};
#pragma unroll
        for (int i = 0; i < COUNT; ++i) most[i] = larger(most[i], found[i]);
    }
    for (int i = 0; i < COUNT; ++i) {
        float all = -INFINITY;
        for (int k = 0; k < LANES; ++k) all = fmax(all, lane_element(most[i], k));
        parts[(get_global_id(1) * columns + get_global_id(0)) * COUNT + i] = all;
    }
}

//: @pass @size(10, 64)
kernel void fold(int columns, global const float* parts,
                 global float* extremes)  //: [64, 10] @output
{
    float all = -INFINITY;
    for (int part = get_global_id(1); part < 16 * columns; part += 64) all = fmax(all, parts[part * COUNT + get_global_id(0)]);
    extremes[get_global_id(1) * COUNT + get_global_id(0)] = all;
}
