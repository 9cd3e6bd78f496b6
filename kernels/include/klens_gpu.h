// The GPU form of klens.h: one pixel a lane, over image2d_t.
#define LANES 1
typedef float lane;
typedef struct { lane r, g, b, a; } Pixels;

#define Input read_only image2d_t
#define Output write_only image2d_t
#define size_of get_image_dim

constant sampler_t klens_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

KLENS_INLINE Pixels load(Input src, int2 at) {
    const float4 v = read_imagef(src, klens_sampler, at);
    const Pixels p = {v.x, v.y, v.z, v.w};
    return p;
}

KLENS_INLINE void store(Output dst, int2 at, Pixels p) {
    if (at.x < get_image_width(dst) && at.y < get_image_height(dst)) {
        write_imagef(dst, at, (float4)(p.r, p.g, p.b, p.a));
    }
}

KLENS_INLINE lane lane_abs(lane x) { return fabs(x); }
KLENS_INLINE lane lane_round(lane x) { return rint(x); }
KLENS_INLINE lane lane_floor(lane x) { return floor(x); }
KLENS_INLINE lane falloff(lane x) { return native_exp2(x); }
