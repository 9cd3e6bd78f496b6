// Arithmetic on colours that many filters need.
#pragma once
#include "klens.h"

KLENS_INLINE Pixels rgba(lane r, lane g, lane b, lane a) {
    const Pixels p = {r, g, b, a};
    return p;
}

KLENS_INLINE Pixels gray_of(lane level, lane alpha) { return rgba(level, level, level, alpha); }

// The work-item's lanes across, at `x`, as far as the picture goes. On a GPU, some may lie beyond it.
#define FOR_EACH_COLUMN(picture) \
    UNROLL_ON_GPU for (int k = 0, x = item_x(); k < KLENS_ITEM_X && (!KLENS_CPU || x < size_of(picture).x); ++k, x += LANES)

// By BT.601.
KLENS_INLINE lane luma(Pixels p) { return 0.299f * p.r + 0.587f * p.g + 0.114f * p.b; }

// These three leave alpha as the first argument has it.
KLENS_INLINE Pixels scaled(Pixels p, lane factor) { return rgba(p.r * factor, p.g * factor, p.b * factor, p.a); }
KLENS_INLINE Pixels plus(Pixels p, Pixels q, lane factor) {
    return rgba(p.r + factor * q.r, p.g + factor * q.g, p.b + factor * q.b, p.a);
}
KLENS_INLINE Pixels minus(Pixels p, Pixels q) { return rgba(p.r - q.r, p.g - q.g, p.b - q.b, p.a); }

KLENS_INLINE Pixels clamped(Pixels p) {
    return rgba(lane_clamp(p.r, 0.0f, 1.0f), lane_clamp(p.g, 0.0f, 1.0f), lane_clamp(p.b, 0.0f, 1.0f), p.a);
}

// `p` where it can be seen; elsewhere the colour of `fallback`. Alpha is p's.
KLENS_INLINE Pixels if_visible(Pixels p, Pixels fallback) {
    if (KLENS_OPAQUE) return rgba(p.r, p.g, p.b, 1.0f);
    const lane_int seen = p.a > 1e-30f;
    return rgba(seen ? p.r : fallback.r, seen ? p.g : fallback.g, seen ? p.b : fallback.b, p.a);
}

// In a float picture an alpha of -0 marks light that covers nothing, such as an EXR's glow. Its colour counts in full.
#define HAS_GLOW (KLENS_DEPTH == 32 && !KLENS_OPAQUE)

KLENS_INLINE Pixels premultiplied(Pixels p) {
    const lane weight = HAS_GLOW ? (as_lane_int(p.a) == INT_MIN ? 1.0f : p.a) : coverage(p);
    return scaled(rgba(p.r, p.g, p.b, coverage(p)), weight);
}

// `straight`, but where `sum` has light and no more alpha than `least`, that as a glow.
KLENS_INLINE Pixels or_glow(Pixels straight, Pixels sum, float least) {
    if (!HAS_GLOW) return straight;
    const lane_int glows = sum.a <= least && lane_abs(sum.r) + lane_abs(sum.g) + lane_abs(sum.b) > 0.0f;
    return rgba(glows ? sum.r : straight.r, glows ? sum.g : straight.g, glows ? sum.b : straight.b, glows ? (lane)(as_float(INT_MIN)) : straight.a);
}

KLENS_INLINE Pixels unpremultiplied(Pixels p, Pixels fallback) {
    return or_glow(if_visible(scaled(p, 1.0f / coverage(p)), fallback), p, 1e-30f);
}

// How a neighbour differs from the centre, as far as it can be seen.
KLENS_INLINE Pixels visible_difference(Pixels neighbour, Pixels centre) {
    return scaled(minus(neighbour, centre), coverage(neighbour));
}
