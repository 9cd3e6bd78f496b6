#include "klens_bytes.h"

/// What an empty chain runs.
//: @keeps_opaque @keeps_gray @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void copy(Input src, Output dst) {
    TRY_MAP_BYTES(src, dst, true, b)
    MAP_PIXELS(src, dst, p);
}
