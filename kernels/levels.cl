#include "klens_bytes.h"

typedef struct { float black, scale, power, out_black, out_white; } Curve;

KLENS_INLINE lane mapped(lane value, Curve curve) {
    // A value within rounding error of `black` is black: a steep curve would lift that error into view.
    const lane above = lane_abs(value - curve.black) > 2e-7f * curve.black ? value - curve.black : 0.0f;
    const lane share = lane_clamp(above * curve.scale, 0.0f, 1.0f);
    return lane_mix(curve.out_black, curve.out_white, curve.power == 1.0f ? share : lane_pow(share, curve.power));
}

#if MAPS_BYTES
// The same where the power is 1, with all channels alike.
KLENS_INLINE Bytes mapped_bytes(Bytes bytes, Curve curve) {
    typedef float Floats __attribute__((ext_vector_type(64)));
    typedef int Ints __attribute__((ext_vector_type(64)));
    const float slope = curve.scale * (curve.out_white - curve.out_black), offset = 255.0f * (curve.out_black - curve.black * slope) + 0.5f;
    const Floats least = 255.0f * min(curve.out_black, curve.out_white) + 0.5f, most = 255.0f * max(curve.out_black, curve.out_white) + 0.5f;
    Floats levels = __builtin_convertvector(bytes, Floats) * slope + offset;
    levels = levels > least ? levels : least;
    return opaque_bytes(__builtin_convertvector(__builtin_convertvector(levels < most ? levels : most, Ints), Bytes));
}
#endif

/// Stretches a range of values, and bends the middle of it.
///
/// Values beyond black and white are clipped. Either pair may be swapped to invert.
//: @category(Tone) @example(black=0.15, white=0.85, gamma=1.3) @reach(0) @keeps_opaque @keeps_gray @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void levels(Input src, Output dst,
                   float black,      //: 0 [0, 1]  The value that becomes out_black
                   float white,      //: 1 [0, 1]  The value that becomes out_white
                   float gamma,      //: 1 [0.1, 10] @log  Above 1 brightens the middle tones
                   float out_black,  //: 0 [0, 1]  The result's darkest value
                   float out_white,  //: 1 [0, 1]  The result's brightest value
                   float scale)      //: = white == black ? 1e30 : 1 / (white - black)
{
    const Curve curve = {black, scale, 1.0f / gamma, out_black, out_white};
    TRY_MAP_BYTES(src, dst, gamma == 1.0f && fabs(scale) < 100.0f, mapped_bytes(b, curve))
    MAP_PIXELS(src, dst, rgba(mapped(p.r, curve), mapped(p.g, curve), mapped(p.b, curve), p.a));
}
