#include "klens.h"

// Between the context's form and the plain arrays of pixels that some kernels take.

KLENS_INLINE float4 pixel_of(Pixels p, int i) {
    return (float4)(lane_element(p.r, i), lane_element(p.g, i), lane_element(p.b, i), lane_element(p.a, i));
}

#define TO_ARRAY(converted)                                                            \
    const int x = get_global_id(0) * LANES, y = get_global_id(1);                      \
    if (y >= height) return;                                                           \
    const Pixels p = load(src, x, y);                                                  \
    for (int i = 0; i < LANES && x + i < width; ++i) dst[y * width + x + i] = converted

#define FROM_ARRAY(scale)                                                              \
    const int x = item_x(), y = item_y();                                              \
    if (x >= width || y >= height) return;                                             \
    float r[LANES], g[LANES], b[LANES], a[LANES];                                      \
    for (int i = 0; i < LANES; ++i) {                                                  \
        const float4 v = convert_float4(src[y * width + min(x + i, width - 1)]) * scale; \
        r[i] = v.x, g[i] = v.y, b[i] = v.z, a[i] = v.w;                                \
    }                                                                                  \
    const Pixels p = {lane_read(r), lane_read(g), lane_read(b), lane_read(a)};         \
    store(dst, x, y, p)

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_uchar4(Input src, global uchar4* dst, int width, int height) {
    TO_ARRAY(convert_uchar4(clamp(pixel_of(p, i), 0.0f, 1.0f) * 255.0f + 0.5f));
}

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_float4(Input src, global float4* dst, int width, int height) { TO_ARRAY(pixel_of(p, i)); }

kernel void from_uchar4(global const uchar4* src, Output dst, int width, int height) { FROM_ARRAY((1.0f / 255.0f)); }

kernel void from_float4(global const float4* src, Output dst, int width, int height) { FROM_ARRAY(1.0f); }
