#include "klens.h"

enum { JOINT, CHANNEL };

// A work-item filters a column of ROWS lanes, which share most of their taps.
#define ROWS KLENS_ITEM_Y

// With a small fixed radius the window unrolls whole, and its shape and spatial terms fold away.
#if defined(KLENS_FIXED_radius) && KLENS_FIXED_radius <= 7 && !KLENS_CPU
#define UNROLL_WINDOW _Pragma("unroll")
#else
#define UNROLL_WINDOW
#endif

// Weighted differences from the centre, not weighted colours: a flat area then stays exactly flat.
typedef struct {
    Pixels centre;
    lane r, g, b;
    lane weight_r, weight_g, weight_b;  // The joint mode uses only the first.
} Sums;

KLENS_INLINE void add_tap(Sums* s, Pixels p, float space, float range_scale, int mode) {
    const lane r = p.r - s->centre.r, g = p.g - s->centre.g, b = p.b - s->centre.b;
    if (mode == JOINT) {
        const lane distance = lane_abs(r) + lane_abs(g) + lane_abs(b);
        const lane w = falloff(distance * range_scale * distance + space) * coverage(p);
        s->r += w * r, s->g += w * g, s->b += w * b;
        s->weight_r += w;
    } else {
        const lane wr = falloff(r * range_scale * r + space) * coverage(p);
        const lane wg = falloff(g * range_scale * g + space) * coverage(p);
        const lane wb = falloff(b * range_scale * b + space) * coverage(p);
        s->r += wr * r, s->g += wg * g, s->b += wb * b;
        s->weight_r += wr, s->weight_g += wg, s->weight_b += wb;
    }
}

KLENS_INLINE Pixels weighted_mean(Sums s, int mode) {
    Pixels p = s.centre;
    p.a = coverage(p);
    // A transparent pixel has no weight of its own, and keeps its colour.
    p.r = p.a > 0.0f ? p.r + s.r / s.weight_r : p.r;
    p.g = p.a > 0.0f ? p.g + s.g / (mode == JOINT ? s.weight_r : s.weight_g) : p.g;
    p.b = p.a > 0.0f ? p.b + s.b / (mode == JOINT ? s.weight_r : s.weight_b) : p.b;
    return p;
}

/// Smooths within areas of similar colour and keeps the edges between them.
//: @keeps_opaque @item(1, cpu ? 1 : 4) @group(cpu ? 16 : 32, 4)
kernel void bilateral(Input src, Output dst,
                      int radius,         //: 5 [0, 32] @specialize  How far the window reaches, in pixels
                      float sigma_space,  //: 3 [0.1, 50] @log  How slowly weight falls with distance, in pixels
                      float sigma_range,  //: 0.1 [0, 1]  How different a colour may be and still count
                      int mode,           //: joint {joint, channel} @specialize  joint has a round window and one
                                          //: weight from the sum of the channels' differences, as in OpenCV;
                                          //: channel has a square window and a weight for each channel
                      float space_scale,  //: = -0.5 / log(2) / sigma_space^2
                      float range_scale)  //: = -0.5 / log(2) / max(sigma_range, 1e-12)^2
{
    const int2 at = item_position(0, 0);
    Sums sums[ROWS];
    for (int row = 0; row < ROWS; ++row) {
        const Pixels centre = load(src, at + (int2)(0, row));
        const Sums start = {centre, 0.0f, 0.0f, 0.0f, coverage(centre), coverage(centre), coverage(centre)};
        sums[row] = start;
    }
    if (sigma_range > 0.0f) {
        UNROLL_WINDOW
        for (int y = -radius; y < radius + ROWS; ++y) {
            UNROLL_WINDOW
            for (int dx = -radius; dx <= radius; ++dx) {
                const Pixels p = load(src, at + (int2)(dx, y));
#pragma unroll
                for (int row = 0; row < ROWS; ++row) {
                    const int dy = y - row, squared = dx * dx + dy * dy;
                    const bool inside = (mode == JOINT ? squared : dy * dy) <= radius * radius;
                    if (inside && squared != 0) add_tap(&sums[row], p, squared * space_scale, range_scale, mode);
                }
            }
        }
    }
    for (int row = 0; row < ROWS; ++row) store(dst, item_position(0, row), weighted_mean(sums[row], mode));
}
