#include "klens_histogram.h"

enum { FIXED, OTSU };

KLENS_INLINE lane split(Pixels p, float level, float softness, float excess) {
    if (softness == 0.0f) return luma(p) > level + excess ? (lane)(1.0f) : (lane)(0.0f);
    return lane_clamp((luma(p) - level) / softness + 0.5f, 0.0f, 1.0f);
}

/// Makes each pixel white if its luma is above a level, and black otherwise.
///
/// Otsu's method finds the level, among 256, that best splits the picture's histogram in two. Beyond 8 bits, those
/// levels span the picture's own range. Alpha is kept.
//: @category(Tone) @example(method=otsu) @reach(method == 0 ? 0 : -1) @keeps_opaque
//: @pass @when(method == 1 && depth > 8) @size(cpu ? 1 : 256, 64) @group(cpu ? 1 : 64, 1)
kernel void otsu_range(Input src,
                       int method,          //: fixed {fixed, otsu}  otsu finds the level by itself
                       global uint* range)  //: [2] @zeroed
{
    gather_range(src, true, range);
}

//: @pass @when(method == 1) @size(cpu ? 1 : 256, cpu ? 64 : ceil(height / 8)) @group(cpu ? 1 : 256, 1)
kernel void otsu_count(Input src, global const uint* range,
                       global uint* counts)  //: [256] @zeroed
{
    local uint bins[BINS];
    const int2 size = size_of(src);
    const int strip = get_global_id(1), strips = get_global_size(1);
    count_levels(src, (int2)(0, part_start(strip, strips, size.y)), (int2)(size.x, part_start(strip + 1, strips, size.y)), range_in(range), bins, counts);
}

//: @pass @when(method == 1) @size(1, 1)
kernel void otsu_choose(global const uint* counts, global const uint* range,
                        global float* chosen)  //: [1]
{
    long count = 0, sum = 0;
    for (int i = 0; i < LEVELS; ++i) count += counts[i], sum += (long)i * counts[i];
    long count_below = 0, sum_below = 0;
    float widest = 0.0f;
    int best = LEVELS / 2 - 1;
    for (int i = 0; i < LEVELS; ++i) {
        count_below += counts[i], sum_below += (long)i * counts[i];
        if (count_below == 0 || count_below == count) continue;
        const float below = count_below, above = count - count_below;
        const float gap = (sum - sum_below) / above - sum_below / below, spread = below * above * gap * gap;
        if (spread > widest) widest = spread, best = i;
    }
    const float2 ends = range_in(range);
    *chosen = ends.x + (ends.y - ends.x) * ((best + 0.4993f) / 255.0f);  // Where level_of() goes over to the next.
}

//: @pass @makes_gray @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void threshold(Input src, Output dst, int method, global const float* chosen,
                      float level,     //: 0.5 [0, 1]  Where black ends, if the method is fixed
                      float softness)  //: 0 [0, 1]  The width of a ramp around the level
{
    const float used = method == OTSU ? *chosen : level;
    // A luma that equals the level is black, whichever way its sum was rounded.
    const float excess = method == OTSU && KLENS_DEPTH > 8 ? 0.0f : 1e-6f;
    TRY_MAP_BYTES(src, dst, KLENS_GRAY && softness == 0.0f, __builtin_astype(b > (uchar)min((used + excess) * 255.0f, 255.0f), Bytes))
    MAP_PIXELS(src, dst, gray_of(split(p, used, softness, excess), p.a));
}
