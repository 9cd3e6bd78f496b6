/// Mirrors the picture and rotates its colours: a result that no stale or blank texture can fake.
kernel void sharing_probe(read_only image2d_t src, write_only image2d_t dst, sampler_t sampler, int width) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, read_imagef(src, sampler, (int2)(width - 1 - at.x, at.y)).yzwx);
}
