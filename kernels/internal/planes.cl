#include "klens_colour.h"

// A plane is a picture with its values in red, and for U and V together in green too. engine/plan/planes.cpp sets the
// arguments.

KLENS_INLINE lane weighed(Pixels p, float4 weights) { return p.r * weights.x + p.g * weights.y + p.b * weights.z + p.a * weights.w; }

/// Each value is of the mean of the pixels that it covers.
//: @size(ceil(width / across), ceil(height / down))
kernel void to_plane(Input src, Output dst, int across, int down, float4 first, float4 second, float2 offsets) {
    const int x = item_x(), y = item_y();
    lane one = 0.0f, two = 0.0f;
    for (int dy = 0; dy < down; ++dy) {
        for (int dx = 0; dx < across; ++dx) {
            const Pixels p = load_at(src, lane_columns(x) * across + dx, y * down + dy);
            one += weighed(p, first), two += weighed(p, second);
        }
    }
    const float share = 1.0f / (across * down);
    store(dst, x, y, rgba(one * share + offsets.x, two * share + offsets.y, 0.0f, 1.0f));
}

/// `steps` holds the pixels across and down that a value of each of the first three covers. Each of `rows` gives a
/// channel from the four planes' values.
kernel void from_planes(Input first, Input second, Input third, Input fourth, Output dst, int8 steps, int third_is_green,
                        float16 rows, float4 offsets) {
    const int x = item_x(), y = item_y();
    const Pixels c = load_at(third, lane_columns(x) / steps.s4, y / steps.s5);
    const Pixels p = rgba(load_at(first, lane_columns(x) / steps.s0, y / steps.s1).r,
                          load_at(second, lane_columns(x) / steps.s2, y / steps.s3).r, third_is_green ? c.g : c.r, load(fourth, x, y).r);
    store(dst, x, y, rgba(weighed(p, rows.s0123) + offsets.x, weighed(p, rows.s4567) + offsets.y,
                          weighed(p, rows.s89ab) + offsets.z, weighed(p, rows.scdef) + offsets.w));
}
