#include "klens_pyramid.h"

// Luma is remapped around each of eight levels, from black to white. A pixel of the pyramid holds all nine values.
typedef struct { lane luma, cover, remapped[8]; } Samples;

KLENS_INLINE Samples remap(Pixels p, float detail, float edges) {
    Samples s = {luma(p), coverage(p)};
#pragma unroll
    for (int k = 0; k < 8; ++k) {
        const lane d = s.luma - k / 7.0f, small = lane_exp2(-0.5f * M_LOG2E_F * 49.0f * d * d);
        s.remapped[k] = d * (edges + small * (detail - edges));
    }
    return s;
}

KLENS_INLINE Samples unpacked(Pixels guide, Pixels darks, Pixels lights) {
    const Samples s = {guide.r, guide.a, {darks.r, darks.g, darks.b, darks.a, lights.r, lights.g, lights.b, lights.a}};
    return s;
}

/// Raises or lowers detail and flattens contrast, with no halos.
///
/// The local Laplacian filter of Paris, Hasinoff and Kautz on luma, in the fast form of Aubry and others, with eight
/// samples from black to white. Differences of up to about 1/7 count as detail. Alpha is kept.
//: @category(Detail) @example(detail=2.5) @keeps_opaque
//: @pass @down(levels)
kernel void laplacian_shrink(Input finer_guide,   //: @as(guide)
                             Input finer_darks,   //: @as(darks)
                             Input finer_lights,  //: @as(lights)
                             Output guide, Output darks, Output lights, int level,
                             float detail,  //: 1.8 [0, 3]  A factor on small differences; below 1 it smooths
                             float edges,   //: 1 [0, 2]  A factor on large ones; below 1 it lifts shadows and holds highlights
                             int levels)    //: 6 [1, 12]  Each doubles the size of what is changed
{
    Samples sum = {0.0f};
    FOR_EACH_FINER({
        const Pixels p = load_alternate(finer_guide, column, row);
        const Samples s = level == 1 ? remap(p, detail, edges) : unpacked(p, load_alternate(finer_darks, column, row), load_alternate(finer_lights, column, row));
        const lane share = weight * s.cover;
        sum.cover += share;
        sum.luma += share * s.luma;
        _Pragma("unroll") for (int k = 0; k < 8; ++k) sum.remapped[k] += share * s.remapped[k];
    });
    const lane scale = 1.0f / lane_max(sum.cover, 1e-30f), *v = sum.remapped;
    store(guide, item_x(), item_y(), gray_of(sum.luma * scale, sum.cover));
    store(darks, item_x(), item_y(), all_times(rgba(v[0], v[1], v[2], v[3]), scale));
    store(lights, item_x(), item_y(), all_times(rgba(v[4], v[5], v[6], v[7]), scale));
}

// A level's detail comes from the two samples nearest to its own luma.
//: @pass @up(levels)
kernel void local_laplacian(Input coarser,         //: @as(guide)
                            Input guide,           //: @level(level)
                            Input darks,           //: @level(level)
                            Input lights,          //: @level(level)
                            Input coarser_darks,   //: @as(darks) @level(level + 1)
                            Input coarser_lights,  //: @as(lights) @level(level + 1)
                            Output dst, int level, float detail, float edges)
{
    const int x = item_x(), y = item_y();
    const Pixels p = load(guide, x, y);
    const Samples own = level == 0 ? remap(p, detail, edges) : unpacked(p, load(darks, x, y), load(lights, x, y));
    const Samples smooth = unpacked(expanded(coarser), expanded(coarser_darks), expanded(coarser_lights));
    const lane place = 7.0f * lane_clamp(own.luma, 0.0f, 1.0f);
    lane result = smooth.luma;
#pragma unroll
    for (int k = 0; k < 8; ++k) result += lane_max(1.0f - lane_abs(place - k), 0.0f) * (own.remapped[k] - smooth.remapped[k]);
    store(dst, x, y, level == 0 ? plus(p, gray_of(1.0f, 0.0f), result - own.luma) : gray_of(result, 1.0f));
}
