#include "klens_colour.h"

// 1 or 0. Beyond the border all is dead.
KLENS_INLINE lane alive(Input cells, int x, int y, int2 size) {
    const Pixels p = load(cells, x, y);
    const lane level = (uint)y < (uint)size.y ? luma(p) * coverage(p) : (lane)(0.0f);
    return ((level > 0.5f) & (as_lane_uint(lane_columns(x)) < (uint)size.x)) ? (lane)(1.0f) : (lane)(0.0f);
}

/// Conway's Game of Life, starting from the picture's light pixels.
///
/// Each frame takes the last one's result on. Press Play, or give run --frames.
//: @category(Time) @keeps_opaque @repeat(generations)
kernel void life(Input cells,      //: @previous
                 Output dst,       //: @compact
                 int generations)  //: 1 [1, 64] @log  In each frame
{
    const int x = item_x(), y = item_y();
    const int2 size = size_of(cells);
    lane count = 0.0f;
#pragma unroll
    for (int i = 0; i < 9; ++i) count += alive(cells, x + i % 3 - 1, y + i / 3 - 1, size);
    store(dst, x, y, gray_of(count == 3.0f ? (lane)(1.0f) : count == 4.0f ? alive(cells, x, y, size) : (lane)(0.0f), 1.0f));
}
