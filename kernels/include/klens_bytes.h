// A CPU works on the bytes of an opaque 8-bit picture four times as fast as on floats. Where HAS_BYTES is 1 and a picture
// holds_bytes(), its rows can be taken 64 bytes at a time, whatever channels those are.
#pragma once
#include "klens_colour.h"

// For instructions that clang does not always find by itself. The debugger's reader does not know them.
#if KLENS_CPU && defined(__clang__) && defined(__AVX2__) && !defined(KLENS_DEBUGGER)
#define HAS_AVX2
#endif

#if KLENS_CPU && KLENS_OPAQUE && KLENS_DEPTH == 8 && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__)) && \
    !defined(KLENS_PART) && !defined(KLENS_DEBUGGER)
#define HAS_BYTES 1
#define STEP (KLENS_GRAY ? 1 : 4)  // The bytes of a pixel,
#define SPAN (64 / STEP)           // and the pixels of a vector.

typedef uchar Bytes __attribute__((ext_vector_type(64)));
typedef ushort Words __attribute__((ext_vector_type(64)));
typedef Bytes __attribute__((aligned(1))) LooseBytes;
typedef Words __attribute__((aligned(2))) LooseWords;
#define widened(bytes) __builtin_convertvector(bytes, Words)
#define narrowed(words) __builtin_convertvector(words, Bytes)

// The high half of each product.
KLENS_INLINE Words times_fraction(Words words, ushort fraction) {
#ifdef HAS_AVX2
    union { Words all; short16 parts[4]; } v = {words};
#pragma unroll
    for (int i = 0; i < 4; ++i) v.parts[i] = __builtin_ia32_pmulhuw256(v.parts[i], (short16)(fraction));
    return v.all;
#else
    typedef uint Products __attribute__((ext_vector_type(64)));
    return __builtin_convertvector(__builtin_convertvector(words, Products) * (uint)fraction >> 16, Words);
#endif
}

#define holds_bytes(picture) ((picture).bits == 8 && (picture).channels == STEP)

// It may be read from LANES pixels before the first, and a vector may start as many after the last.
KLENS_INLINE global const uchar* byte_row(Input src, int y) { return klens_address(src, 0, y); }
KLENS_INLINE Bytes bytes_at(global const uchar* row, int x) { return *(global const LooseBytes*)(row + (long)x * STEP); }

// Where the work-item's block ends, inside the picture.
KLENS_INLINE int block_right(Input src) { return item_x() + KLENS_ITEM_X * LANES < src.size.x ? item_x() + KLENS_ITEM_X * LANES : src.size.x; }
KLENS_INLINE int block_bottom(Input src) { return item_y() + KLENS_ITEM_Y < src.size.y ? item_y() + KLENS_ITEM_Y : src.size.y; }

// Of words that are 256 times the levels.
KLENS_INLINE Pixels lane_of_words(Words words, int index) {
    const union { Words all; ushort16 lanes[4]; uint16 pairs[2]; } parts = {words};
    const float unit = 1.0f / 0xff00;
    if (KLENS_GRAY) return gray_of(KLENS_CONVERT(float16, parts.lanes[index]) * unit, 1.0f);
    const int16 red_green = as_int16((uint16)(parts.pairs[0].even, parts.pairs[1].even)), blue = as_int16((uint16)(parts.pairs[0].odd, parts.pairs[1].odd));
    return rgba(lane_from_int(red_green & 0xffff) * unit, lane_from_int(red_green >> 16 & 0xffff) * unit, lane_from_int(blue & 0xffff) * unit, 1.0f);
}

// For a picture that holds_bytes(). (x, y) must be inside.
KLENS_INLINE void put_bytes(Output dst, int x, int y, Bytes bytes) {
    global uchar* at = klens_row_start(dst, y) + (LANES + (long)x) * STEP;
    if (KLENS_GRAY && KLENS_UNLIKELY(x + SPAN > dst.size.x)) {
        const union { Bytes all; uchar16 lanes[4]; } parts = {bytes};
        for (int i = 0; x + i * LANES < dst.size.x; ++i) ((global uchar16*)at)[i] = parts.lanes[i];
    } else {
        *(global LooseBytes*)at = bytes;
    }
    klens_mend_margins(dst, x, SPAN, y, 1);
}

// These two take any output. The words are 256 times the levels.
KLENS_INLINE void store_words(Output dst, int x, int y, Words words) {
    if (holds_bytes(dst)) return put_bytes(dst, x, y, narrowed((words + (ushort)128) >> 8));
    for (int i = 0; i < SPAN / LANES; ++i) store(dst, x + i * LANES, y, lane_of_words(words, i));
}

KLENS_INLINE void store_bytes(Output dst, int x, int y, Bytes bytes) {
    if (holds_bytes(dst)) return put_bytes(dst, x, y, bytes);
    store_words(dst, x, y, widened(bytes) << 8);
}

// With every alpha set.
KLENS_INLINE Bytes opaque_bytes(Bytes bytes) { return KLENS_GRAY ? bytes : bytes | __builtin_astype((uint16)(0xff000000u), Bytes); }
#else
#define HAS_BYTES 0
#define holds_bytes(picture) false
#endif

// Before the MAP_PIXELS of a kernel that is one row high. Where `condition` holds, it stores `result`, an expression in the
// Bytes `b` at `x`, and ends the kernel.
#if HAS_BYTES && !defined(KLENS_FUSED)
#define MAPS_BYTES 1
#define TRY_MAP_BYTES(src, dst, condition, result)                                          \
    if (holds_bytes(src) && holds_bytes(dst) && item_y() < src.size.y && (condition)) {     \
        global const uchar* klens_first = byte_row(src, item_y());                          \
        for (int x = item_x(), end = block_right(src); x < end; x += SPAN) {                \
            const Bytes b = bytes_at(klens_first, x);                                       \
            put_bytes(dst, x, item_y(), result);                                            \
        }                                                                                   \
        return;                                                                             \
    }
#else
#define MAPS_BYTES 0
#define TRY_MAP_BYTES(src, dst, condition, result)
#endif
