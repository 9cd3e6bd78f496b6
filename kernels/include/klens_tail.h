// For engine/filter/fusion.cpp, which puts this at the start and the end of a kernel's body. In between, each store
// first applies the statements KLENS_TAIL to its pixels. KLENS_RESULT names the kernel's output.
// The macros are expressions, as the calls were.
#ifndef KLENS_TAIL_ENDS
#if KLENS_CPU
// The output's name then stands for its size alone, so a kernel that hands it to a helper does not compile.
const Output klens_result = KLENS_RESULT;
const struct { int2 size; } klens_result_size = {klens_result.size};
#else
#define klens_result KLENS_RESULT
#endif
#define klens_store_inside(to, x, y, ...)                                       \
    ({                                                                          \
        const int klens_x = x, klens_y = y;                                     \
        Pixels klens_pixels = __VA_ARGS__, *const klens_p = &klens_pixels;      \
        KLENS_TAIL klens_store_inside(klens_result, klens_x, klens_y, *klens_p); \
    })
#define store(to, x, y, ...)                                                                                      \
    ({                                                                                                            \
        const int2 klens_at = (int2)(x, y);                                                                       \
        if (klens_is_inside(klens_result, klens_at.s0, klens_at.s1)) klens_store_inside(to, klens_at.s0, klens_at.s1, __VA_ARGS__); \
    })
#define klens_map_store klens_store_inside
#define store_words(to, x, y, ...)                                                                                   \
    ({                                                                                                               \
        const Words klens_words = __VA_ARGS__;                                                                       \
        for (int klens_n = 0; klens_n < SPAN / LANES; ++klens_n) store(to, (x) + klens_n * LANES, y, lane_of_words(klens_words, klens_n)); \
    })
#define store_bytes(to, x, y, ...) store_words(to, x, y, widened(__VA_ARGS__) << 8)
#else
#undef klens_store_inside
#undef store
#undef klens_map_store
#undef store_words
#undef store_bytes
#endif
