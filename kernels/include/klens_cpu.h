// The CPU form of klens.h: 16 pixels a lane, over a buffer laid out as engine/pipeline/surface.hpp says.
// It sticks to operators where it can, because a CPU driver's built-in functions may be slow on vectors.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-pragmas"
#pragma clang diagnostic ignored "-Wpsabi"  // About passing wide vectors to functions that are all inlined.
#pragma clang fp contract(fast)             // Lets load()'s scaling merge with the caller's arithmetic.
#endif

typedef float16 lane;
typedef int16 lane_int;
typedef uint16 lane_uint;
#define as_lane_int as_int16
#define as_lane_uint as_uint16
typedef struct { lane r, g, b, a; } Pixels;

// The engine rewrites a kernel's signature to fill these in, with `bits` a constant.
typedef struct { global const uchar* data; int2 size; int bits; } Input;
typedef struct { global uchar* data; int2 size; int bits; } Output;
#define size_of(picture) ((picture).size)

#ifdef __clang__
#define KLENS_CONVERT(type, v) __builtin_convertvector(v, type)
#define KLENS_LOAD(type, p) ((global const struct __attribute__((packed)) { type##16 v; }*)(p))->v
#define KLENS_STORE(type, p, x) (((global struct __attribute__((packed)) { type##16 v; }*)(p))->v = (x))
#else
#define KLENS_CONVERT(type, v) convert_##type(v)
#define KLENS_LOAD(type, p) vload16(0, p)
#define KLENS_STORE(type, p, x) vstore16(x, 0, p)
#endif

// Where clang makes the processor's code directly, its own means beat OpenCL's functions.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
typedef float16 __attribute__((aligned(4))) klens_loose_lane;
#define KLENS_DEFINE_ACCESS(space)                                                                                                \
    KLENS_INLINE __attribute__((overloadable)) lane lane_read(space const float* p) { return *(space const klens_loose_lane*)p; } \
    KLENS_INLINE __attribute__((overloadable)) void lane_write(space float* p, lane x) { *(space klens_loose_lane*)p = x; }
KLENS_DEFINE_ACCESS(private)
KLENS_DEFINE_ACCESS(local)
KLENS_DEFINE_ACCESS(global)
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
KLENS_DEFINE_ACCESS(generic)
#endif
#define KLENS_PREFETCH(p) __builtin_prefetch((const void*)(size_t)(p))
#else
#define lane_read(p) vload16(0, p)
#define lane_write(p, x) vstore16(x, 0, p)
#define KLENS_PREFETCH(p) prefetch(p, 1)
#endif

#define KLENS_GATHER(type, p, i)                                                                     \
    (type##16)((p)[i.s0], (p)[i.s1], (p)[i.s2], (p)[i.s3], (p)[i.s4], (p)[i.s5], (p)[i.s6], (p)[i.s7], \
               (p)[i.s8], (p)[i.s9], (p)[i.sa], (p)[i.sb], (p)[i.sc], (p)[i.sd], (p)[i.se], (p)[i.sf])

KLENS_INLINE lane lane_gather(global const float* values, lane_int index) { return KLENS_GATHER(float, values, index); }
KLENS_INLINE lane_int lane_to_int(lane x) { return KLENS_CONVERT(int16, x); }
KLENS_INLINE lane lane_from_int(lane_int i) { return KLENS_CONVERT(float16, i); }
KLENS_INLINE lane_int lane_columns(int x) { return x + (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15); }
KLENS_INLINE float lane_element(lane x, int i) { return ((const float*)&x)[i]; }
KLENS_INLINE bool lane_any(lane_int condition) {
    const ulong2 bytes = as_ulong2(KLENS_CONVERT(char16, condition));
    return (bytes.x | bytes.y) != 0;
}
KLENS_INLINE lane lane_abs(lane x) { return as_float16(as_int16(x) & 0x7fffffff); }
KLENS_INLINE lane lane_round(lane x) { return rint(x); }
KLENS_INLINE lane lane_floor(lane x) { return floor(x); }
KLENS_INLINE lane lane_min(lane a, lane b) { return a < b ? a : b; }
KLENS_INLINE lane lane_max(lane a, lane b) { return a > b ? a : b; }
KLENS_INLINE lane lane_sqrt(lane x) { return sqrt(x); }

KLENS_INLINE lane lane_exp2(lane x) {
    x = lane_min(lane_max(x, -100.0f), 127.0f);  // Keeps products clear of denormals, which are slow.
    const lane rounded = x + KLENS_ROUNDER;
    const lane f = x - (rounded - KLENS_ROUNDER);
    // A minimax polynomial for 2^f from -0.5 to 0.5, with a relative error of 1e-7.
    const lane power = 1.0f + f * (0.693146978f + f * (0.24022242f + f * (0.0555073375f + f * (0.00967151585f + f * 0.0013264736f))));
    return as_float16(as_uint16(power) + (as_uint16(rounded) << 23));
}

// 2^x with a relative error of 1e-4, from (x + 127) * 2^23. As an integer, that is a float with the right exponent, and
// with x's fraction for a mantissa. The polynomial bends this, and stays between 1 and 2.
KLENS_INLINE lane klens_rough_exp2(lane placed) {
    const int16 bits = lane_to_int(lane_max(placed, 27.0f * 0x1p23f));
    const lane m = as_float16((bits & 0x7fffff) | 0x3f800000);
    const lane bent = 0.455506371f + m * (0.470936092f + m * (-0.0034954176f + m * 0.0770539544f));
    return as_float16((bits & ~0x7fffff) | (as_int16(bent) & 0x7fffff));
}

#define KLENS_FALLOFF_UNIT (KLENS_DEPTH == 8 ? 0x1p23f : 1.0f)
#define KLENS_FALLOFF_ZERO (KLENS_DEPTH == 8 ? 127.0f * 0x1p23f : 0.0f)
KLENS_INLINE lane klens_falloff(lane placed) { return KLENS_DEPTH == 8 ? klens_rough_exp2(placed) : lane_exp2(placed); }

// The exponent, and the series of 2 atanh(s) / ln 2 for a mantissa between the roots of 1/2 and 2.
KLENS_INLINE lane lane_log2(lane x) {
    const int16 exponent = (as_int16(x) - as_int(M_SQRT1_2_F)) >> 23;
    const lane m = as_float16(as_int16(x) - (exponent << 23));
    const lane s = (m - 1.0f) / (m + 1.0f), q = s * s;
    return lane_from_int(exponent) + s * (2.88539008f + q * (0.961796694f + q * (0.577078016f + q * (0.412198583f + q * 0.320598898f))));
}

KLENS_INLINE long klens_padded_width(int2 size) { return (size.x + 3 * LANES - 1) & -LANES; }
KLENS_INLINE int klens_row(Input src, int y) { return y < 0 ? 0 : y >= src.size.y ? src.size.y - 1 : y; }
KLENS_INLINE int klens_column(Input src, int x) { return LANES + (x < -LANES ? -LANES : x > src.size.x ? src.size.x : x); }

// These two are for 8-bit pictures: their bytes, and those as load_raw() gives them.
KLENS_INLINE uint16 load_rgba8(Input src, int x, int y) {
    return KLENS_LOAD(uint, (global const uint*)src.data + klens_row(src, y) * klens_padded_width(src.size) + klens_column(src, x));
}

// Masked in place: from_raw() does the shifting.
KLENS_INLINE Pixels raw_from_rgba8(uint16 v) {
    const Pixels p = {lane_from_int(as_int16(v & 0xffu)), lane_from_int(as_int16(v & 0xff00u)),
                      lane_from_int(as_int16(v & 0xff0000u)), lane_from_int(as_int16(v >> 24))};
    return p;
}

KLENS_INLINE Pixels load_raw(Input src, int x, int y) {
    if (src.bits == 8) return raw_from_rgba8(load_rgba8(src, x, y));
    const long padded = klens_padded_width(src.size);
    x = klens_column(src, x), y = klens_row(src, y);
    Pixels p;
    if (src.bits == 16) {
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

KLENS_INLINE Pixels load_at(Input src, lane_int x, int y) {
    const long padded = klens_padded_width(src.size), row = klens_row(src, y) * padded;
    x = LANES + (x < 0 ? 0 : x >= src.size.x ? src.size.x - 1 : x);
    if (src.bits == 8) return from_raw(src, raw_from_rgba8(KLENS_GATHER(uint, (global const uint*)src.data + row, x)));
    lane channel[4];
#pragma unroll
    for (int c = 0; c < 4; ++c) {
        const long run = 4 * row + c * padded;
        channel[c] = src.bits == 16 ? KLENS_CONVERT(float16, KLENS_GATHER(ushort, (global const ushort*)src.data + run, x))
                                    : lane_gather((global const float*)src.data + run, x);
    }
    const Pixels p = {channel[0], channel[1], channel[2], channel[3]};
    return from_raw(src, p);
}

KLENS_INLINE Pixels load_each(Input src, lane_int x, lane_int y) {
    const int padded = klens_padded_width(src.size);
    x = LANES + (x < 0 ? 0 : x >= src.size.x ? src.size.x - 1 : x);
    y = y < 0 ? 0 : y >= src.size.y ? src.size.y - 1 : y;
    const lane_uint at = as_uint16(y) * (uint)((src.bits == 8 ? 1 : 4) * padded) + as_uint16(x);
    if (src.bits == 8) return from_raw(src, raw_from_rgba8(KLENS_GATHER(uint, (global const uint*)src.data, at)));
    lane channel[4];
#pragma unroll
    for (int c = 0; c < 4; ++c) {
        channel[c] = src.bits == 16 ? KLENS_CONVERT(float16, KLENS_GATHER(ushort, (global const ushort*)src.data + c * padded, at))
                                    : KLENS_GATHER(float, (global const float*)src.data + c * padded, at);
    }
    const Pixels p = {channel[0], channel[1], channel[2], channel[3]};
    return from_raw(src, p);
}

// Clamps, scales and rounds to nearest. NaN becomes 0.
KLENS_INLINE uint16 klens_quantize(lane v, uint full_scale) {
    return as_uint16(lane_min(lane_max(v, 0.0f), 1.0f) * (float)full_scale + KLENS_ROUNDER) & full_scale;
}

// Repeats a row's first or last pixel into its margin. It is rare, and kept apart so that builds stay quick.
static inline __attribute__((noinline)) void klens_fill_margin(global uchar* run, int runs, long padded, int bytes, int from, int to) {
    for (int i = 0; i < runs; ++i, run += padded * bytes) {
        if (bytes == 2) KLENS_STORE(ushort, (global ushort*)run + to, (ushort16)(((global ushort*)run)[from]));
        if (bytes == 4) KLENS_STORE(uint, (global uint*)run + to, (uint16)(((global uint*)run)[from]));
    }
}

KLENS_INLINE void klens_store(Output dst, int x, int y, Pixels p, int channels) {
    const int width = dst.size.x, runs = dst.bits == 8 ? 1 : channels, bytes = dst.bits == 16 ? 2 : 4;
    if (x >= width || y >= dst.size.y) return;
    const long padded = klens_padded_width(dst.size);
    global uchar* row = dst.data + y * padded * (dst.bits / 2);
    global uchar* at = row + (LANES + x) * bytes;
    if (dst.bits == 8) {
        *(global uint16*)at = klens_quantize(p.r, 0xff) | klens_quantize(p.g, 0xff) << 8 | klens_quantize(p.b, 0xff) << 16 |
                              klens_quantize(p.a, 0xff) << 24;
    } else {
        const lane channel[4] = {p.r, p.g, p.b, p.a};
#pragma unroll
        for (int c = 0; c < 4; ++c, at += padded * bytes) {
            if (c < channels && dst.bits == 16) *(global ushort16*)at = KLENS_CONVERT(ushort16, klens_quantize(channel[c], 0xffff));
            if (c < channels && dst.bits == 32) *(global float16*)at = channel[c];
        }
    }
    if (x == 0) klens_fill_margin(row, runs, padded, bytes, LANES, 0);
    if (x + LANES >= width) klens_fill_margin(row, runs, padded, bytes, LANES + width - 1, LANES + width);
}

KLENS_INLINE void store(Output dst, int x, int y, Pixels p) { klens_store(dst, x, y, p, 4); }
#define klens_store_inside store
KLENS_INLINE int klens_map_y(int row) { return item_y() + row; }
KLENS_INLINE int2 klens_map_limit(Output dst) { return dst.size; }

KLENS_INLINE void store_gray(Output dst, int x, int y, lane v) {
    const Pixels p = {v, v, v, 1.0f};
    #ifdef KLENS_WHOLE_PIXELS
    klens_store(dst, x, y, p, 4);
#else
    klens_store(dst, x, y, p, 1);
#endif
}
