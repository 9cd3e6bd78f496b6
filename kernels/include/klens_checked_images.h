// Goes in front of a file that runs under Oclgrind, which lets a stray place in an image pass. This reports one in
// the shape of Oclgrind's own messages.
#define KLENS_CHECKED static inline __attribute__((overloadable))
#define KLENS_PLACE constant char *file, int line

static inline bool klens_is_inside(KLENS_PLACE, constant char* verb, int2 at, int2 size) {
    const bool inside = at.x >= 0 && at.y >= 0 && at.x < size.x && at.y < size.y;
    if (!inside) printf("\nInvalid %s outside an image\n\tAt line %d (column 0) of %s:\n", verb, line, file);
    return inside;
}
KLENS_CHECKED float4 klens_read(KLENS_PLACE, read_only image2d_t image, int2 at) {
    klens_is_inside(file, line, "read", at, get_image_dim(image));
    return read_imagef(image, at);
}
KLENS_CHECKED float4 klens_read(KLENS_PLACE, read_only image2d_t image, sampler_t sampler, int2 at) { return read_imagef(image, sampler, at); }
KLENS_CHECKED float4 klens_read(KLENS_PLACE, read_only image2d_t image, sampler_t sampler, float2 at) { return read_imagef(image, sampler, at); }
static inline void klens_write(KLENS_PLACE, write_only image2d_t image, int2 at, float4 pixel) {
    if (klens_is_inside(file, line, "write", at, get_image_dim(image))) write_imagef(image, at, pixel);
}
#undef read_imagef
#undef write_imagef
#undef read_imageui
#undef write_imageui
#undef read_imagei
#undef write_imagei
#define read_imagef(...) klens_read(__FILE__, __LINE__, __VA_ARGS__)
#define write_imagef(...) klens_write(__FILE__, __LINE__, __VA_ARGS__)
#define read_imageui(...) convert_uint4_sat_rte(255.0f * read_imagef(__VA_ARGS__))
#define read_imagei(...) convert_int4_sat_rte(255.0f * read_imagef(__VA_ARGS__))
#define write_imageui(image, at, ...) write_imagef(image, at, convert_float4((uint4)(__VA_ARGS__)) / 255.0f)
#define write_imagei(image, at, ...) write_imagef(image, at, convert_float4((int4)(__VA_ARGS__)) / 255.0f)
