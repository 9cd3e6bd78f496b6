// Goes in front of a file that reads or writes images as integers. Every picture then has levels from 0 to 255 for
// it, with no copy. The engine defines KLENS_WIDE_LEVELS if an output has a @range.
#undef read_imageui
#undef read_imagei
#undef write_imageui
#undef write_imagei
#define KLENS_OVERLOAD static inline __attribute__((overloadable))
#ifdef KLENS_WIDE_LEVELS
KLENS_OVERLOAD float4 klens_levels(uint4 levels) { return convert_float4(levels); }
KLENS_OVERLOAD float4 klens_levels(int4 levels) { return convert_float4(levels); }
#else
KLENS_OVERLOAD float4 klens_levels(uint4 levels) { return convert_float4(convert_uchar4_sat(levels)); }
KLENS_OVERLOAD float4 klens_levels(int4 levels) { return convert_float4(convert_uchar4_sat(levels)); }
#endif
// The debugger knows a read of integers by this name.
static inline float4 klens_read_levels(float4 pixel) { return 255.0f * pixel; }
#define read_imageui(...) convert_uint4_sat_rte(klens_read_levels(read_imagef(__VA_ARGS__)))
#define read_imagei(...) convert_int4_sat_rte(klens_read_levels(read_imagef(__VA_ARGS__)))
#define write_imageui(image, at, ...) write_imagef(image, at, klens_levels((uint4)(__VA_ARGS__)) * (1.0f / 255.0f))
#define write_imagei(image, at, ...) write_imagef(image, at, klens_levels((int4)(__VA_ARGS__)) * (1.0f / 255.0f))
