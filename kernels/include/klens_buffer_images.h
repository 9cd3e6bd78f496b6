// Goes in front of a file whose image2d_t arguments are buffers of RGBA pixels, with no padding. PoCL's own image
// functions are calls that ask for the format at every pixel; these fold away. engine/plan/buffer_images.cpp says when.
#define KLENS_IMAGE_FUNCTION static inline __attribute__((always_inline, overloadable))

// The address, the width, the height and the bits a channel. The file's other kernels could not take a struct with a pointer.
typedef long4 klens_image;
KLENS_IMAGE_FUNCTION klens_image klens_image_of(global const uchar* data, int2 size, int bits) {
    return (long4)((long)(size_t)data, size.x, size.y, bits);
}
#define KLENS_TEXELS(type, image) ((global type*)(size_t)(image).x)

// (x, y) must be inside.
KLENS_IMAGE_FUNCTION float4 klens_texel(klens_image image, int x, int y) {
    const long at = y * image.y + (uint)x;
    if (image.w == 8) return __builtin_convertvector(KLENS_TEXELS(uchar4, image)[at], float4) * (1.0f / 255.0f);
    if (image.w == 16) return __builtin_convertvector(KLENS_TEXELS(ushort4, image)[at], float4) * (1.0f / 65535.0f);
    return KLENS_TEXELS(float4, image)[at];
}

KLENS_IMAGE_FUNCTION bool klens_holds(klens_image image, int x, int y) { return ((uint)x < (uint)image.y) & ((uint)y < (uint)image.z); }
KLENS_IMAGE_FUNCTION int klens_to_edge(int i, int length) {
    __asm__("" : "+r"(i));  // Otherwise LLVM works out places in vectors and takes those apart again, at twice the time.
    return __builtin_expect((uint)i < (uint)length, 1) ? i : i < 0 ? 0 : length - 1;
}

// To PoCL a sampler is its constants' bits.
KLENS_IMAGE_FUNCTION uint klens_mode(sampler_t sampler) { return (uint)__builtin_astype(sampler, size_t); }
#define KLENS_ADDRESSING(mode) ((mode) & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT))

KLENS_IMAGE_FUNCTION float4 klens_read_image(klens_image image, int2 at) {
    return klens_holds(image, at.x, at.y) ? klens_texel(image, at.x, at.y) : 0.0f;
}

KLENS_IMAGE_FUNCTION float4 klens_sample(klens_image image, uint mode, int x, int y) {
    if (KLENS_ADDRESSING(mode) == CLK_ADDRESS_NONE || KLENS_ADDRESSING(mode) == CLK_ADDRESS_CLAMP) return klens_read_image(image, (int2)(x, y));
    return klens_texel(image, klens_to_edge(x, image.y), klens_to_edge(y, image.z));
}

KLENS_IMAGE_FUNCTION float4 klens_read_image(klens_image image, sampler_t sampler, int2 at) { return klens_sample(image, klens_mode(sampler), at.x, at.y); }

// A coordinate in pixels, as the specification's section on addressing modes has it.
KLENS_IMAGE_FUNCTION float klens_in_pixels(float place, int length, uint mode) {
    if ((mode & CLK_NORMALIZED_COORDS_TRUE) == 0) return place;
    if (KLENS_ADDRESSING(mode) == CLK_ADDRESS_REPEAT) place -= __builtin_floorf(place);
    if (KLENS_ADDRESSING(mode) == CLK_ADDRESS_MIRRORED_REPEAT) place = __builtin_fabsf(place - 2.0f * __builtin_rintf(0.5f * place));
    return place * length;
}

// NaN and huge values land outside.
KLENS_IMAGE_FUNCTION int klens_floor(float place) { return (int)__builtin_floorf(place > -2.0f ? (place < 0x1p30f ? place : 0x1p30f) : -2.0f); }

KLENS_IMAGE_FUNCTION int klens_wrapped(int i, int length, uint mode) {
    if (KLENS_ADDRESSING(mode) != CLK_ADDRESS_REPEAT) return i;
    return i < 0 ? i + length : i >= length ? i - length : i;
}

KLENS_IMAGE_FUNCTION float4 klens_read_image(klens_image image, sampler_t sampler, float2 at) {
    const uint mode = klens_mode(sampler);
    const float shift = mode & CLK_FILTER_LINEAR ? 0.5f : 0.0f;
    const float u = klens_in_pixels(at.x, image.y, mode), v = klens_in_pixels(at.y, image.z, mode);
    const int column = klens_floor(u - shift), row = klens_floor(v - shift);
    const int left = klens_wrapped(column, image.y, mode), top = klens_wrapped(row, image.z, mode);
    if ((mode & CLK_FILTER_LINEAR) == 0) return klens_sample(image, mode, left, top);
    const int right = klens_wrapped(column + 1, image.y, mode), bottom = klens_wrapped(row + 1, image.z, mode);
    const float a = (u - shift) - __builtin_floorf(u - shift), b = (v - shift) - __builtin_floorf(v - shift);
    return (1 - a) * (1 - b) * klens_sample(image, mode, left, top) + a * (1 - b) * klens_sample(image, mode, right, top) +
           (1 - a) * b * klens_sample(image, mode, left, bottom) + a * b * klens_sample(image, mode, right, bottom);
}

// Clamps, scales and rounds to nearest, with ties to even. NaN becomes 0.
KLENS_IMAGE_FUNCTION uint4 klens_level(float4 pixel, float whole) {
#pragma OPENCL FP_CONTRACT OFF
    pixel = pixel > 0.0f ? pixel : 0.0f;
    return as_uint4((pixel < 1.0f ? pixel : 1.0f) * whole + 0x1p23f);
}

KLENS_IMAGE_FUNCTION void klens_write_image(klens_image image, int2 at, float4 pixel) {
    if (!klens_holds(image, at.x, at.y)) return;
    const long i = at.y * image.y + (uint)at.x;
    if (image.w == 8) KLENS_TEXELS(uchar4, image)[i] = __builtin_convertvector(klens_level(pixel, 255.0f), uchar4);
    if (image.w == 16) KLENS_TEXELS(ushort4, image)[i] = __builtin_convertvector(klens_level(pixel, 65535.0f), ushort4);
    if (image.w == 32) KLENS_TEXELS(float4, image)[i] = pixel;
}

KLENS_IMAGE_FUNCTION int klens_image_width(klens_image image) { return image.y; }
KLENS_IMAGE_FUNCTION int klens_image_height(klens_image image) { return image.z; }
KLENS_IMAGE_FUNCTION int2 klens_image_size(klens_image image) { return (int2)((int)image.y, (int)image.z); }
KLENS_IMAGE_FUNCTION int klens_image_order(klens_image image) { return CLK_RGBA; }
KLENS_IMAGE_FUNCTION int klens_image_type(klens_image image) { return image.w == 8 ? CLK_UNORM_INT8 : image.w == 16 ? CLK_UNORM_INT16 : CLK_FLOAT; }

#undef read_imagef
#undef write_imagef
#undef get_image_width
#undef get_image_height
#undef get_image_dim
#undef get_image_channel_order
#undef get_image_channel_data_type
#define read_imagef klens_read_image
#define write_imagef klens_write_image
#define get_image_width klens_image_width
#define get_image_height klens_image_height
#define get_image_dim klens_image_size
#define get_image_channel_order klens_image_order
#define get_image_channel_data_type klens_image_type

#pragma clang diagnostic ignored "-Wkeyword-macro"
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"  // About a helper that takes a klens_image, on a processor without AVX.
#define image2d_t klens_image
#define read_only
#define write_only
#define read_write
#define __read_only
#define __write_only
#define __read_write
