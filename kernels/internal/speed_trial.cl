#include "klens.h"

/// A typical load, by which devices are ranked: 81 taps with an exponential each.
kernel void speed_trial(Input src, Output dst) {
    const int x = item_x(), y = item_y();
    Pixels sum = load(src, x, y);
    const lane centre = sum.g;
    for (int dy = -4; dy <= 4; ++dy) {
        for (int dx = -4; dx <= 4; ++dx) {
            const Pixels p = load(src, x + dx, y + dy);
            const lane weight = falloff(-lane_abs(p.g - centre));
            sum.r += weight * p.r, sum.g += weight * p.g, sum.b += weight * p.b, sum.a += weight;
        }
    }
    store(dst, x, y, sum);
}
