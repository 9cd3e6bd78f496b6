#include "klens.h"

// What a device can do at best: 8 independent chains of 1024 steps for each pixel.
#define CHAINS(step)                                                          \
    const Pixels p = load(src, item_x(), item_y());                           \
    lane v[8];                                                                \
    _Pragma("unroll") for (int k = 0; k < 8; ++k) v[k] = p.r + k;             \
    _Pragma("unroll 16") for (int i = 0; i < 1024; ++i) {                     \
        _Pragma("unroll") for (int k = 0; k < 8; ++k) v[k] = step;            \
    }                                                                         \
    store_gray(dst, item_x(), item_y(), v[0] + v[1] + v[2] + v[3] + v[4] + v[5] + v[6] + v[7])

kernel void arithmetic(Input src, Output dst) { CHAINS(v[k] * p.g + p.b); }
kernel void exponentials(Input src, Output dst) { CHAINS(falloff(-v[k])); }
