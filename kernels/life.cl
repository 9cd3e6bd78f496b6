#include "klens_colour.h"

// 1 or 0. Beyond the border all is dead.
KLENS_INLINE lane alive(Input cells, int x, int y) {
    const Pixels p = load(cells, x, y);
    const lane_int column = lane_columns(x);
    if (y < 0 || y >= size_of(cells).y) return 0.0f;
    return luma(p) * coverage(p) > 0.5f && column >= 0 && column < size_of(cells).x ? (lane)(1.0f) : (lane)(0.0f);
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
    lane count = 0.0f;
#pragma unroll
    for (int i = 0; i < 9; ++i) count += alive(cells, x + i % 3 - 1, y + i / 3 - 1);
    store(dst, x, y, gray_of(count == 3.0f ? (lane)(1.0f) : count == 4.0f ? alive(cells, x, y) : (lane)(0.0f), 1.0f));
}
