#include "klens.h"

/// What an empty chain runs.
//: @item(1, cpu ? 1 : 4) @group(cpu ? 64 : 32, cpu ? 1 : 4)
kernel void copy(Input src, Output dst) {
    Pixels p[KLENS_ITEM_Y];
    for (int row = 0; row < KLENS_ITEM_Y; ++row) p[row] = load(src, item_x(), item_y() + row);
    for (int row = 0; row < KLENS_ITEM_Y; ++row) store(dst, item_x(), item_y() + row, p[row]);
}
