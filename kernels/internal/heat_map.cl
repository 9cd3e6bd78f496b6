#include "klens.h"
#include "klens_difference.h"

/// Black where the pictures are equal, then through red and yellow to white as they differ more.
/// shaders/picture.frag draws the same colours.
kernel void heat_map(Input a, Input b, Output dst, float steps, float gain) {
    const Pixels p = load(a, item_x(), item_y()), q = load(b, item_x(), item_y());
    const lane t = gain * largest_channel(differences(p, q, steps));
    const Pixels heat = {t > 0.0f ? 0.25f + 2.25f * t : 0.0f, 3.0f * t - 1.0f, 3.0f * t - 2.0f, 1.0f};
    store(dst, item_x(), item_y(), heat);
}
