#include "klens_colour.h"

// Between the context's form and the pictures that other programs' kernels take. engine/plan/conversions.cpp sets the
// arguments. Gray is luma, and a picture that comes back without alpha is opaque.
//
// `order` has an octal digit for each stored channel, the first lowest.
enum { NONE, RED, GREEN, BLUE, ALPHA, LUMA, UNUSED };
#define STORED(c) (KLENS_FIXED_order >> 3 * (c) & 7)
#define CHANNELS (STORED(3) ? 4 : STORED(2) ? 3 : STORED(1) ? 2 : 1)

KLENS_INLINE float channel_of(Pixels p, lane gray, int i, int which) {
    if (which == UNUSED) return 1.0f;
    return lane_element(which == RED ? p.r : which == GREEN ? p.g : which == BLUE ? p.b : which == ALPHA ? p.a : gray, i);
}

KLENS_INLINE float4 stored_pixel(Pixels p, lane gray, int i) {
    return (float4)(channel_of(p, gray, i, STORED(0)), STORED(1) ? channel_of(p, gray, i, STORED(1)) : 0.0f,
                    STORED(2) ? channel_of(p, gray, i, STORED(2)) : 0.0f, STORED(3) ? channel_of(p, gray, i, STORED(3)) : 1.0f);
}

KLENS_INLINE float channel_in(float4 v, int which, float otherwise) {
    return STORED(0) == which ? v.x : STORED(1) == which ? v.y : STORED(2) == which ? v.z : STORED(3) == which ? v.w : otherwise;
}

// `levels` holds black, and the way from there to white or its inverse.
#define TO_STORED(write)                                          \
    const int x = get_global_id(0) * LANES, y = get_global_id(1); \
    if (y >= height) return;                                      \
    const Pixels p = load(src, x, y);                             \
    const lane gray = luma(p);                                    \
    for (int i = 0; i < LANES && x + i < width; ++i) {            \
        const int2 at = (int2)(x + i, y);                         \
        const float4 v = stored_pixel(p, gray, i);                \
        write;                                                    \
    }

#define FROM_STORED(read)                                                                  \
    const int x = item_x(), y = item_y();                                                  \
    if (x >= width || y >= height) return;                                                 \
    float r[LANES], g[LANES], b[LANES], a[LANES];                                          \
    for (int i = 0; i < LANES; ++i) {                                                      \
        const int2 at = (int2)(min(x + i, width - 1), y);                                  \
        const float4 v = (read - levels.x) * levels.y;                                     \
        const float gray = channel_in(v, LUMA, 0.0f);                                      \
        r[i] = channel_in(v, RED, gray), g[i] = channel_in(v, GREEN, gray);                \
        b[i] = channel_in(v, BLUE, gray), a[i] = channel_in(v, ALPHA, 1.0f);               \
    }                                                                                      \
    const Pixels p = {lane_read(r), lane_read(g), lane_read(b), lane_read(a)};             \
    store(dst, x, y, p)

// `type` is 10 times its kind, which is signed, unsigned or floating, plus its bytes.
#if KLENS_FIXED_type == 1
#define T char
#elif KLENS_FIXED_type == 2
#define T short
#elif KLENS_FIXED_type == 4
#define T int
#elif KLENS_FIXED_type == 8
#define T long
#elif KLENS_FIXED_type == 12
#define T ushort
#elif KLENS_FIXED_type == 14
#define T uint
#elif KLENS_FIXED_type == 18
#define T ulong
#elif KLENS_FIXED_type == 22
#define T ushort
#define HALVES
#elif KLENS_FIXED_type == 24
#define T float
#elif KLENS_FIXED_type == 28
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define T double
#else
#define T uchar
#endif
#define JOIN_NOW(a, b, c) a##b##c
#define JOIN(a, b, c) JOIN_NOW(a, b, c)
#define T4 JOIN(T, , 4)

KLENS_INLINE T4 encoded(float4 v, float2 levels) {
#ifdef HALVES
    ushort4 bits;
    vstore_half4(v * levels.y + levels.x, 0, (half*)&bits);
    return bits;
#elif KLENS_FIXED_type > 20
    return JOIN(convert_, T, 4)(v * levels.y + levels.x);
#else
    return JOIN(convert_, T, 4_sat)(floor(clamp(v, 0.0f, 1.0f) * levels.y + (levels.x + 0.5f)));
#endif
}

KLENS_INLINE float4 decoded(T4 stored) {
#ifdef HALVES
    return vload_half4(0, (const half*)&stored);
#else
    return convert_float4(stored);
#endif
}

// `steps` holds the entries before the first pixel, and from each row, pixel and channel to the next.
#define PLACE(at) (steps.x + at.y * steps.y + at.x * steps.z)

KLENS_INLINE void put(global T* pixel, long step, bool is_vector, T4 v) {
    if (is_vector) {
        *(global T4*)pixel = v;
        return;
    }
    pixel[0] = v.x;
    if (CHANNELS > 1) pixel[step] = v.y;
    if (CHANNELS > 2) pixel[2 * step] = v.z;
    if (CHANNELS > 3) pixel[3 * step] = v.w;
}

KLENS_INLINE T4 get(global const T* pixel, long step, bool is_vector) {
    if (is_vector) return *(global const T4*)pixel;
    return (T4)(pixel[0], pixel[CHANNELS > 1 ? step : 0], pixel[CHANNELS > 2 ? 2 * step : 0], pixel[CHANNELS > 3 ? 3 * step : 0]);
}

//: @group(32, 4)
kernel void to_array(Input src, global uchar* dst, int width, int height, long4 steps, float2 levels,
                     int order,      //: @constant
                     int type,       //: @constant
                     int is_vector)  //: @constant
{
    TO_STORED(put((global T*)dst + PLACE(at), steps.w, is_vector, encoded(v, levels)));
}

kernel void from_array(global const uchar* src, Output dst, int width, int height, long4 steps, float2 levels,
                       int order,      //: @constant
                       int type,       //: @constant
                       int is_vector)  //: @constant
{
    FROM_STORED(decoded(get((global const T*)src + PLACE(at), steps.w, is_vector)));
}

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_image(Input src, write_only image2d_t dst, int width, int height, float2 levels, int order) {  //: @constant
    TO_STORED(write_imagef(dst, at, v * levels.y + levels.x));
}

kernel void from_image(read_only image2d_t src, Output dst, int width, int height, float2 levels, int order) {  //: @constant
    FROM_STORED(read_imagef(src, at));
}

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_layer(Input src, write_only image2d_array_t dst,  //: @output
                     int width, int height, float2 levels, int order) {  //: @constant
    TO_STORED(write_imagef(dst, (int4)(at, 0, 0), v * levels.y + levels.x));
}

kernel void from_layer(read_only image2d_array_t src,  //: @input
                       Output dst, int width, int height, float2 levels, int order) {  //: @constant
    FROM_STORED(read_imagef(src, (int4)(at, 0, 0)));
}

#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif

//: @item(cpu ? 16 : 1, 1) @group(32, 4)
kernel void to_volume(Input src, write_only image3d_t dst,  //: @output
                      int width, int height, float2 levels, int order) {  //: @constant
    TO_STORED(write_imagef(dst, (int4)(at, 0, 0), v * levels.y + levels.x));
}

kernel void from_volume(read_only image3d_t src,  //: @input
                        Output dst, int width, int height, float2 levels, int order) {  //: @constant
    FROM_STORED(read_imagef(src, (int4)(at, 0, 0)));
}
