#include "klens_blur.h"

#define WEAK 0.5f
#define STRONG 1.0f

// Magnitudes closer than this are equal, so that rounding does not decide on which side a ridge lies.
#define TIE 1e-6f

// Weak pixels form trees: pixel i's entry parents[i + 1] names another with a smaller number, or itself.
// Number 0 stands for all strong pixels. Work-items change the trees together, so every access is atomic.
KLENS_INLINE int root_of(volatile global int* parents, int node) {
    while (node != 0) {
        const int parent = atomic_or(&parents[node], 0);
        if (parent == node || parent == 0) return parent;
        const int grandparent = atomic_or(&parents[parent], 0);
        atomic_min(&parents[node], grandparent);  // Keeps paths short.
        node = grandparent;
    }
    return 0;
}

KLENS_INLINE void join(volatile global int* parents, int a, int b) {
    for (;;) {
        a = root_of(parents, a), b = root_of(parents, b);
        if (a == b) return;
        const int child = max(a, b);
        b = min(a, b);
        a = atomic_min(&parents[child], b);
        if (a == child) return;  // Otherwise it had just been given a parent, which must join as well.
    }
}

KLENS_INLINE lane_int is_weak(lane kind) { return (kind > 0.5f * WEAK) & (kind < 1.5f * WEAK); }
KLENS_INLINE bool is_weak_at(lane kinds, int i) { return fabs(lane_element(kinds, i) - WEAK) < 0.5f * WEAK; }

/// Finds edges as white lines, one pixel wide.
///
/// It blurs the luma, and marks the ridges of its Sobel magnitude, on the scale where a step from black to
/// white is 1. A ridge above the high threshold is followed for as long as it stays above the low one,
/// however far that is. Alpha is kept.
//: @category(Detail) @keeps_opaque
//: @pass @when(cpu == 0) @item(1, 8) @group(32, 4)
kernel void canny_blur_y(Input src, Output columns,
                         float sigma,            //: 1.4 [0, 10] @log  The blur's standard deviation, in pixels
                         int radius,             //: = ceil(3 * sigma) @specialize
                         constant float* weight) //: [2 * radius + 1] = exp(-0.5 * ((i - radius) / max(sigma, 1e-3))^2)
{
    blur_columns(src, columns, radius, weight);
}

//: @pass @item(cpu ? 32 : 8, cpu ? 8 : 1) @group(1, cpu ? 4 : 128)
kernel void canny_blur(Input src, Input columns, Output blurred, int radius, constant float* weight) {
    Tile means;
    blur_rows(&means, src, columns, radius, weight);
    FOR_EACH_LANE(blurred) store_gray(blurred, x, y, luma(from_tile(&means, row, k)));
}

//: @pass @group(32, 4)
kernel void canny_ridges(Input blurred,
                         Output kinds,         //: @compact
                         float low,            //: 0.03 [0, 1] @log  A line ends where its magnitude falls to this
                         float high,           //: 0.08 [0, 1] @log  A line must be above this somewhere
                         global int* parents)  //: [width * height + 1]
{
    const int x = item_x(), y = item_y();
    const int2 size = size_of(blurred);
    if (x >= size.x || y >= size.y) return;
    lane v[5][5], squared[3][3], across, down;
#pragma unroll
    for (int i = 0; i < 25; ++i) v[i / 5][i % 5] = load(blurred, x + i % 5 - 2, y + i / 5 - 2).r;
#pragma unroll
    for (int i = 0; i < 9; ++i) {
        const int r = i / 3, c = i % 3;
        const lane h = (v[r][c + 2] - v[r][c]) + 2.0f * (v[r + 1][c + 2] - v[r + 1][c]) + (v[r + 2][c + 2] - v[r + 2][c]);
        const lane d = (v[r + 2][c] - v[r][c]) + 2.0f * (v[r + 2][c + 1] - v[r][c + 1]) + (v[r + 2][c + 2] - v[r][c + 2]);
        const lane_int column = lane_columns(x + c - 1);
        const lane inside = y + r >= 1 && y + r <= size.y ? h * h + d * d : (lane)(0.0f);
        squared[r][c] = column >= 0 && column < size.x ? inside : 0.0f;
        if (i == 4) across = h, down = d;
    }
    // The two neighbours along the gradient, to the nearest 45 degrees.
    const float tan_22 = 0.414213562f;
    const lane_int level = lane_abs(down) < tan_22 * lane_abs(across), upright = lane_abs(across) < tan_22 * lane_abs(down);
    const lane_int falling = across * down > 0.0f;
    const lane before = 0.25f * lane_sqrt(level ? squared[1][0] : upright ? squared[0][1] : falling ? squared[0][0] : squared[0][2]);
    const lane after = 0.25f * lane_sqrt(level ? squared[1][2] : upright ? squared[2][1] : falling ? squared[2][2] : squared[2][0]);
    const lane own = 0.25f * lane_sqrt(squared[1][1]);
    const lane_int ridge = (own > before + TIE) & (own > after + (level || upright ? (lane)(-TIE) : (lane)(TIE)));
    const lane kind = ridge && own > min(low, high) + TIE ? (own > max(low, high) + TIE ? (lane)(STRONG) : (lane)(WEAK)) : 0.0f;
    store_gray(kinds, x, y, kind);
    if (!lane_any(is_weak(kind))) return;
    for (int i = 0, node = y * size.x + x + 1; i < LANES && x + i < size.x; ++i) parents[node + i] = node + i;
}

//: @pass @group(32, 4)
kernel void canny_link(Input kinds, volatile global int* parents) {
    const int x = item_x(), y = item_y();
    const int2 size = size_of(kinds);
    const lane own = load(kinds, x, y).r;
    if (y >= size.y || !lane_any(is_weak(own))) return;
#pragma unroll 1
    for (int n = 0; n < 9; ++n) {
        const int dx = n % 3 - 1, dy = n / 3 - 1;
        const lane other = load(kinds, x + dx, y + dy).r;
        // Of two weak neighbours, the later one joins them.
        const lane wanted = is_weak(own) && other > (n < 4 ? 0.5f : 1.5f) * WEAK ? other : 0.0f;
        if (y + dy < 0 || y + dy >= size.y || !lane_any(wanted > 0.0f)) continue;
        for (int i = 0; i < LANES && x + i < size.x; ++i) {
            if (lane_element(wanted, i) == 0.0f || x + i + dx < 0 || x + i + dx >= size.x) continue;
            const int node = y * size.x + x + i + 1;
            join(parents, node, is_weak_at(wanted, i) ? node + dy * size.x + dx : 0);
        }
    }
}

//: @pass @group(32, 4)
kernel void canny_draw(Input src, Input kinds, Output dst, volatile global int* parents) {
    const int x = item_x(), y = item_y();
    const int2 size = size_of(src);
    if (y >= size.y) return;
    lane kind = load(kinds, x, y).r;
    if (lane_any(is_weak(kind))) {
        float settled[LANES];
        lane_write(settled, kind);
        for (int i = 0; i < LANES && x + i < size.x; ++i) {
            if (is_weak_at(kind, i)) settled[i] = root_of(parents, y * size.x + x + i + 1) == 0 ? STRONG : 0.0f;
        }
        kind = lane_read(settled);
    }
    store(dst, x, y, gray_of(kind, coverage(load(src, x, y))));
}
