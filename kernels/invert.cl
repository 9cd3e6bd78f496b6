#include "klens_colour.h"

/// Makes a negative: each channel becomes 1 minus itself.
//: @category(Tone) @reach(0) @keeps_opaque @item(1, cpu ? 1 : 4) @group(cpu ? 64 : 16, cpu ? 1 : 8)
kernel void invert(Input src, Output dst) {
    MAP_PIXELS(src, dst, minus(gray_of(1.0f, p.a), p));
}
