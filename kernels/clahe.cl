#include "klens_histogram.h"

/// Brings out local contrast, by equalising the histogram of each part of the picture.
///
/// Contrast-limited adaptive histogram equalisation of luma. Each tile gets a curve, and a pixel blends those
/// of the four nearest. The change in luma is added to R, G and B. Curves are interpolated between their 256
/// levels, so deep pictures keep their precision. A deep picture that spans less than a quarter of 0 to 1, as 12 bits
/// stored in 16 do, is stretched to all of it first. Floats beyond 0 to 1 are equalised within their own range. Alpha is kept.
//: @category(Tone) @example(limit=3) @keeps_opaque @keeps_gray
//: @pass @when(depth > 8) @size(cpu ? 1 : 256, 64) @group(cpu ? 1 : 64, 1)
kernel void clahe_range(Input src,
                        global uint* range)  //: [2] @zeroed
{
    gather_range(src, true, range);
}

//: @pass @size(cpu ? 1 : 128, across * down * strips) @group(cpu ? 1 : 128, 1)
kernel void clahe_count(Input src, global const uint* range,
                        int tiles,            //: 8 [1, 32]  The number of tiles along each side
                        int across,           //: = min(tiles, width)
                        int down,             //: = min(tiles, height)
                        int strips,           //: = ceil((cpu ? 64 : 1024) / (across * down))
                        global uint* counts)  //: [across * down, 256] @zeroed
{
    local uint bins[BINS];
    const int2 size = size_of(src);
    const int tile = get_global_id(1) / strips, column = tile % across, strip = tile / across * strips + get_global_id(1) % strips;
    const int2 first = (int2)(part_start(column, across, size.x), part_start(strip, down * strips, size.y));
    const int2 end = (int2)(part_start(column + 1, across, size.x), part_start(strip + 1, down * strips, size.y));
    count_levels(src, first, end, unusual_range_in(range), bins, counts + tile * LEVELS);
}

// A cell lies between the centres of four tiles, and has their four curves side by side, so that a pixel reads one place.
// A row of work-items makes one of those curves.
//: @pass @size(cpu ? 1 : 64, 4 * (across + 1) * (down + 1)) @group(cpu ? 1 : 64, 1)
kernel void clahe_curves(global const uint* counts, int across, int down,
                         float limit,           //: 2 [1, 40] @log  How far contrast may rise: levels are clipped at this many times their mean count
                         global float* curves)  //: [(across + 1) * (down + 1), 257, 4]
{
    const int cell = get_global_id(1) / 4, corner = get_global_id(1) % 4;
    const int tile = clamp(cell / (across + 1) + corner / 2 - 1, 0, down - 1) * across + clamp(cell % (across + 1) + corner % 2 - 1, 0, across - 1);
    const uint share = LEVELS / get_global_size(0), first = get_global_id(0) * share;
    global const uint4* fours = (global const uint4*)(counts + tile * LEVELS);
    uint4 areas = 0, kept = 0, earlier = 0;
#pragma unroll 16
    for (int i = 0; i < LEVELS / 4; ++i) areas += fours[i];
    const uint area = areas.x + areas.y + areas.z + areas.w, most = max((uint)(limit * area / LEVELS), 1u);
#pragma unroll 16
    for (uint i = 0; i < LEVELS / 4; ++i) {
        kept += min(fours[i], (uint4)(most));  // Oclgrind gets it wrong with a scalar.
        if (4 * i + 4 == first) earlier = kept;
    }
    // What is clipped goes to all levels alike, and its remainder to evenly spaced ones.
    const uint excess = area - (kept.x + kept.y + kept.z + kept.w), remainder = excess % LEVELS, spacing = LEVELS / max(remainder, 1u);
    uint below = earlier.x + earlier.y + earlier.z + earlier.w + first * (excess / LEVELS);
    global float* curve = curves + cell * 4 * (LEVELS + 1) + corner;
    for (uint i = first; i < first + share; ++i) {
        below += min(((global const uint*)fours)[i], most) + excess / LEVELS;
        curve[4 * i] = area == 0 ? i / 255.0f : (float)(below + min(i / spacing + 1, remainder)) / area;
        if (i == LEVELS - 1) curve[4 * LEVELS] = curve[4 * i];
    }
}

// The four curves at that level, as a Pixels.
KLENS_INLINE Pixels corners_at(global const float4* curves, lane_int entry) {
#if KLENS_CPU
#define FOUR(a, b, c, d) (lane)(curves[entry.a], curves[entry.b], curves[entry.c], curves[entry.d])
#define CURVE(part) (lane)(v[0].part, v[1].part, v[2].part, v[3].part)
    const lane v[4] = {FOUR(s0, s1, s2, s3), FOUR(s4, s5, s6, s7), FOUR(s8, s9, sa, sb), FOUR(sc, sd, se, sf)};
    return rgba(CURVE(s048c), CURVE(s159d), CURVE(s26ae), CURVE(s37bf));
#else
    const float4 v = curves[entry];
    return rgba(v.x, v.y, v.z, v.w);
#endif
}

// A gray of 8 bits is one of the levels, and needs no interpolation.
#if KLENS_GRAY && KLENS_BITS_src == 8
#define IS_LEVEL 1
#else
#define IS_LEVEL 0
#endif

// `density` is the tiles for each pixel.
KLENS_INLINE Pixels equalised(Pixels p, int x, int y, float2 density, int across, float2 range, global const float4* curves) {
    const lane column = lane_from_int(lane_columns(x)) * density.x + 0.5f;
    const float row = y * density.y + 0.5f;
    const lane_int left = lane_to_int(lane_min(column, across));
    const lane before = IS_LEVEL ? p.r : share_of(luma(p), range), level = 255.0f * before, share = column - lane_from_int(left);
    const lane_int below = lane_to_int(IS_LEVEL ? level + 0.5f : level), entry = ((int)row * (across + 1) + left) * (LEVELS + 1) + below;
    Pixels c = corners_at(curves, entry);
    if (!IS_LEVEL) {
        const Pixels next = corners_at(curves + 1, entry);
        const lane part = level - lane_from_int(below);
        c = rgba(lane_mix(c.r, next.r, part), lane_mix(c.g, next.g, part), lane_mix(c.b, next.b, part), lane_mix(c.a, next.a, part));
    }
    const lane after = lane_mix(lane_mix(c.r, c.g, share), lane_mix(c.b, c.a, share), row - (int)row);
    const float span = range.y - range.x;
    const bool stretches = KLENS_DEPTH > 8 && range.x >= 0.0f && range.y <= 1.000001f;
    return plus(p, gray_of(stretches ? after - (range.x + span * before) : span * (after - before), 0.0f), 1.0f);
}

//: @pass @item(cpu ? 128 : 1, cpu ? 1 : 8) @group(cpu ? 1 : 16, 8)
kernel void clahe_apply(Input src, Output dst, int across, global const float* curves, global const uint* range,
                        float2 density)  //: = (across / width, down / height)
{
    const float2 ends = unusual_range_in(range);
    MAP_PIXELS(src, dst, equalised(p, x, y, density, across, ends, (global const float4*)curves));
}
