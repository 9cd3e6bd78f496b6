#include "klens_partial.h"

/// Merges `count` partial results into `width`.
//: @group(64, 1)
kernel void fold_partials(global const Partial* partials, global Partial* folded, int width, int count) {
    if (get_global_id(0) >= width) return;
    Partial sum = {0};
    for (int i = get_global_id(0); i < count; i += width) sum = merged(sum, partials[i]);
    folded[get_global_id(0)] = sum;
}
