#include "klens.h"

/// Hands a picture in the CPU form to a kernel or a texture that needs an image2d_t.
//: @item(16, 1) @group(16, 4)
kernel void buffer_to_image(Input src, write_only image2d_t dst) {
    const int2 at = (int2)(get_global_id(0) * LANES, get_global_id(1));
    const int2 size = size_of(src);
    if (at.y >= size.y) return;
    const Pixels p = load(src, at);
    float r[LANES], g[LANES], b[LANES], a[LANES];
    vstore16(p.r, 0, r), vstore16(p.g, 0, g), vstore16(p.b, 0, b), vstore16(p.a, 0, a);
    for (int i = 0; i < LANES && at.x + i < size.x; ++i) {
        write_imagef(dst, at + (int2)(i, 0), (float4)(r[i], g[i], b[i], a[i]));
    }
}
