// The GPU form of klens.h: one pixel a lane.
typedef float lane;
typedef int lane_int;
typedef uint lane_uint;
#define as_lane_int as_int
#define as_lane_uint as_uint
typedef struct { lane r, g, b, a; } Pixels;

#ifdef KLENS_GPU_BUFFERS
#include "klens_gpu_buffers.h"
#else
#define Input read_only image2d_t
#define Output write_only image2d_t
#define size_of get_image_dim

constant sampler_t klens_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

KLENS_INLINE bool klens_is_gray(Input src) {
    const int order = get_image_channel_order(src);
    return order == CLK_R || order == CLK_RA;
}

KLENS_INLINE float4 klens_read(Input src, int x, int y) {
    float4 v = read_imagef(src, klens_sampler, (int2)(x, y));
    if (KLENS_READS_GRAY && (!KLENS_READS_COLOUR || klens_is_gray(src))) v.yz = v.xx;
    return v;
}

KLENS_INLINE void klens_write(Output dst, int x, int y, float4 v) {
    // Left to itself, a GPU may be 0.6 of a level off; NVIDIA's round 0.56 down.
    if (KLENS_WRITES_BYTES) v = (fma(v, 255.0f, KLENS_ROUNDER) - KLENS_ROUNDER) * (1.0f / 255.0f);
    write_imagef(dst, (int2)(x, y), v);
}
#endif

KLENS_INLINE Pixels load_raw(Input src, int x, int y) {
    const float4 v = klens_read(src, x, y);
    const Pixels p = {v.x, v.y, v.z, v.w};
    return p;
}

KLENS_INLINE Pixels from_raw(Input src, Pixels p) { return p; }
KLENS_INLINE Pixels load_at(Input src, int x, int y) { return load_raw(src, x, y); }
KLENS_INLINE Pixels load_each(Input src, int x, int y) { return load_raw(src, x, y); }

#ifdef KLENS_FOREIGN_LAUNCH
KLENS_INLINE bool klens_is_inner_group(void) { return false; }
KLENS_INLINE int klens_map_y(int row) { return item_y() + row; }
#else
// Only the last work-groups across and down can reach past the picture. The others need not ask for its size,
// which takes a GPU about as long as copying a pixel.
KLENS_INLINE bool klens_is_inner_group(void) {
    return (uint)get_group_id(0) + 1 < (uint)get_num_groups(0) && (uint)get_group_id(1) + 1 < (uint)get_num_groups(1);
}

// A group's work-items take its rows in turn, so that neighbouring rows, which share cache lines, move together.
KLENS_INLINE int klens_map_y(int row) { return ((int)get_group_id(1) * KLENS_ITEM_Y + row) * (int)get_local_size(1) + (int)get_local_id(1); }
#endif

KLENS_INLINE int2 klens_map_limit(Output dst) {
    int2 limit = INT_MAX;
    if (!klens_is_inner_group()) limit = size_of(dst);
    return limit;
}

KLENS_INLINE void klens_store_inside(Output dst, int x, int y, Pixels p) {
    klens_write(dst, x, y, KLENS_WRITES_COLOUR ? (float4)(p.r, p.g, p.b, p.a) : (float4)(p.r, p.r, p.r, p.a));
}

KLENS_INLINE bool klens_is_inside(Output dst, int x, int y) {
    const bool own = (uint)(x - item_x()) < KLENS_ITEM_X && (uint)(y - item_y()) < KLENS_ITEM_Y;
    return (own && klens_is_inner_group()) || (x < size_of(dst).x && y < size_of(dst).y);
}

KLENS_INLINE void store(Output dst, int x, int y, Pixels p) {
    if (klens_is_inside(dst, x, y)) klens_store_inside(dst, x, y, p);
}

KLENS_INLINE void store_gray(Output dst, int x, int y, lane v) {
    const Pixels p = {v, v, v, 1.0f};
    store(dst, x, y, p);
}

#define lane_read(pointer) (*(pointer))
#define lane_write(pointer, x) (*(pointer) = (x))
KLENS_INLINE lane lane_gather(global const float* values, int index) { return values[index]; }
KLENS_INLINE lane_int lane_to_int(lane x) { return (int)x; }
KLENS_INLINE lane lane_from_int(lane_int i) { return (float)i; }
KLENS_INLINE lane_int lane_columns(int x) { return x; }
KLENS_INLINE bool lane_any(int condition) { return condition; }
KLENS_INLINE float lane_element(lane x, int i) { return x; }
KLENS_INLINE lane lane_abs(lane x) { return fabs(x); }
KLENS_INLINE lane lane_round(lane x) { return rint(x); }
KLENS_INLINE lane lane_floor(lane x) { return floor(x); }
KLENS_INLINE lane lane_min(lane a, lane b) { return fmin(a, b); }
KLENS_INLINE lane lane_max(lane a, lane b) { return fmax(a, b); }
KLENS_INLINE lane lane_sqrt(lane x) { return sqrt(x); }
KLENS_INLINE lane lane_log2(lane x) { return log2(x); }
KLENS_INLINE lane lane_exp2(lane x) { return exp2(x); }

#define KLENS_FALLOFF_UNIT 1.0f
#define KLENS_FALLOFF_ZERO (-0.0f)  // Unlike +0, adding it folds away.
KLENS_INLINE lane klens_falloff(lane x) { return native_exp2(x); }
