#include "klens.h"

/// As many multiplications and additions as a device can do: six independent chains of `steps` for each pixel.
//: @group(cpu ? 4 : 64, 4)
kernel void arithmetic(Output dst, int steps, float factor) {
    lane v[6];
#pragma unroll
    for (int k = 0; k < 6; ++k) v[k] = lane_from_int(lane_columns(item_x() + k));
#pragma unroll 16
    for (int i = 0; i < steps; ++i) {
#pragma unroll
        for (int k = 0; k < 6; ++k) v[k] = v[k] * factor + factor;
    }
    store_gray(dst, item_x(), item_y(), v[0] + v[1] + v[2] + v[3] + v[4] + v[5]);
}
