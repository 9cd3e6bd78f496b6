#include "klens.h"

// A work-item blurs a run of lanes along the pass's axis, which share most of their taps.
#define RUN (KLENS_ITEM_X * KLENS_ITEM_Y)

#if defined(KLENS_FIXED_radius) && KLENS_FIXED_radius <= 24
#define UNROLL_TAPS _Pragma("unroll")
#else
#define UNROLL_TAPS
#endif

KLENS_INLINE void blur(Input src, Output dst, int dx, int dy, int radius, constant float* weight) {
    const int x = item_x(), y = item_y();
    float total = weight[0];
    UNROLL_TAPS
    for (int i = 1; i <= radius; ++i) total += 2.0f * weight[i];

    Pixels sums[RUN];
    for (int k = 0; k < RUN; ++k) sums[k].r = sums[k].g = sums[k].b = sums[k].a = 0.0f;
    UNROLL_TAPS
    for (int t = -radius; t < radius + RUN; ++t) {
        const Pixels p = load_raw(src, x + t * dx, y + t * dy);
        const lane a = coverage(p), r = p.r * a, g = p.g * a, b = p.b * a;
#pragma unroll
        for (int k = 0; k < RUN; ++k) {
            const int distance = t < k ? k - t : t - k;
            if (distance > radius) continue;
            const float w = weight[distance];
            sums[k].r += w * r, sums[k].g += w * g, sums[k].b += w * b, sums[k].a += w * a;
        }
    }
#pragma unroll
    for (int k = 0; k < RUN; ++k) {
        const Pixels s = sums[k];
        const lane scale = KLENS_OPAQUE ? (lane)(1.0f / total) : 1.0f / s.a;
        const Pixels raw = {s.r * scale, s.g * scale, s.b * scale, s.a * (1.0f / total)};
        Pixels mean = from_raw(src, raw);
        mean.a = coverage(mean);
        if (!KLENS_OPAQUE) {
            // With nothing but transparency in reach, the colour stays as it was.
            const Pixels centre = load(src, x + k * dx, y + k * dy);
            mean.r = s.a > 1e-30f ? mean.r : centre.r;
            mean.g = s.a > 1e-30f ? mean.g : centre.g;
            mean.b = s.a > 1e-30f ? mean.b : centre.b;
        }
        store(dst, x + k * dx, y + k * dy, mean);
    }
}

/// Blurs evenly, with a bell-shaped window that reaches 3 sigma.
//: @pass @keeps_opaque @item(1, cpu ? 1 : 8) @group(cpu ? 16 : 32, cpu ? 8 : 4)
kernel void gaussian_y(Input src,
                       Output columns,         //: @compact
                       float sigma,            //: 3 [0, 100] @log  The standard deviation, in pixels
                       int radius,             //: = ceil(3 * sigma) @specialize
                       constant float* weight) //: [radius + 1] = exp(-0.5 * (i / max(sigma, 1e-3))^2)
{
    blur(src, columns, 0, 1, radius, weight);
}

// Lanes of 16 pixels lie too far apart to share taps along a row. On a GPU, work-items stacked in a
// column fetch whole texture tiles, which measured almost three times faster than a row of them.
//: @pass @item(cpu ? 1 : 8, 1) @group(cpu ? 64 : 1, cpu ? 1 : 128)
kernel void gaussian_x(Input columns, Output dst, int radius, constant float* weight) {
    blur(columns, dst, 1, 0, radius, weight);
}
