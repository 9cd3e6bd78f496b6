#include "klens_colour.h"
#include "klens_frame.h"

/// Reads a raw RGB frame. A premultiplied pixel with no alpha is black.
kernel void unpack_rgb(global const uchar* frame, Output picture, int3 pitches,
                       int plane0,       //: 0 @constant
                       int times_alpha)  //: 0 @constant
{
    const int x = item_x(), y = item_y();
    if (x >= size_of(picture).x || y >= size_of(picture).y) return;
    lane levels[SAMPLE_KINDS];
    levels[ALPHA] = 255.0f;
    read_plane(levels, frame + y * pitches.x, pitches.x, x, plane0);
    const lane whole = times_alpha ? levels[ALPHA] : (lane)(255.0f);
    const Pixels p = rgba(levels[RED], levels[GREEN], levels[BLUE], levels[ALPHA] * (1.0f / 255.0f));
    store(picture, x, y, scaled(p, whole > 0.0f ? 1.0f / whole : 0.0f));
}
