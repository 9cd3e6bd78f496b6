/// Paints a disc. It has one control of each kind.
kernel void spotlight(read_only image2d_t src, write_only image2d_t dst, int width, int height,
                      float2 centre,  //: (0.5, 0.5) @point  The middle of the disc
                      float reach,    //: 0.1 [0.01, 1] @log  Its radius, as a share of the picture
                      float3 tint,    //: #ff0000
                      int outside)    //: false  Paint everything else instead
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const bool inside = distance((convert_float2(at) + 0.5f) / (float2)(width, height), centre) < reach;
    write_imagef(dst, at, inside != outside ? (float4)(tint, 1.0f) : read_imagef(src, at));
}
