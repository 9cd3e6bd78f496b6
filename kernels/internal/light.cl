// Between a picture's values and linear light. engine/image/colour_tags.cpp has the same curves, and says more.
#include "klens_colour.h"

enum { SRGB, POWER, PQ, HLG };

#define PQ_M1 0.1593017578125f
#define PQ_M2 78.84375f
#define PQ_C1 0.8359375f
#define PQ_C2 18.8515625f
#define PQ_C3 18.6875f
#define PQ_PEAK (10000.0f / 203.0f)
#define HLG_PEAK (1000.0f / 203.0f)

KLENS_INLINE lane signed_pow(lane v, float power) { return lane_pow(lane_abs(v), power) * (v < 0.0f ? -1.0f : 1.0f); }

KLENS_INLINE lane decoded(lane v, int curve, float gamma) {
    if (curve == SRGB) return v > 0.04045f ? lane_pow((v + 0.055f) * (1.0f / 1.055f), 2.4f) : v * (1.0f / 12.92f);
    if (curve == POWER) return signed_pow(v, gamma);
    if (curve == HLG) {
        const lane high = (lane_exp2((v - 0.55991073f) * (M_LOG2E_F / 0.17883277f)) + 0.28466892f) * (1.0f / 12.0f);
        return HLG_PEAK * lane_pow(v > 0.5f ? high : v * v * (1.0f / 3.0f), 1.2f);
    }
    const lane root = lane_pow(lane_min(v, 1.5f), 1.0f / PQ_M2);
    return PQ_PEAK * lane_pow((root - PQ_C1) / (PQ_C2 - PQ_C3 * root), 1.0f / PQ_M1);
}

KLENS_INLINE lane encoded(lane light, int curve, float gamma) {
    if (curve == SRGB) return light > 0.0031308f ? 1.055f * lane_pow(light, 1.0f / 2.4f) - 0.055f : 12.92f * light;
    if (curve == POWER) return signed_pow(light, 1.0f / gamma);
    if (curve == HLG) {
        const lane scene = lane_pow(light * (1.0f / HLG_PEAK), 1.0f / 1.2f);
        const lane high = 0.17883277f * M_LN2_F * lane_log2(lane_max(12.0f * scene - 0.28466892f, 0.5f)) + 0.55991073f;
        return scene > 1.0f / 12.0f ? high : lane_sqrt(3.0f * scene);
    }
    const lane power = lane_pow(light * (1.0f / PQ_PEAK), PQ_M1);
    return lane_pow((PQ_C1 + PQ_C2 * power) / (1.0f + PQ_C3 * power), PQ_M2);
}

//: @keeps_opaque @keeps_gray @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void to_linear(Input src, Output dst,
                      int curve,    //: 0 @constant
                      float gamma)  //: 1
{
    MAP_PIXELS(src, dst, rgba(decoded(p.r, curve, gamma), decoded(p.g, curve, gamma), decoded(p.b, curve, gamma), p.a));
}

//: @keeps_opaque @keeps_gray @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void from_linear(Input src, Output dst,
                        int curve,    //: 0 @constant
                        float gamma)  //: 1
{
    MAP_PIXELS(src, dst, rgba(encoded(p.r, curve, gamma), encoded(p.g, curve, gamma), encoded(p.b, curve, gamma), p.a));
}
