// bilateral:mode=channel as a textbook would write it.
kernel void plain_bilateral(read_only image2d_t src, write_only image2d_t dst, sampler_t edge) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 centre = read_imagef(src, edge, at);
    float4 sum = 0, total = 0;
    for (int y = -5; y <= 5; ++y) {
        for (int x = -5; x <= 5; ++x) {
            const float4 p = read_imagef(src, edge, at + (int2)(x, y)), d = p - centre;
            const float4 weight = exp(-(x * x + y * y) / (2 * 3.0f * 3.0f) - d * d / (2 * 0.1f * 0.1f));
            sum += weight * p, total += weight;
        }
    }
    write_imagef(dst, at, sum / total);
}
