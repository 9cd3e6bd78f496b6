#include "klens_pyramid.h"

// What lies above the threshold, in the pixel's own hue.
KLENS_INLINE Pixels highlight(Pixels p, float threshold) {
    const lane peak = lane_max(p.r, lane_max(p.g, p.b));
    return scaled(p, coverage(p) * lane_max(peak - threshold, 0.0f) / lane_max(peak, 1e-6f));
}

/// Makes bright parts glow.
///
/// What lies above the threshold is blurred on a pyramid, and all its levels are added to the picture, so the glow has a
/// bright core and a wide skirt. Alpha is kept.
//: @category(Detail) @example(threshold=0.75, strength=2) @keeps_opaque
//: @pass @down(levels)
kernel void bloom_shrink(Input src, Output blurred, int level,
                         float threshold,  //: 0.7 [0, 4] @log  Only what is brighter glows
                         int levels)       //: 6 [1, 12]  Each doubles the glow's reach
{
    Pixels sum = gray_of(0.0f, 1.0f);
    FOR_EACH_FINER(const Pixels p = load_alternate(src, column, row); sum = plus(sum, level == 1 ? highlight(p, threshold) : p, weight));
    store(blurred, item_x(), item_y(), sum);
}

//: @pass @up(levels) @when(level > 0)
kernel void bloom_grow(Input coarser,  //: @as(blurred)
                       Input own,      //: @as(blurred) @level(level)
                       Output glow,
                       float spread)   //: 0.7 [0, 1]  The share of the wider levels at each one
{
    const Pixels p = load(own, item_x(), item_y());
    store(glow, item_x(), item_y(), plus(p, minus(expanded(coarser), p), spread));
}

//: @pass
kernel void bloom(Input src, Input glow, Output dst,
                  float strength)  //: 1 [0, 10] @log  How much of the glow is added
{
    store(dst, item_x(), item_y(), plus(load(src, item_x(), item_y()), expanded(glow), strength));
}
