#include "klens.h"

/// Hands a picture in a buffer to a kernel or a texture that needs an image2d_t.
//: @item(cpu ? 16 : 1, 1) @group(16, 4)
kernel void buffer_to_image(Input src, write_only image2d_t dst) {
    const int2 at = (int2)(get_global_id(0) * LANES, get_global_id(1));
    const int2 size = size_of(src);
    if (at.y >= size.y) return;
    const Pixels p = load(src, at.x, at.y);
    for (int i = 0; i < LANES && at.x + i < size.x; ++i) {
        write_imagef(dst, at + (int2)(i, 0),
                     (float4)(lane_element(p.r, i), lane_element(p.g, i), lane_element(p.b, i), lane_element(p.a, i)));
    }
}
