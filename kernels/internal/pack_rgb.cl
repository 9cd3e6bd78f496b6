#include "klens_colour.h"
#include "klens_frame.h"

/// Writes a picture as a raw RGB frame.
kernel void pack_rgb(Input picture, global uchar* frame, int3 pitches,
                     int plane0,         //: 0 @constant
                     int times_alpha)    //: 0 @constant
{
    const int x = item_x(), y = item_y();
    if (x >= size_of(picture).x || y >= size_of(picture).y) return;
    const Pixels p = clamped(load(picture, x, y));
    lane levels[SAMPLE_KINDS];
    levels[ALPHA] = lane_round(255.0f * lane_clamp(p.a, 0.0f, 1.0f));
    const lane scale = times_alpha ? levels[ALPHA] : (lane)(255.0f);
    levels[RED] = p.r * scale + 0.5f, levels[GREEN] = p.g * scale + 0.5f, levels[BLUE] = p.b * scale + 0.5f;
    write_plane(levels, frame + y * pitches.x, pitches.x, x, plane0);
}
