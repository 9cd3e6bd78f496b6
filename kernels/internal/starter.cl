// Open this with `klens photo.jpg -f FILE`, then edit and save: the picture follows.
// A `//:` comment gives the argument before it a default, a range and a help text.

/// Darkens the corners.
kernel void starter(
    read_only image2d_t src, write_only image2d_t dst, int width, int height,
    float strength)  //: 0.5 [0, 1]  How dark the corners get
{
    // There is one work-item for each pixel, and none outside the picture.
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 pixel = read_imagef(src, at);  // R, G, B and alpha, from 0 to 1.

    const float2 from_middle = convert_float2(at) / (float2)(width, height) - 0.5f;
    pixel.xyz *= 1.0f - 2.0f * strength * dot(from_middle, from_middle);

    write_imagef(dst, at, pixel);
}
