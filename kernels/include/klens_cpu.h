// The CPU form of klens.h: 16 pixels a lane, over a buffer laid out as engine/pipeline/surface.hpp says.
// It sticks to operators where it can, because a CPU driver's built-in functions may be slow on vectors.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wunknown-pragmas"
#pragma clang diagnostic ignored "-Wpsabi"  // About passing wide vectors to functions that are all inlined.
#pragma clang fp contract(fast)             // Lets load()'s scaling merge with the caller's arithmetic.
#endif

#define LANES 16
typedef float16 lane;
typedef struct { lane r, g, b, a; } Pixels;

// The engine rewrites a kernel's signature to fill these in, with `bits` a constant.
typedef struct { global const uchar* data; int2 size; int bits; } Input;
typedef struct { global uchar* data; int2 size; int bits; } Output;
#define size_of(picture) ((picture).size)

#ifdef __clang__
#define KLENS_CONVERT(type, v) __builtin_convertvector(v, type)
#define KLENS_LOAD(type, p) ((global const struct __attribute__((packed)) { type##16 v; }*)(p))->v
#else
#define KLENS_CONVERT(type, v) convert_##type(v)
#define KLENS_LOAD(type, p) vload16(0, p)
#endif

KLENS_INLINE float lane_element(lane x, int i) { return ((const float*)&x)[i]; }
KLENS_INLINE lane lane_abs(lane x) { return as_float16(as_int16(x) & 0x7fffffff); }
KLENS_INLINE lane lane_round(lane x) { return rint(x); }
KLENS_INLINE lane lane_floor(lane x) { return floor(x); }

// Added to a small float, this leaves its nearest integer in the sum's low bits.
#define KLENS_ROUNDER 12582912.0f

KLENS_INLINE lane falloff(lane x) {
    x = x > -100.0f ? x : -100.0f;  // Keeps products clear of denormals, which are slow.
    const lane rounded = x + KLENS_ROUNDER;
    const lane f = x - (rounded - KLENS_ROUNDER);
    // Minimax polynomials for 2^f from -0.5 to 0.5, with relative errors of 1e-4 and 1e-7.
#if KLENS_DEPTH == 8
    const lane power = 1.0f + f * (0.693282954f + f * (0.242211178f + f * 0.0550089089f));
#else
    const lane power = 1.0f + f * (0.693146978f + f * (0.24022242f + f * (0.0555073375f + f * (0.00967151585f + f * 0.0013264736f))));
#endif
    return as_float16(as_uint16(power) + (as_uint16(rounded) << 23));
}

KLENS_INLINE long klens_padded_width(int2 size) { return (size.x + 3 * LANES - 1) & -LANES; }

KLENS_INLINE Pixels load_raw(Input src, int x, int y) {
    const long padded = klens_padded_width(src.size);
    x = LANES + (x < -LANES ? -LANES : x > src.size.x ? src.size.x : x);
    y = y < 0 ? 0 : y >= src.size.y ? src.size.y - 1 : y;
    Pixels p;
    if (src.bits == 8) {
        // Masked in place: from_raw() does the shifting.
        const uint16 v = KLENS_LOAD(uint, (global const uint*)src.data + y * padded + x);
        p.r = KLENS_CONVERT(float16, as_int16(v & 0xffu));
        p.g = KLENS_CONVERT(float16, as_int16(v & 0xff00u));
        p.b = KLENS_CONVERT(float16, as_int16(v & 0xff0000u));
        p.a = KLENS_CONVERT(float16, as_int16(v >> 24));
    } else if (src.bits == 16) {
        global const ushort* run = (global const ushort*)src.data + 4 * padded * y + x;
        p.r = KLENS_CONVERT(float16, KLENS_LOAD(ushort, run));
        p.g = KLENS_CONVERT(float16, KLENS_LOAD(ushort, run + padded));
        p.b = KLENS_CONVERT(float16, KLENS_LOAD(ushort, run + 2 * padded));
        p.a = KLENS_CONVERT(float16, KLENS_LOAD(ushort, run + 3 * padded));
    } else {
        global const float* run = (global const float*)src.data + 4 * padded * y + x;
        p.r = KLENS_LOAD(float, run);
        p.g = KLENS_LOAD(float, run + padded);
        p.b = KLENS_LOAD(float, run + 2 * padded);
        p.a = KLENS_LOAD(float, run + 3 * padded);
    }
    return p;
}

KLENS_INLINE Pixels from_raw(Input src, Pixels p) {
    if (src.bits == 8) {
        p.r *= 1.0f / 0xff, p.g *= 1.0f / 0xff00, p.b *= 1.0f / 0xff0000, p.a *= 1.0f / 0xff;
    } else if (src.bits == 16) {
        p.r *= 1.0f / 0xffff, p.g *= 1.0f / 0xffff, p.b *= 1.0f / 0xffff, p.a *= 1.0f / 0xffff;
    }
    return p;
}

// Clamps, scales and rounds to nearest. NaN becomes 0.
KLENS_INLINE uint16 klens_quantize(lane v, uint full_scale) {
    v = v > 0.0f ? v : 0.0f;
    v = v < 1.0f ? v : 1.0f;
    return as_uint16(v * (float)full_scale + KLENS_ROUNDER) & full_scale;
}

// Stores one lane of a run, and fills a margin if the lane holds an edge pixel.
#define KLENS_DEFINE_STORE(type)                                                        \
    KLENS_INLINE void klens_store_##type(global type* run, int x, int width, type##16 v) { \
        *(global type##16*)(run + LANES + x) = v;                                       \
        if (x == 0) *(global type##16*)run = (type##16)(v.s0);                          \
        if (x + LANES >= width) vstore16((type##16)(run[LANES + width - 1]), 0, run + LANES + width); \
    }
KLENS_DEFINE_STORE(uint)
KLENS_DEFINE_STORE(ushort)
KLENS_DEFINE_STORE(float)

KLENS_INLINE void store(Output dst, int x, int y, Pixels p) {
    const int width = dst.size.x;
    if (x >= width || y >= dst.size.y) return;
    const long padded = klens_padded_width(dst.size);
    if (dst.bits == 8) {
        const uint16 rgba = klens_quantize(p.r, 0xff) | klens_quantize(p.g, 0xff) << 8 |
                            klens_quantize(p.b, 0xff) << 16 | klens_quantize(p.a, 0xff) << 24;
        klens_store_uint((global uint*)dst.data + y * padded, x, width, rgba);
    } else if (dst.bits == 16) {
        global ushort* run = (global ushort*)dst.data + 4 * padded * y;
        klens_store_ushort(run, x, width, KLENS_CONVERT(ushort16, klens_quantize(p.r, 0xffff)));
        klens_store_ushort(run + padded, x, width, KLENS_CONVERT(ushort16, klens_quantize(p.g, 0xffff)));
        klens_store_ushort(run + 2 * padded, x, width, KLENS_CONVERT(ushort16, klens_quantize(p.b, 0xffff)));
        klens_store_ushort(run + 3 * padded, x, width, KLENS_CONVERT(ushort16, klens_quantize(p.a, 0xffff)));
    } else {
        global float* run = (global float*)dst.data + 4 * padded * y;
        klens_store_float(run, x, width, p.r);
        klens_store_float(run + padded, x, width, p.g);
        klens_store_float(run + 2 * padded, x, width, p.b);
        klens_store_float(run + 3 * padded, x, width, p.a);
    }
}
