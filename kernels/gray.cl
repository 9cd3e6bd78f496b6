#include "klens_bytes.h"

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
//: @category(Tone) @reach(0) @keeps_opaque @makes_gray @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void gray(Input src, Output dst,
                 int weights)  //: bt601 {bt601, bt709, fast}  How much each channel counts. On 8-bit
                               //: pictures, fast is exactly (38R + 75G + 15B) >> 7
{
#if MAPS_BYTES
    // The scales of the raw channels go into the weights, and nothing can need clamping.
    if (holds_bytes(src) && dst.bits == 8 && dst.channels == 1 && weights != FAST && item_y() < src.size.y) {
        const Pixels unit = from_raw(src, gray_of(255.0f, 0.0f));
        const lane red = weighted(rgba(unit.r, 0.0f, 0.0f, 0.0f), weights), green = weighted(rgba(0.0f, unit.g, 0.0f, 0.0f), weights),
                   blue = weighted(rgba(0.0f, 0.0f, unit.b, 0.0f), weights);
        global uchar* row = klens_row_start(dst, item_y()) + LANES;
        for (int x = item_x(), end = block_right(src); x < end; x += LANES) {
            const Pixels p = load_raw(src, x, item_y());
            *(global uchar16*)(row + x) = KLENS_CONVERT(uchar16, as_uint16(p.r * red + p.g * green + p.b * blue + KLENS_ROUNDER));
        }
        if (item_x() < src.size.x) klens_mend_margins(dst, item_x(), KLENS_ITEM_X * LANES, item_y(), 1);
        return;
    }
#endif
    MAP_PIXELS(src, dst, gray_of(weighted(p, weights), p.a));
}
