#include "klens_colour.h"

// The histogram's bins are a 24th of an octave wide, and end at 1.
#define BINS 256

/// Averages each pixel over the frames in which it has not moved.
///
/// Each frame is compared with the mean so far, in 3x3 pixels. Where the two differ by more than noise would, the mean
/// starts again, so moving things leave no trail, and keep their noise. The first frame passes unchanged. Alpha is kept.
//: @category(Time) @keeps_opaque
//: @pass @when(noise == 0) @size(64, 64)
kernel void noise_samples(Input src,
                          float noise,           //: 0 [0, 0.5] @log  Its standard deviation; 0 measures it in each frame
                          global uint* counts)   //: [256] @zeroed
{
    // Immerkaer's mask cancels edges and gradients. Its taps are two apart, for chroma of half the resolution.
    const int2 at = (2 * (int2)(get_global_id(0), get_global_id(1)) + 1) * size_of(src) / 128;
    Pixels sum = gray_of(0.0f, 0.0f);
    for (int i = 0; i < 9; ++i) {
        const float weight = (i % 3 == 1 ? -2.0f : 1.0f) * (i / 3 == 1 ? -2.0f : 1.0f);
        sum = plus(sum, premultiplied(load(src, at.x + 2 * (i % 3 - 1), at.y + 2 * (i / 3 - 1))), weight / 6.0f);
    }
    const float found[3] = {lane_element(sum.r, 0), lane_element(sum.g, 0), lane_element(sum.b, 0)};
    for (int c = 0; c < 3; ++c) atomic_inc(counts + (int)fmin(fmax(BINS + 24.0f * log2(fabs(found[c]) + 1e-9f), 0.0f), BINS - 1.0f));
}

// The median size of Gaussian noise is 0.6745 of its standard deviation.
//: @pass @when(noise == 0) @size(1, 1)
kernel void noise_median(global const uint* counts,
                         global float* measured)  //: [1] @zeroed
{
    int bin = 0;
    for (uint below = counts[0]; below < 3 * 64 * 64 / 2 && bin < BINS - 1;) below += counts[++bin];
    measured[0] = exp2((bin + 0.5f - BINS) / 24.0f) / 0.6745f;
}

// `mean` is premultiplied, and has the number of frames in it for its alpha.
//: @pass
kernel void temporal_denoise(Input src,
                             Input so_far,  //: @previous(mean) @zeroed
                             Output dst,    //: @result
                             Output mean,
                             float noise, global const float* measured,
                             int frames)    //: 16 [1, 256] @log  The most that are averaged; older ones fade
{
    const int x = item_x(), y = item_y();
    Pixels shift = gray_of(0.0f, 0.0f);
    lane energy = 0.0f, expected = 0.0f;
#pragma unroll
    for (int i = 0; i < 9; ++i) {
        const Pixels old = load(so_far, x + i % 3 - 1, y + i / 3 - 1);
        const Pixels d = minus(premultiplied(load(src, x + i % 3 - 1, y + i / 3 - 1)), old);
        shift = plus(shift, d, 1.0f / 9);
        energy += (d.r * d.r + d.g * d.g + d.b * d.b) * (1.0f / 27);
        expected += (1.0f + 1.0f / lane_max(old.a, 1.0f)) * (1.0f / 9);
    }
    // Noise all but cancels in the mean difference and a change does not, so that counts again.
    const float sigma = fmax(noise > 0.0f ? noise : measured[0], 1e-3f);
    const lane surprise = (energy + shift.r * shift.r + shift.g * shift.g + shift.b * shift.b) / (expected * sigma * sigma);
    const lane trust = surprise < 4.0f ? lane_min(2.0f - 0.5f * surprise, 1.0f) : (lane)(0.0f);

    const Pixels p = load(src, x, y), now = premultiplied(p), old = load(so_far, x, y);
    const lane kept = trust * old.a / (old.a + 1.0f), count = lane_min(1.0f / (1.0f - kept), (float)frames);
    const lane_int is_new = count <= 1.0f;
    const Pixels mixed = plus(old, minus(now, old), 1.0f / count);
    // Chosen and not weighted, so that a NaN is not remembered.
    const Pixels next = rgba(is_new ? now.r : mixed.r, is_new ? now.g : mixed.g, is_new ? now.b : mixed.b, count);
    store(mean, x, y, next);
    store(dst, x, y, if_visible(plus(p, minus(next, now), 1.0f / lane_max(coverage(p), 1e-30f)), p));
}
