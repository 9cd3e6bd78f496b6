// Goes in front of a file that reads or writes images as integers. Every picture then has levels from 0 to 255 for
// it, with no copy.
#define KLENS_OVERLOAD static inline __attribute__((overloadable))
#define KLENS_INTEGER_ACCESS(type, read, write)                                                                                          \
    KLENS_OVERLOAD type klens_##read(read_only image2d_t image, int2 at) { return convert_##type##_sat_rte(255.0f * read_imagef(image, at)); } \
    KLENS_OVERLOAD type klens_##read(read_only image2d_t image, sampler_t sampler, int2 at) {                                            \
        return convert_##type##_sat_rte(255.0f * read_imagef(image, sampler, at));                                                       \
    }                                                                                                                                    \
    KLENS_OVERLOAD type klens_##read(read_only image2d_t image, sampler_t sampler, float2 at) {                                          \
        return convert_##type##_sat_rte(255.0f * read_imagef(image, sampler, at));                                                       \
    }                                                                                                                                    \
    static inline void klens_##write(write_only image2d_t image, int2 at, type levels) {                                                 \
        write_imagef(image, at, convert_float4(convert_uchar4_sat(levels)) * (1.0f / 255.0f));                                           \
    }
KLENS_INTEGER_ACCESS(uint4, read_imageui, write_imageui)
KLENS_INTEGER_ACCESS(int4, read_imagei, write_imagei)
#undef read_imageui
#undef read_imagei
#undef write_imageui
#undef write_imagei
#define read_imageui klens_read_imageui
#define read_imagei klens_read_imagei
#define write_imageui klens_write_imageui
#define write_imagei klens_write_imagei
