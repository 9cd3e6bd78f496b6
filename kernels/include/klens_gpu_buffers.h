// The GPU form's pictures on a device that has no images: buffers of whole pixels, with no padding.
// The engine rewrites a kernel's signature to fill these in, with `channels` and `bits` constants.
typedef struct { global const uchar* data; int channels; int2 size; int bits; } Input;
typedef struct { global uchar* data; int channels; int2 size; int bits; } Output;
#define size_of(picture) ((picture).size)

#define KLENS_READ_AS(type, white)                                                                \
    (src.channels == 4   ? convert_float4(((global const type##4*)src.data)[at])                  \
     : src.channels == 2 ? convert_float2(((global const type##2*)src.data)[at]).xxxy             \
                         : (float4)((float3)((float)((global const type*)src.data)[at]), white))

KLENS_INLINE float4 klens_read(Input src, int x, int y) {
    const uint at = (uint)clamp(y, 0, src.size.y - 1) * src.size.x + clamp(x, 0, src.size.x - 1);
    if (src.bits == 8) return KLENS_READ_AS(uchar, 255.0f) * (1.0f / 255.0f);
    if (src.bits == 16) return KLENS_READ_AS(ushort, 65535.0f) * (1.0f / 65535.0f);
    return KLENS_READ_AS(float, 1.0f);
}

#define KLENS_WRITE_AS(type, pixel)                                        \
    {                                                                      \
        const type##4 stored = pixel;                                      \
        if (dst.channels == 4) ((global type##4*)dst.data)[at] = stored;   \
        if (dst.channels == 2) ((global type##2*)dst.data)[at] = stored.xw; \
        if (dst.channels == 1) ((global type*)dst.data)[at] = stored.x;    \
    }

// Clamps, scales and rounds to nearest, into the low bits. NaN becomes 0.
KLENS_INLINE uint4 klens_levels(float4 v, float white) { return as_uint4(fma(fmin(fmax(v, 0.0f), 1.0f), white, KLENS_ROUNDER)); }

KLENS_INLINE void klens_write(Output dst, int x, int y, float4 v) {
    const uint at = (uint)y * dst.size.x + x;
    if (dst.bits == 8) KLENS_WRITE_AS(uchar, convert_uchar4(klens_levels(v, 255.0f)))
    if (dst.bits == 16) KLENS_WRITE_AS(ushort, convert_ushort4(klens_levels(v, 65535.0f)))
    if (dst.bits == 32) KLENS_WRITE_AS(float, v)
}
