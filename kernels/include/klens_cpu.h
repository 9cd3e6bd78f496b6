// The CPU form of klens.h: 16 pixels a lane, over a buffer laid out as engine/plan/layout.hpp says.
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

// The engine rewrites a kernel's signature to fill these in, with `channels` and `bits` constants.
typedef struct { global const uchar* data; int channels; int2 size; int bits; } Input;
typedef struct { global uchar* data; int channels; int2 size; int bits; } Output;
#define size_of(picture) ((picture).size)

#ifdef __clang__
#define KLENS_UNLIKELY(condition) __builtin_expect(condition, 0)
#define KLENS_CONVERT(type, v) __builtin_convertvector(v, type)
#define KLENS_LOAD(type, p) ((global const struct __attribute__((packed)) { type##16 v; }*)(p))->v
#define KLENS_STORE(type, p, x) (((global struct __attribute__((packed)) { type##16 v; }*)(p))->v = (x))
#else
#define KLENS_UNLIKELY(condition) (condition)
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

// Whether a row holds whole pixels, of four bytes. Otherwise it holds a run for each channel.
#define KLENS_IS_INTERLEAVED(picture) ((picture).bits == 8 && (picture).channels == 4)
#define KLENS_RUNS(picture) (KLENS_IS_INTERLEAVED(picture) ? 1 : (picture).channels)
#define KLENS_STEP(picture) (KLENS_IS_INTERLEAVED(picture) ? 4 : (picture).bits / 8)  // In bytes, from a pixel to the next.

// Masked in place: from_raw() does the shifting.
KLENS_INLINE Pixels raw_from_rgba8(uint16 v) {
    const Pixels p = {lane_from_int(as_int16(v & 0xffu)), lane_from_int(as_int16(v & 0xff00u)),
                      lane_from_int(as_int16(v & 0xff0000u)), lane_from_int(as_int16(v >> 24))};
    return p;
}

KLENS_INLINE float klens_white(int bits) { return bits == 8 ? 0xff : bits == 16 ? 0xffff : 1; }

// `run` holds what was read of each, up to the picture's count.
KLENS_INLINE Pixels klens_from_runs(Input src, const lane* run) {
    const Pixels p = {run[0], run[src.channels == 4 ? 1 : 0], run[src.channels == 4 ? 2 : 0],
                      src.channels == 1 ? (lane)(klens_white(src.bits)) : run[src.channels - 1]};
    return p;
}

// The first run's pixel (x, y).
KLENS_INLINE global const uchar* klens_address(Input src, int x, int y) {
    return src.data + (klens_row(src, y) * klens_padded_width(src.size) * KLENS_RUNS(src) + klens_column(src, x)) * KLENS_STEP(src);
}

// An 8-bit picture's bytes.
KLENS_INLINE uint16 load_rgba8(Input src, int x, int y) {
    global const uchar* at = klens_address(src, x, y);
    if (src.channels == 4) return KLENS_LOAD(uint, at);
    const uint16 alpha = src.channels == 1 ? (uint16)(0xff) : KLENS_CONVERT(uint16, KLENS_LOAD(uchar, at + klens_padded_width(src.size)));
    return KLENS_CONVERT(uint16, KLENS_LOAD(uchar, at)) * 0x010101u | alpha << 24;
}

KLENS_INLINE Pixels load_raw(Input src, int x, int y) {
    if (KLENS_IS_INTERLEAVED(src)) return raw_from_rgba8(load_rgba8(src, x, y));
    lane run[4];
#pragma unroll
    for (int c = 0; c < 4; ++c) {
        global const uchar* at = klens_address(src, x, y) + (c < src.channels ? c : 0) * klens_padded_width(src.size) * KLENS_STEP(src);
        run[c] = src.bits == 8    ? KLENS_CONVERT(float16, KLENS_LOAD(uchar, at))
                 : src.bits == 16 ? KLENS_CONVERT(float16, KLENS_LOAD(ushort, at))
                                  : KLENS_LOAD(float, at);
    }
    return klens_from_runs(src, run);
}

KLENS_INLINE Pixels from_raw(Input src, Pixels p) {
    const float unit = 1.0f / klens_white(src.bits);
    if (KLENS_IS_INTERLEAVED(src)) {
        p.r *= unit, p.g *= 1.0f / 0xff00, p.b *= 1.0f / 0xff0000, p.a *= unit;
    } else if (src.bits != 32) {
        p.r *= unit, p.g *= unit, p.b *= unit, p.a *= unit;
    }
    return p;
}

// `at` counts a run's entries from `first`.
#define KLENS_GATHER_PIXELS(src, first, at)                                                                            \
    if (KLENS_IS_INTERLEAVED(src)) return from_raw(src, raw_from_rgba8(KLENS_GATHER(uint, (global const uint*)(first), at))); \
    lane run[4];                                                                                                       \
    _Pragma("unroll") for (int c = 0; c < 4; ++c) {                                                                    \
        global const uchar* own = first + (c < src.channels ? c : 0) * klens_padded_width(src.size) * KLENS_STEP(src); \
        run[c] = src.bits == 8    ? KLENS_CONVERT(float16, KLENS_GATHER(uchar, own, at))                               \
                 : src.bits == 16 ? KLENS_CONVERT(float16, KLENS_GATHER(ushort, (global const ushort*)own, at))        \
                                  : KLENS_GATHER(float, (global const float*)own, at);                                 \
    }                                                                                                                  \
    return from_raw(src, klens_from_runs(src, run))

KLENS_INLINE Pixels load_at(Input src, lane_int x, int y) {
    x = x < 0 ? 0 : x >= src.size.x ? src.size.x - 1 : x;
    KLENS_GATHER_PIXELS(src, klens_address(src, 0, y), x);
}

KLENS_INLINE Pixels load_each(Input src, lane_int x, lane_int y) {
    x = x < 0 ? 0 : x >= src.size.x ? src.size.x - 1 : x;
    y = y < 0 ? 0 : y >= src.size.y ? src.size.y - 1 : y;
    const lane_uint at = as_uint16(y) * (uint)(KLENS_RUNS(src) * klens_padded_width(src.size)) + as_uint16(x);
    KLENS_GATHER_PIXELS(src, klens_address(src, 0, 0), at);
}

// Clamps, scales and rounds to nearest. NaN becomes 0.
KLENS_INLINE uint16 klens_quantize(lane v, uint full_scale) {
    return as_uint16(lane_min(lane_max(v, 0.0f), 1.0f) * (float)full_scale + KLENS_ROUNDER) & full_scale;
}

// Repeats a row's first or last pixel into its margin. It is rare, and kept apart so that builds stay quick.
static inline __attribute__((noinline)) void klens_fill_margin(global uchar* run, int runs, long padded, int bytes, int from, int to) {
    for (int i = 0; i < runs; ++i, run += padded * bytes) {
        if (bytes == 1) KLENS_STORE(uchar, run + to, (uchar16)(run[from]));
        if (bytes == 2) KLENS_STORE(ushort, (global ushort*)run + to, (ushort16)(((global ushort*)run)[from]));
        if (bytes == 4) KLENS_STORE(uint, (global uint*)run + to, (uint16)(((global uint*)run)[from]));
    }
}

KLENS_INLINE global uchar* klens_row_start(Output dst, int y) { return dst.data + y * klens_padded_width(dst.size) * KLENS_RUNS(dst) * KLENS_STEP(dst); }

// After `count` pixels from (x, y) on have been written, in that many runs.
KLENS_INLINE void klens_mend_margins(Output dst, int x, int count, int y, int runs) {
    const long padded = klens_padded_width(dst.size);
    if (KLENS_UNLIKELY(x == 0)) klens_fill_margin(klens_row_start(dst, y), runs, padded, KLENS_STEP(dst), LANES, 0);
    if (KLENS_UNLIKELY(x + count >= dst.size.x)) klens_fill_margin(klens_row_start(dst, y), runs, padded, KLENS_STEP(dst), LANES + dst.size.x - 1, LANES + dst.size.x);
}

KLENS_INLINE bool klens_is_inside(Output dst, int x, int y) { return x < dst.size.x && y < dst.size.y; }

KLENS_INLINE void klens_store(Output dst, int x, int y, Pixels p, int runs) {
    if (!klens_is_inside(dst, x, y)) return;
    global uchar* at = klens_row_start(dst, y) + (LANES + x) * KLENS_STEP(dst);
    if (KLENS_IS_INTERLEAVED(dst)) {
        *(global uint16*)at = klens_quantize(p.r, 0xff) | klens_quantize(p.g, 0xff) << 8 | klens_quantize(p.b, 0xff) << 16 |
                              klens_quantize(p.a, 0xff) << 24;
    } else {
        const lane channel[4] = {p.r, dst.channels == 4 ? p.g : p.a, p.b, p.a};
#pragma unroll
        for (int c = 0; c < 4; ++c, at += klens_padded_width(dst.size) * KLENS_STEP(dst)) {
            if (c < runs && dst.bits == 8) *(global uchar16*)at = KLENS_CONVERT(uchar16, klens_quantize(channel[c], 0xff));
            if (c < runs && dst.bits == 16) *(global ushort16*)at = KLENS_CONVERT(ushort16, klens_quantize(channel[c], 0xffff));
            if (c < runs && dst.bits == 32) *(global float16*)at = channel[c];
        }
    }
    klens_mend_margins(dst, x, LANES, y, runs);
}

KLENS_INLINE void store(Output dst, int x, int y, Pixels p) { klens_store(dst, x, y, p, KLENS_RUNS(dst)); }
KLENS_INLINE void klens_store_inside(Output dst, int x, int y, Pixels p) { store(dst, x, y, p); }
KLENS_INLINE int klens_map_y(int row) { return item_y() + row; }
#define klens_map_limit size_of

KLENS_INLINE void store_gray(Output dst, int x, int y, lane v) {
    const Pixels p = {v, v, v, 1.0f};
#ifdef KLENS_WHOLE_PIXELS
    store(dst, x, y, p);
#else
    klens_store(dst, x, y, p, 1);
#endif
}
