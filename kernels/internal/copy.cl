#include "klens.h"

/// What an empty chain runs.
//: @item(1, cpu ? 1 : 4) @group(cpu ? 64 : 16, cpu ? 1 : 8)
kernel void copy(Input src, Output dst) { MAP_PIXELS(src, dst, p); }
