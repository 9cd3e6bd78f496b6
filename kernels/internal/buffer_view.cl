#include "klens_colour.h"

// A buffer as a picture of its numbers. engine/plan/taps.cpp sets the arguments.

// `value` is an expression in `i`, the pixel's number in reading order.
#define VIEW(value)                                                            \
    const int x = item_x(), y = item_y();                                      \
    if (x >= width || y >= height) return;                                     \
    float r[LANES], g[LANES], b[LANES], a[LANES];                              \
    for (int k = 0; k < LANES; ++k) {                                          \
        const int i = y * width + min(x + k, width - 1);                       \
        const float4 v = value;                                                \
        r[k] = v.x, g[k] = v.y, b[k] = v.z, a[k] = v.w;                        \
    }                                                                          \
    store(dst, x, y, rgba(lane_read(r), lane_read(g), lane_read(b), lane_read(a)))

// `type` is 10 times its kind, which is signed, unsigned or floating, plus its bytes.
KLENS_INLINE float number_at(global const uchar* at, int type) {
    ulong bits = 0;
    for (int i = 0; i < type % 10; ++i) bits |= (ulong)at[i] << 8 * i;
    const int spare = 64 - 8 * (type % 10);
    if (type < 10) return (long)(bits << spare) >> spare;
    if (type < 20) return bits;
    if (type == 24) return as_float((uint)bits);
    // Halves and doubles are taken apart, since a device may have neither.
    const int digits = type == 22 ? 10 : 52, top = type == 22 ? 31 : 2047, exponent = bits >> digits & top;
    const float fraction = ldexp((float)(bits & ((1UL << digits) - 1)), -digits);
    const float size = exponent == top ? (fraction == 0.0f ? INFINITY : NAN) : ldexp(fraction + (exponent != 0), max(exponent, 1) - top / 2);
    return bits << spare >> 63 ? -size : size;
}

// One number is a gray.
KLENS_INLINE float4 entry_at(global const uchar* at, int channels, int4 offsets, int4 types) {
    const float first = number_at(at + offsets.x, types.x);
    if (channels == 1) return (float4)(first, first, first, 1.0f);
    return (float4)(first, number_at(at + offsets.y, types.y), channels > 2 ? number_at(at + offsets.z, types.z) : 0.0f,
                    channels > 3 ? number_at(at + offsets.w, types.w) : 1.0f);
}

kernel void view_buffer(global const uchar* src, Output dst, int width, int height,
                        int count,        //: 1
                        int pixel_bytes,  //: 1
                        int channels,     //: 1
                        int4 offsets,     //: (0, 0, 0, 0)
                        int4 types)       //: (0, 0, 0, 0)
{
    VIEW(i < count ? entry_at(src + (size_t)i * pixel_bytes, channels, offsets, types) : (float4)(0.0f, 0.0f, 0.0f, 1.0f));
}

// An image's layers lie one under another. `sides` are its width and height.
#define PLACE (int4)(i % sides.x, i / sides.x % sides.y, i / sides.x / sides.y, 0)

kernel void view_line(read_only image1d_t src, Output dst, int width, int height,
                      int2 sides)  //: (1, 1)
{
    VIEW(read_imagef(src, min(i, sides.x - 1)));
}

kernel void view_line_buffer(read_only image1d_buffer_t src, Output dst, int width, int height,
                             int2 sides)  //: (1, 1)
{
    VIEW(read_imagef(src, min(i, sides.x - 1)));
}

kernel void view_lines(read_only image1d_array_t src, Output dst, int width, int height,
                       int2 sides)  //: (1, 1)
{
    VIEW(read_imagef(src, PLACE.xy));
}

kernel void view_plane(read_only image2d_t src,  //: @supplied
                       Output dst, int width, int height,
                       int2 sides)  //: (1, 1)
{
    VIEW(read_imagef(src, PLACE.xy));
}

kernel void view_layers(read_only image2d_array_t src, Output dst, int width, int height,
                        int2 sides)  //: (1, 1)
{
    VIEW(read_imagef(src, PLACE));
}

kernel void view_volume(read_only image3d_t src, Output dst, int width, int height,
                        int2 sides)  //: (1, 1)
{
    VIEW(read_imagef(src, PLACE));
}
