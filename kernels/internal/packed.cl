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

// A CPU moves a whole lane of such pixels at once.
#if KLENS_CPU && KLENS_FIXED_is_vector && (KLENS_FIXED_type == 11 || KLENS_FIXED_type == 12 || KLENS_FIXED_type == 24)
#define MOVES_LANES
#define T16 JOIN(T, , 16)
#define LOAD_FOUR(type, at) KLENS_CONVERT(float16, KLENS_LOAD(type, at))
#define STORE_FOUR(type, at, v) KLENS_STORE(type, at, v)
#define ZIP(a, b) (float16)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3, a.s4, b.s4, a.s5, b.s5, a.s6, b.s6, a.s7, b.s7)

KLENS_INLINE lane stored_lane(Pixels p, int c, float2 levels) {
    const int which = STORED(c);
    lane v = which == RED ? p.r : which == GREEN ? p.g : which == BLUE ? p.b : which == ALPHA ? p.a : luma(p);
    if (which == NONE || which == UNUSED) v = which == UNUSED || c == 3 ? 1.0f : 0.0f;
    if (KLENS_FIXED_type == 24) return v * levels.y + levels.x;
    return lane_clamp(lane_clamp(v, 0.0f, 1.0f) * levels.y + (levels.x + 0.5f), 0.0f, (T)(-1));
}

KLENS_INLINE void put_lane(global T* first, Pixels p, float2 levels) {
    const lane c[4] = {stored_lane(p, 0, levels), stored_lane(p, 1, levels), stored_lane(p, 2, levels), stored_lane(p, 3, levels)};
#if KLENS_FIXED_type == 11
    KLENS_STORE(int, first, lane_to_int(c[0]) | lane_to_int(c[1]) << 8 | lane_to_int(c[2]) << 16 | lane_to_int(c[3]) << 24);
#else
    const lane even[2] = {ZIP(c[0].lo, c[2].lo), ZIP(c[0].hi, c[2].hi)}, odd[2] = {ZIP(c[1].lo, c[3].lo), ZIP(c[1].hi, c[3].hi)};
#pragma unroll
    for (int i = 0; i < 2; ++i) {
        STORE_FOUR(T, first + 32 * i, KLENS_CONVERT(T16, ZIP(even[i].lo, odd[i].lo)));
        STORE_FOUR(T, first + 32 * i + 16, KLENS_CONVERT(T16, ZIP(even[i].hi, odd[i].hi)));
    }
#endif
}

KLENS_INLINE lane lane_in(const lane* c, int which, lane otherwise) {
    return STORED(0) == which ? c[0] : STORED(1) == which ? c[1] : STORED(2) == which ? c[2] : STORED(3) == which ? c[3] : otherwise;
}

KLENS_INLINE Pixels get_lane(global const T* first, float2 levels) {
#if KLENS_FIXED_type == 11
    const int16 v = KLENS_LOAD(int, first);
    lane c[4] = {lane_from_int(v & 0xff), lane_from_int(v >> 8 & 0xff), lane_from_int(v >> 16 & 0xff), lane_from_int(v >> 24 & 0xff)};
#else
    const lane v[4] = {LOAD_FOUR(T, first), LOAD_FOUR(T, first + 16), LOAD_FOUR(T, first + 32), LOAD_FOUR(T, first + 48)};
    lane c[4] = {(lane)(v[0].s048c, v[1].s048c, v[2].s048c, v[3].s048c), (lane)(v[0].s159d, v[1].s159d, v[2].s159d, v[3].s159d),
                 (lane)(v[0].s26ae, v[1].s26ae, v[2].s26ae, v[3].s26ae), (lane)(v[0].s37bf, v[1].s37bf, v[2].s37bf, v[3].s37bf)};
#endif
#pragma unroll
    for (int i = 0; i < 4; ++i) c[i] = (c[i] - levels.x) * levels.y;
    const lane gray = lane_in(c, LUMA, 0.0f);
    return rgba(lane_in(c, RED, gray), lane_in(c, GREEN, gray), lane_in(c, BLUE, gray), lane_in(c, ALPHA, 1.0f));
}
#endif

//: @group(32, 4)
kernel void to_array(Input src, global uchar* dst, int width, int height, long4 steps, float2 levels,
                     int order,      //: @constant
                     int type,       //: @constant
                     int is_vector)  //: @constant
{
#ifdef MOVES_LANES
    const int2 first = (int2)(get_global_id(0) * LANES, get_global_id(1));
    if (first.x + LANES <= width && first.y < height) return put_lane((global T*)dst + PLACE(first), load(src, first.x, first.y), levels);
#endif
    TO_STORED(put((global T*)dst + PLACE(at), steps.w, is_vector, encoded(v, levels)));
}

kernel void from_array(global const uchar* src, Output dst, int width, int height, long4 steps, float2 levels,
                       int order,      //: @constant
                       int type,       //: @constant
                       int is_vector)  //: @constant
{
#ifdef MOVES_LANES
    const int2 first = (int2)(item_x(), item_y());
    if (first.x + LANES <= width && first.y < height) return store(dst, first.x, first.y, get_lane((global const T*)src + PLACE(first), levels));
#endif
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
