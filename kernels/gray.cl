#include "klens_colour.h"

enum { BT601, BT709, FAST };

KLENS_INLINE lane weighted(Pixels p, int weights) {
    if (weights == BT601) return luma(p);
    if (weights == BT709) return 0.2126f * p.r + 0.7152f * p.g + 0.0722f * p.b;
    if (KLENS_DEPTH != 8) return (38.0f * p.r + 75.0f * p.g + 15.0f * p.b) * (1.0f / 128.0f);
    // Whole numbers this small are exact in a float, so this equals the integer formula.
    const lane sum = 38.0f * lane_round(255.0f * p.r) + 75.0f * lane_round(255.0f * p.g) +
                     15.0f * lane_round(255.0f * p.b);
    return lane_floor(sum * (1.0f / 128.0f)) * (1.0f / 255.0f);
}

/// Replaces each colour by its luma.
///
/// bt601 is 0.299 R + 0.587 G + 0.114 B, and bt709 is 0.2126 R + 0.7152 G + 0.0722 B.
//: @category(Tone) @reach(0) @keeps_opaque @item(1, cpu ? 1 : 4) @group(cpu ? 64 : 16, cpu ? 1 : 8)
kernel void gray(Input src, Output dst,
                 int weights)  //: bt601 {bt601, bt709, fast}  How much each channel counts. On 8-bit
                               //: pictures, fast is exactly (38R + 75G + 15B) >> 7
{
    MAP_PIXELS(src, dst, gray_of(weighted(p, weights), p.a));
}
