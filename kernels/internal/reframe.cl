#include "klens.h"

/// Cuts a picture down at the right and bottom, or repeats its edge there.
//: @keeps_opaque @size(new_width, new_height)
kernel void reframe(Input src, Output dst, int new_width, int new_height) { MAP_PIXELS(src, dst, p); }
