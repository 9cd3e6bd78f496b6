#include "klens.h"
#include "klens_difference.h"

/// Black where the pictures are equal, then through blue, red and yellow to white as they differ more.
/// shaders/picture.frag draws the same colours.
kernel void heat_map(Input a, Input b, Output dst, float steps, float gain) {
    const Pixels p = load(a, item_x(), item_y()), q = load(b, item_x(), item_y());
    const lane t = gain * largest_channel(differences(p, q, steps));
    const lane blue = lane_max(0.35f - 0.5f * t, 4.0f * t - 3.0f);
    const Pixels heat = {t > 0.0f ? 0.1f + 2.0f * t : 0.0f, 2.0f * t - 0.6f, t > 0.0f ? blue : 0.0f, 1.0f};
    store(dst, item_x(), item_y(), heat);
}
