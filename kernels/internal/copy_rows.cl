#include "klens.h"

/// Copies `span` rows to a picture of the same width, and leaves its other rows as they are.
//: @size(width, span) @item(cpu ? 128 : 1, 1) @group(cpu ? 1 : 64, 4)
kernel void copy_rows(Input src, Output dst, int from_row, int to_row, int span) {
    const int y = item_y(), end = min(item_x() + KLENS_ITEM_X * LANES, size_of(dst).x);
    if (y >= span) return;
    for (int x = item_x(); x < end; x += LANES) store(dst, x, to_row + y, load(src, x, from_row + y));
}
