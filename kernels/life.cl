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
//: @category(Time) @keeps_opaque @repeat(generations) @item(1, 8) @group(cpu ? 32 : 16, cpu ? 1 : 8)
kernel void life(Input cells,      //: @previous
                 Output dst,       //: @compact
                 int generations)  //: 1 [1, 64] @log  In each frame
{
    const int x = item_x(), y = item_y();
    const int2 size = size_of(cells);
    lane above = 0.0f, beside = 0.0f, own = 0.0f;  // The first two count a row's three cells.
    UNROLL_ON_GPU
    for (int row = -2; row < KLENS_ITEM_Y; ++row) {
        const lane next = alive(cells, x, y + row + 1, size);
        const lane below = alive(cells, x - 1, y + row + 1, size) + next + alive(cells, x + 1, y + row + 1, size), count = above + beside + below;
        if (row >= 0) store(dst, x, y + row, gray_of(count == 3.0f ? (lane)(1.0f) : count == 4.0f ? own : (lane)(0.0f), 1.0f));
        above = beside, beside = below, own = next;
    }
}
