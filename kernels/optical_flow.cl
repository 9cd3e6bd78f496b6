#include "klens_pyramid.h"

enum { WHEEL, VECTORS };

// As FalseColour in engine/image/false_colour.cpp.
KLENS_INLINE Pixels on_wheel(lane u, lane v, float range) {
    const lane size = lane_sqrt(u * u + v * v), scale = 1.0f / lane_max(size, range), across = 0.8660254f * v;
    const Pixels along = rgba(u, across - 0.5f * u, -across - 0.5f * u, 1.0f);
#define SHADE(c) (1.0f - scale * lane_min(lane_max(0.5f * size - along.c, 0.0f), size))
    return rgba(SHADE(r), SHADE(g), SHADE(b), 1.0f);
}

KLENS_INLINE Pixels pair_of(Pixels before, Pixels now) { return rgba(luma(before) * before.a, luma(now) * coverage(now), 0.0f, 1.0f); }

/// Finds how each pixel has moved since the last frame.
///
/// Dense Lucas and Kanade flow on luma, from a pyramid's coarsest level to its finest. A vector leads from a pixel of
/// the earlier picture to its place in this one, in pixels rightwards and down. It follows moves of up to about a
/// tenth of the picture. The output 'flow' always holds the vectors.
//: @category(Time) @keeps_opaque
//: @pass @when(finest == 0)
kernel void flow_pair(Input src,
                      Input from,   //: @previous(src) @picture  The earlier picture, of the same size; by default the last frame
                      Output pair,
                      int finest,   //: 1 [0, 3]  The last level that is solved: 0 has every pixel, and 1 half of them each way
                      int levels)   //: = max(finest, min(7, floor(log(min(width, height) / 12) / log(2))))
{
    store(pair, item_x(), item_y(), pair_of(load(from, item_x(), item_y()), load(src, item_x(), item_y())));
}

// Red is the earlier picture's luma, and green this one's.
//: @pass @down(levels)
kernel void flow_shrink(Input finer,  //: @as(pair)
                        Input from, Output pair, int level, int finest)
{
    Pixels sum = gray_of(0.0f, 1.0f);
    FOR_EACH_FINER(const Pixels p = load_alternate(finer, column, row);
                   sum = plus(sum, level == 1 && finest > 0 ? pair_of(load_alternate(from, column, row), p) : p, weight));
    store(pair, item_x(), item_y(), sum);
}

//: @pass @up(levels + 1, flow_solve) @when(level >= finest)
kernel void flow_start(Input coarser,  //: @as(field)
                       Output field, int level, int levels)
{
    Pixels start = gray_of(0.0f, 1.0f);
    if (level < levels) start = plus(start, expanded(coarser), 2.0f);
    store(field, item_x(), item_y(), start);
}

// Each pixel's equation for the flow (u, v), linear around its present one: r u + g v = b.
//: @pass @repeat(iterations, flow_solve) @when(level >= finest)
kernel void flow_warp(Input field,
                      Input pair,      //: @level(level)
                      Output equation,
                      int iterations)  //: 3 [1, 10]  At each level
{
    const int x = item_x(), y = item_y();
    const float2 last = convert_float2(size_of(pair) - 1);
    const Pixels f = load(field, x, y);
    const lane to_x = lane_from_int(lane_columns(x)) + f.r, to_y = y + f.g;
    const lane at_x = lane_clamp(to_x, 0.0f, last.x), at_y = lane_clamp(to_y, 0.0f, last.y);
    const lane_int left = lane_to_int(at_x), top = lane_to_int(at_y);
    const lane across = at_x - lane_from_int(left), down = at_y - lane_from_int(top);
    const lane moved = lane_mix(lane_mix(load_each(pair, left, top).g, load_each(pair, left + 1, top).g, across),
                                lane_mix(load_each(pair, left, top + 1).g, load_each(pair, left + 1, top + 1).g, across), down);
    // What has left the picture says nothing.
    const lane seen = lane_max(1.0f - lane_abs(to_x - at_x) - lane_abs(to_y - at_y), 0.0f);
    const lane dx = 0.5f * (load(pair, x + 1, y).r - load(pair, x - 1, y).r), dy = 0.5f * (load(pair, x, y + 1).r - load(pair, x, y - 1).r);
    const lane change = moved - load(pair, x, y).r;
    // A pixel counts for less the further it is from matching, and an edge for no more than texture.
    const lane weight = seen / lane_sqrt(dx * dx + dy * dy + change * change + 1e-4f);
    store(equation, x, y, rgba(weight * dx, weight * dy, weight * (dx * f.r + dy * f.g - change), 1.0f));
}

// The least squares of a window's equations. Where those say little, the flow follows its surroundings.
//: @pass @when(level >= finest)
kernel void flow_solve(Input equation,
                       Input so_far,  //: @as(field)
                       Output field,
                       int radius)    //: 6 [1, 8] @constant  Of the window, in that level's pixels
{
    const int x = item_x(), y = item_y();
    const float pull = 0.01f * (2 * radius + 1) * (2 * radius + 1);
    Pixels around = gray_of(0.0f, 0.0f);
#pragma unroll
    for (int i = 0; i < 4; ++i) around = plus(around, load(so_far, x + (i % 2 ? radius : -radius), y + (i / 2 ? radius : -radius)), 0.25f);
    lane xx = pull, xy = 0.0f, yy = pull, xb = pull * around.r, yb = pull * around.g;
    UNROLL_ON_GPU
    for (int row = -radius; row <= radius; ++row) {
#pragma unroll
        for (int column = -radius; column <= radius; ++column) {
            const Pixels e = load(equation, x + column, y + row);
            xx += e.r * e.r, xy += e.r * e.g, yy += e.g * e.g, xb += e.r * e.b, yb += e.g * e.b;
        }
    }
    const lane scale = 1.0f / (xx * yy - xy * xy);
    store(field, x, y, rgba((yy * xb - xy * yb) * scale, (xx * yb - xy * xb) * scale, 0.0f, 1.0f));
}

//: @pass @up(finest)
kernel void flow_grow(Input field,
                      Output flow)  //: @export
{
    store(flow, item_x(), item_y(), scaled(expanded(field), 2.0f));
}

//: @pass @depth(result == 1 ? 32 : depth)
kernel void optical_flow(Input flow, Output dst,
                         int result,   //: wheel {wheel, vectors}  Colours by direction, or floats with the vector in red and green
                         float range)  //: 8 [0.1, 500] @log  The move, in pixels, that has the wheel's full colour
{
    const Pixels f = load(flow, item_x(), item_y());
    store(dst, item_x(), item_y(), result == VECTORS ? f : on_wheel(f.r, f.g, range));
}
