#include "klens.h"

/// Hands an image2d_t to a kernel whose pictures are buffers.
kernel void image_to_buffer(read_only image2d_t src, Output dst) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    const int x = item_x(), y = item_y();
    float r[LANES], g[LANES], b[LANES], a[LANES];
    for (int i = 0; i < LANES; ++i) {
        const float4 v = read_imagef(src, edge, (int2)(x + i, y));
        r[i] = v.x, g[i] = v.y, b[i] = v.z, a[i] = v.w;
    }
    const Pixels p = {lane_read(r), lane_read(g), lane_read(b), lane_read(a)};
    store(dst, x, y, p);
}
