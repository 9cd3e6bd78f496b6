#include "klens_histogram.h"

/// Brings out local contrast, by equalising the histogram of each part of the picture.
///
/// Contrast-limited adaptive histogram equalisation of luma. Each tile gets a curve, and a pixel blends those
/// of the four nearest. The change in luma is added to R, G and B. Curves are interpolated between their 256
/// levels, so deep pictures keep their precision. Alpha is kept.
//: @category(Tone) @example(limit=3) @keeps_opaque
//: @pass @size(cpu ? 1 : 128, across * down * strips) @group(cpu ? 1 : 128, 1)
kernel void clahe_count(Input src,
                        int tiles,            //: 8 [1, 32]  The number of tiles along each side
                        int across,           //: = min(tiles, width)
                        int down,             //: = min(tiles, height)
                        int strips,           //: = ceil((cpu ? 64 : 1024) / (across * down))
                        global uint* counts)  //: [across * down, 256] @zeroed
{
    local uint bins[LEVELS];
    const int2 size = size_of(src);
    const int tile = get_global_id(1) / strips, column = tile % across, strip = tile / across * strips + get_global_id(1) % strips;
    const int2 first = (int2)(part_start(column, across, size.x), part_start(strip, down * strips, size.y));
    const int2 end = (int2)(part_start(column + 1, across, size.x), part_start(strip + 1, down * strips, size.y));
    count_levels(src, first, end, bins, counts + tile * LEVELS);
}

//: @pass @size(across * down, 1) @group(8, 1)
kernel void clahe_curves(global const uint* counts, int across, int down,
                         float limit,           //: 2 [1, 40] @log  How far contrast may rise: levels are clipped at this many times their mean count
                         global float* curves)  //: [across * down, 257]
{
    const int tile = get_global_id(0);
    if (tile >= across * down) return;
    global const uint* count = counts + tile * LEVELS;
    global float* curve = curves + tile * (LEVELS + 1);
    uint area = 0, excess = 0;
    for (int i = 0; i < LEVELS; ++i) area += count[i];
    const uint most = max((uint)(limit * area / LEVELS), 1u);
    for (int i = 0; i < LEVELS; ++i) excess += count[i] - min(count[i], most);
    // What is clipped goes to all levels alike, and its remainder to evenly spaced ones.
    const uint remainder = excess % LEVELS, spacing = LEVELS / max(remainder, 1u);
    uint below = 0;
    for (uint i = 0; i < LEVELS; ++i) {
        below += min(count[i], most) + excess / LEVELS;
        curve[i] = area == 0 ? i / 255.0f : (float)(below + min(i / spacing + 1, remainder)) / area;
    }
    curve[LEVELS] = curve[LEVELS - 1];
}

KLENS_INLINE lane on_curve(global const float* curves, lane_int tile, lane level) {
    const lane_int below = lane_to_int(level), entry = tile * (LEVELS + 1) + below;
    return lane_mix(lane_gather(curves, entry), lane_gather(curves + 1, entry), level - lane_from_int(below));
}

KLENS_INLINE Pixels equalised(Pixels p, int x, int y, int2 size, int across, int down, global const float* curves) {
    const lane column = lane_clamp(lane_from_int(lane_columns(x)) * ((float)across / size.x) - 0.5f, 0.0f, across - 1);
    const float row = clamp(y * ((float)down / size.y) - 0.5f, 0.0f, down - 1.0f);
    const lane_int left = lane_to_int(column), right = min(left + 1, (lane_int)(across - 1));
    const int top = (int)row * across, bottom = min((int)row + 1, down - 1) * across;
    const lane before = lane_clamp(luma(p), 0.0f, 1.0f), level = 255.0f * before, share = column - lane_from_int(left);
    const lane upper = lane_mix(on_curve(curves, top + left, level), on_curve(curves, top + right, level), share);
    const lane lower = lane_mix(on_curve(curves, bottom + left, level), on_curve(curves, bottom + right, level), share);
    return plus(p, gray_of(lane_mix(upper, lower, row - (int)row) - before, 0.0f), 1.0f);
}

//: @pass @item(1, cpu ? 1 : 4) @group(cpu ? 64 : 16, cpu ? 1 : 8)
kernel void clahe_apply(Input src, Output dst, int across, int down, global const float* curves) {
    MAP_PIXELS(src, dst, equalised(p, x, y, size_of(src), across, down, curves));
}
