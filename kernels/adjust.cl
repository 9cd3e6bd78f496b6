#include "klens_colour.h"

KLENS_INLINE Pixels adjusted(Pixels p, float3 gain, float contrast, float saturation, float middle) {
    const Pixels lit = rgba(p.r * gain.x, p.g * gain.y, p.b * gain.z, p.a);
    const lane base = (1.0f - saturation) * contrast * luma(lit) + (1.0f - contrast) * middle;
    return plus(gray_of(base, p.a), lit, saturation * contrast);
}

/// Corrects exposure, white balance, contrast and saturation.
///
/// Exposure and white balance multiply light; integer pictures are taken to have a gamma of 2.2, and float
/// ones to be linear. White balance keeps the luma of gray. Contrast turns about middle gray: 0.5, or 0.18 in a
/// float picture.
//: @category(Tone) @example(exposure=0.3, contrast=1.2, saturation=1.3, temperature=-0.4) @reach(0) @keeps_opaque
//: @keeps_gray(temperature == 0 && tint == 0) @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void adjust(Input src, Output dst,
                   float exposure,     //: 0 [-5, 5]  In stops
                   float contrast,     //: 1 [0, 3]  A factor on the distance from middle gray
                   float saturation,   //: 1 [0, 3]  A factor on the distance from each pixel's luma
                   float temperature,  //: 0 [-2, 2]  Stops of red over blue; positive is warmer
                   float tint,         //: 0 [-1, 1]  Stops of magenta over green
                   float gamma,        //: = depth == 32 ? 1 : 2.2
                   float warm,         //: = 2^(temperature / 2 / gamma)
                   float green,        //: = 2^(-tint / gamma)
                   float gain)         //: = 2^(exposure / gamma) / (0.299 * warm + 0.587 * green + 0.114 / warm)
{
    const float3 gains = gain * (float3)(warm, green, 1.0f / warm);
    MAP_PIXELS(src, dst, adjusted(p, gains, contrast, saturation, KLENS_DEPTH == 32 ? 0.18f : 0.5f));
}
