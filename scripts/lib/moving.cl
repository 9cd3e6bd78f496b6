/// Turns a disc a little further in each frame, and adds fresh noise.
kernel void moving(read_only image2d_t src, write_only image2d_t dst, int width, int height,
                   int frame)  //: 0 @frames
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 centre = (float2)(0.2f * width, 0.72f * height), from = convert_float2(at) + 0.5f - centre;
    const float angle = length(from) < 0.25f * height ? 0.08f * frame : 0.0f;
    const float2 turned = centre + cos(angle) * from + sin(angle) * (float2)(from.y, -from.x);
    uint hash = (frame * height + at.y) * width + at.x;
    for (int i = 0; i < 3; ++i) hash = (hash ^ hash >> 15) * 0x2c1b3c6du;
    const float3 noise = convert_float3((uint3)(hash >> 24, hash >> 16 & 255, hash >> 8 & 255)) / 255.0f - 0.5f;
    write_imagef(dst, at, read_imagef(src, CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE, turned) + (float4)(0.12f * noise, 0.0f));
}
