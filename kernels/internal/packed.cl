#include "klens_colour.h"

// Between the context's form and the plain arrays of pixels that some kernels take. Gray is luma, and a picture that
// comes back without alpha is opaque.

KLENS_INLINE float4 pixel_of(Pixels p, int i) {
    return (float4)(lane_element(p.r, i), lane_element(p.g, i), lane_element(p.b, i), lane_element(p.a, i));
}

KLENS_INLINE uchar4 bytes_of(float4 v) { return convert_uchar4(clamp(v, 0.0f, 1.0f) * 255.0f + 0.5f); }

#define TO_ARRAY(write)                                           \
    const int x = get_global_id(0) * LANES, y = get_global_id(1); \
    if (y >= height) return;                                      \
    const Pixels p = load(src, x, y), gray = gray_of(luma(p), 1.0f); \
    for (int i = 0, at = y * width + x; i < LANES && x + i < width; ++i, ++at) write

#define FROM_ARRAY(pixel)                                                      \
    const int x = item_x(), y = item_y();                                      \
    if (x >= width || y >= height) return;                                     \
    float r[LANES], g[LANES], b[LANES], a[LANES];                              \
    for (int i = 0; i < LANES; ++i) {                                          \
        const int at = y * width + min(x + i, width - 1);                      \
        const float4 v = pixel;                                                \
        r[i] = v.x, g[i] = v.y, b[i] = v.z, a[i] = v.w;                        \
    }                                                                          \
    const Pixels p = {lane_read(r), lane_read(g), lane_read(b), lane_read(a)}; \
    store(dst, x, y, p)

#define LEVEL (1.0f / 255.0f)

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_uchar4(Input src, int width, int height, global uchar4* dst) { TO_ARRAY(dst[at] = bytes_of(pixel_of(p, i))); }

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_float4(Input src, int width, int height, global float4* dst) { TO_ARRAY(dst[at] = pixel_of(p, i)); }

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_uchar3(Input src, int width, int height, global uchar* dst) {  //: @rgb
    TO_ARRAY(vstore3(bytes_of(pixel_of(p, i)).xyz, at, dst));
}

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_float3(Input src, int width, int height, global float* dst) {  //: @rgb
    TO_ARRAY(vstore3(pixel_of(p, i).xyz, at, dst));
}

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_uchar1(Input src, int width, int height, global uchar* dst) {  //: @gray
    TO_ARRAY(dst[at] = bytes_of(pixel_of(gray, i)).x);
}

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_float1(Input src, int width, int height, global float* dst) {  //: @gray
    TO_ARRAY(dst[at] = pixel_of(gray, i).x);
}

kernel void from_uchar4(Output dst, int width, int height, global const uchar4* src) { FROM_ARRAY(convert_float4(src[at]) * LEVEL); }

kernel void from_float4(Output dst, int width, int height, global const float4* src) { FROM_ARRAY(src[at]); }

kernel void from_uchar3(Output dst, int width, int height, global const uchar* src) {  //: @rgb
    FROM_ARRAY((float4)(convert_float3(vload3(at, src)) * LEVEL, 1.0f));
}

kernel void from_float3(Output dst, int width, int height, global const float* src) {  //: @rgb
    FROM_ARRAY((float4)(vload3(at, src), 1.0f));
}

kernel void from_uchar1(Output dst, int width, int height, global const uchar* src) {  //: @gray
    FROM_ARRAY((float4)((float3)(src[at] * LEVEL), 1.0f));
}

kernel void from_float1(Output dst, int width, int height, global const float* src) {  //: @gray
    FROM_ARRAY((float4)((float3)(src[at]), 1.0f));
}
