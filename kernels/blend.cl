#include "klens_bytes.h"

enum { NORMAL, MULTIPLY, SCREEN, OVERLAY, DARKEN, LIGHTEN, DIFFERENCE, ADD, SUBTRACT, HIGH_PASS, LINEAR_LIGHT };

// Light beyond white adds up, instead of turning the product against it.
KLENS_INLINE lane screen(lane a, lane b) { return a + b - lane_min(a, 1.0f) * lane_min(b, 1.0f); }

KLENS_INLINE lane mixed(lane below, lane above, int mode) {
    switch (mode) {
        case MULTIPLY: return below * above;
        case SCREEN: return screen(below, above);
        case OVERLAY: return below < 0.5f ? 2.0f * below * above : screen(above, 2.0f * below - 1.0f);
        case DARKEN: return lane_min(below, above);
        case LIGHTEN: return lane_max(below, above);
        case DIFFERENCE: return lane_abs(below - above);
        case ADD: return KLENS_DEPTH == 32 ? below + above : lane_min(below + above, 1.0f);
        case SUBTRACT: return lane_max(below - above, 0.0f);
        case HIGH_PASS: return 0.5f + 0.5f * (below - above);
        case LINEAR_LIGHT: return KLENS_DEPTH == 32 ? below + 2.0f * above - 1.0f : lane_clamp(below + 2.0f * above - 1.0f, 0.0f, 1.0f);
        default: return above;
    }
}

// The layer may have alpha although the picture is opaque, so none of this goes through coverage().
KLENS_INLINE Pixels add_share(Pixels sum, Pixels p, lane share) {
    sum.a += share * p.a;
    return plus(sum, p, share * p.a);
}

// The layer, stretched to `size`.
KLENS_INLINE Pixels layer_at(Input layer, int x, int y, int2 size) {
    const int2 own = size_of(layer);
    if (KLENS_SAME_SIZES || (own.x == size.x && own.y == size.y)) return load(layer, x, y);
    const lane column = lane_max((lane_from_int(lane_columns(x)) + 0.5f) * ((float)own.x / size.x) - 0.5f, 0.0f);
    const float row = max((y + 0.5f) * ((float)own.y / size.y) - 0.5f, 0.0f), down = row - (int)row;
    const lane_int left = lane_to_int(column);
    const lane across = column - lane_from_int(left);
    Pixels sum = gray_of(0.0f, 0.0f);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const lane share = (i % 2 == 0 ? 1.0f - across : across) * (i < 2 ? 1.0f - down : down);
        sum = add_share(sum, load_at(layer, left + i % 2, (int)row + i / 2), share);
    }
    return scaled(sum, 1.0f / lane_max(sum.a, 1e-30f));
}

KLENS_INLINE Pixels composed(Pixels below, Pixels above, int mode, float opacity) {
    const Pixels both = rgba(mixed(below.r, above.r, mode), mixed(below.g, above.g, mode), mixed(below.b, above.b, mode), 0.0f);
    const Pixels shown = KLENS_OPAQUE ? both : plus(above, minus(both, above), below.a);
    const lane cover = above.a * opacity, alpha = KLENS_OPAQUE ? (lane)(1.0f) : below.a + cover * (1.0f - below.a);
    const Pixels result = plus(below, minus(shown, below), cover / lane_max(alpha, 1e-30f));
    return rgba(result.r, result.g, result.b, alpha);
}

/// Lays a second picture over this one.
///
/// By default that is the original, which fades the stages before this one. A picture of another size is
/// stretched to fit, bilinearly. Alpha is composited as the W3C's source-over. high_pass leaves half the
/// difference around middle gray, and linear_light adds that back.
//: @category(Geometry and mixing) @example(with=sample:chart, mode=overlay) @keeps_opaque @keeps_gray
//: @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void blend(Input src, Output dst,
                  Input with,     //: @picture  The upper picture
                  int mode,       //: normal {normal, multiply, screen, overlay, darken, lighten, difference, add, subtract, high_pass, linear_light} @specialize
                                  //: How the two colours combine
                  float opacity)  //: 0.5 [0, 1]  Of the upper picture
{
#if MAPS_BYTES
    // This does for a row of the layer that turns out to be opaque.
    if (KLENS_SAME_SIZES && mode == NORMAL && holds_bytes(src) && holds_bytes(with) && holds_bytes(dst) && item_y() < src.size.y) {
        global const uchar *below = byte_row(src, item_y()), *above = byte_row(with, item_y());
        const ushort share = opacity * 0xffff + 0.5f;
        Bytes common = 0xff;
        for (int x = item_x(), end = block_right(src); x < end; x += SPAN) {
            const Words mean = times_fraction(widened(bytes_at(below, x)) << 8, 0xffff - share) + times_fraction(widened(bytes_at(above, x)) << 8, share);
            put_bytes(dst, x, item_y(), narrowed((mean + (ushort)130) >> 8));
            common &= bytes_at(above, x);
        }
        if (KLENS_GRAY || !lane_any(__builtin_astype(common, uint16) < 0xff000000u)) return;
    }
#endif
    MAP_PIXELS(src, dst, composed(p, layer_at(with, x, y, size_of(src)), mode, opacity));
}
