#include "klens_colour.h"

enum { ACES, HABLE, REINHARD };

// Never negative, infinite or NaN.
KLENS_INLINE lane light_of(lane v) {
    if (KLENS_DEPTH == 32) return lane_clamp(v, 0.0f, 1e9f);
    return v > 0.04045f ? lane_pow((v + 0.055f) * (1.0f / 1.055f), 2.4f) : v * (1.0f / 12.92f);
}

KLENS_INLINE lane srgb_of(lane light) {
    return light > 0.0031308f ? 1.055f * lane_pow(light, 1.0f / 2.4f) - 0.055f : 12.92f * light;
}

// Hable's curve, arranged so that it does not cancel near black.
KLENS_INLINE lane hable(lane x) { return x * (0.14f * x + 0.05f / 3.0f) / (x * (0.15f * x + 0.5f) + 0.06f); }

KLENS_INLINE lane compressed(lane x, int curve) {
    x = lane_min(x, 1e9f);
    if (curve == REINHARD) return x / (1.0f + x);
    if (curve == HABLE) return lane_min(hable(2.0f * x) * (1.0f / lane_element(hable(11.2f), 0)), 1.0f);
    x *= 0.6f;
    return lane_min(x * (2.51f * x + 0.03f) / (x * (2.43f * x + 0.59f) + 0.14f), 1.0f);
}

KLENS_INLINE lane mapped(lane v, float gain, int curve, int linear) {
    const lane light = compressed(light_of(v) * gain, curve);
    return linear && KLENS_DEPTH == 32 ? light : srgb_of(light);
}

/// Fits the range of an HDR picture to a screen.
///
/// Float pictures are taken as linear light and become 16-bit sRGB, ready to be saved as PNG or JPEG. Integer
/// ones are taken as sRGB. The curves work on each channel: Narkowicz's fit of the ACES curve, Hable's filmic
/// curve, and Reinhard's x / (1 + x). Automatic exposure brings the geometric mean of luminance to 0.18, leaving
/// out black and transparent pixels.
//: @category(Tone) @example(exposure=0.5) @reach(automatic ? -1 : 0) @keeps_opaque
//: @pass @when(automatic) @size(meters, 512) @group(meters, 1)
kernel void tonemap_meter(Input src,
                          int automatic,         //: true  Set the exposure from the picture's brightness
                          int meters,            //: = cpu ? 1 : 256
                          global float2* parts)  //: [meters * 512]
{
    if (get_global_id(0) >= meters || get_global_id(1) >= 512) return;
    const int2 size = size_of(src);
    float2 part = 0.0f;  // The weighted sum of logarithms, and the weight.
    for (int y = get_global_id(1); y < size.y; y += 512) {
        lane sum = 0.0f, weight = 0.0f;
#pragma unroll 2
        for (int x = get_global_id(0) * LANES; x < size.x; x += meters * LANES) {
            const Pixels p = load(src, x, y);
            const lane luminance = 0.2126f * light_of(p.r) + 0.7152f * light_of(p.g) + 0.0722f * light_of(p.b);
            const lane w = lane_columns(x) < size.x && luminance > 1e-9f ? lane_clamp(coverage(p), 0.0f, 1.0f) : 0.0f;
            sum += w * lane_log2(lane_max(luminance, 1e-9f)), weight += w;
        }
        for (int i = 0; i < LANES; ++i) part += (float2)(lane_element(sum, i), lane_element(weight, i));
    }
    parts[get_global_id(1) * meters + get_global_id(0)] = part;
}

//: @pass @when(automatic) @size(512, 1) @group(32, 1)
kernel void tonemap_fold(global const float2* parts, int meters,
                         global float2* folded)  //: [512]
{
    if (get_global_id(0) >= 512 || get_global_id(1) != 0) return;
    float2 sum = 0.0f;
    for (int i = 0; i < meters; ++i) sum += parts[i * 512 + get_global_id(0)];
    folded[get_global_id(0)] = sum;
}

//: @pass @when(automatic) @size(1, 1)
kernel void tonemap_gain(global const float2* folded,
                         global float* metered)  //: [1]
{
    float2 sum = 0.0f;
    for (int i = 0; i < 512; ++i) sum += folded[i];
    *metered = sum.y > 0.0f ? 0.18f * exp2(-sum.x / sum.y) : 1.0f;
}

//: @pass @depth(depth == 32 && linear == 0 ? 16 : depth) @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void tonemap(Input src, Output dst, int automatic, global const float* metered,
                    float exposure,  //: 0 [-10, 10]  In stops, on top of the automatic exposure
                    int curve,       //: aces {aces, hable, reinhard}  From the most contrast to the least
                    int linear,      //: false  Leave a float picture in linear light, as floats
                    float factor)    //: = 2^exposure
{
    const float gain = automatic ? factor * *metered : factor;
    MAP_PIXELS(src, dst, rgba(mapped(p.r, gain, curve, linear), mapped(p.g, gain, curve, linear), mapped(p.b, gain, curve, linear), p.a));
}
