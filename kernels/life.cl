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
//: @category(Time) @keeps_opaque @repeat(generations) @item(cpu ? 32 : 1, cpu ? 32 : 8) @group(cpu ? 1 : 16, cpu ? 1 : 8)
kernel void life(Input cells,      //: @previous
                 Output dst,       //: @compact
                 int generations)  //: 1 [1, 64] @log  In each frame
{
    const int2 size = size_of(cells);
    lane above[KLENS_ITEM_X] = {0.0f}, beside[KLENS_ITEM_X] = {0.0f}, own[KLENS_ITEM_X] = {0.0f};  // The first two count a row's three cells.
    UNROLL_ON_GPU
    for (int row = -2, y = item_y() - 2; row < KLENS_ITEM_Y; ++row, ++y) {
        float next[(KLENS_ITEM_X + 2) * LANES];
        UNROLL_ON_GPU
        for (int i = 0; i < KLENS_ITEM_X + 2; ++i) lane_write(next + i * LANES, alive(cells, item_x() + (i - 1) * LANES, y + 1, size));
        FOR_EACH_COLUMN(cells) {
            const float* cell = next + (k + 1) * LANES;
            const lane below = lane_read(cell - 1) + lane_read(cell) + lane_read(cell + 1), count = above[k] + beside[k] + below;
            if (row >= 0) store(dst, x, y, gray_of(count == 3.0f ? (lane)(1.0f) : count == 4.0f ? own[k] : (lane)(0.0f), 1.0f));
            above[k] = beside[k], beside[k] = below, own[k] = lane_read(cell);
        }
    }
}
