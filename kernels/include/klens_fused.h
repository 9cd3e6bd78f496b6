// For engine/filter/fusion.cpp, which turns per-pixel kernels into functions, and calls them from one kernel.
#include "klens.h"

#define KLENS_FUSED
#define KLENS_PART  // Until the source of a filter that the parts are fused into.

// A stage before it may have added colour.
#undef KLENS_GRAY
#define KLENS_GRAY 0

#undef MAP_PIXELS
#define MAP_PIXELS(src, dst, result)        \
    do {                                    \
        const int x = klens_x, y = klens_y; \
        Pixels p = *klens_p;                \
        p.a = coverage(p);                  \
        *klens_p = result;                  \
    } while (0)

// Apart, the stages of an 8-bit picture hand on integers, which clip.
KLENS_INLINE void klens_between_stages(Pixels* p) {
    if (KLENS_DEPTH != 8) return;
    p->r = lane_clamp(p->r, 0.0f, 1.0f), p->g = lane_clamp(p->g, 0.0f, 1.0f), p->b = lane_clamp(p->b, 0.0f, 1.0f);
    p->a = lane_clamp(p->a, 0.0f, 1.0f);
}

// Repeats a statement for the work-item's lanes: `klens_p` points to each, at `klens_x` and `klens_y`. Every stage is
// applied to all of them before the next, since one lane's way through the stages is too long for a CPU to overlap with
// another's. A lane beyond the picture gets the last place in it, and is `outside`.
#define KLENS_EACH_LANE(...)                                                                          \
    _Pragma("unroll") for (int i = 0; i < KLENS_ITEM_X * KLENS_ITEM_Y; ++i) {                         \
        const int own_x = item_x() + i % KLENS_ITEM_X * LANES, own_y = klens_map_y(i / KLENS_ITEM_X); \
        const int klens_x = own_x < limit.x ? own_x : (limit.x - 1) & -LANES;                         \
        const int klens_y = own_y < limit.y ? own_y : limit.y - 1;                                    \
        const bool outside = own_x >= limit.x || own_y >= limit.y;                                    \
        Pixels* klens_p = &lanes[i];                                                                  \
        __VA_ARGS__;                                                                                  \
    }

#define KLENS_LOAD_LANES                       \
    const int2 limit = klens_map_limit(dst);   \
    Pixels lanes[KLENS_ITEM_X * KLENS_ITEM_Y]; \
    KLENS_EACH_LANE(*klens_p = load(src, own_x, own_y))
#define KLENS_STORE_LANES KLENS_EACH_LANE(if (!outside) klens_map_store(dst, own_x, own_y, *klens_p))
