#include "klens_bytes.h"

/// Makes a negative: each channel becomes 1 minus itself.
//: @category(Tone) @reach(0) @keeps_opaque @keeps_gray @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void invert(Input src, Output dst) {
    TRY_MAP_BYTES(src, dst, true, opaque_bytes(~b))
    MAP_PIXELS(src, dst, minus(gray_of(1.0f, p.a), p));
}
