#define COLOURS 1
#include "klens_blur.h"

// Magnitudes closer than this are equal, so that rounding does not decide on which side a ridge lies.
#define TIE 1e-6f

// A word marks the ridges among 16 pixels: weak ones in its low half, and strong ones in its high half. They lie along a
// row on a CPU, and down a column on a GPU. `u` counts words that way, and `v` pixels the other way.
#define WEAK_OF(word) ((word) & 0xffff)
#define STRONG_OF(word) ((word) >> 16)

typedef struct { int words, lines; } Extent;

KLENS_INLINE Extent extent_of(int2 size) {
    const Extent extent = {((KLENS_CPU ? size.x : size.y) + 15) / 16, KLENS_CPU ? size.y : size.x};
    return extent;
}

KLENS_INLINE int index_of(Extent extent, int u, int v) { return KLENS_CPU ? v * extent.words + u : u * extent.lines + v; }

KLENS_INLINE uint word_at(global const uint* ridges, Extent extent, int u, int v) {
    return (uint)u < (uint)extent.words && (uint)v < (uint)extent.lines ? ridges[index_of(extent, u, v)] : 0;
}

KLENS_INLINE int lowest_bit(uint bits) { return 31 - clz(bits & -bits); }
KLENS_INLINE uint lowest_run(uint bits) { return bits & ~(bits + (bits & -bits)); }

// Each run of weak pixels in a word is a node. It is numbered by where it starts.
KLENS_INLINE int node_of(int index, uint word, int bit) { return 8 * index + (32 - clz(~word & ((1u << bit) - 1))) / 2 + 1; }

KLENS_INLINE void put_word(global uint* ridges, global int* parents, int index, uint word) {
    ridges[index] = word;
    for (uint weak = WEAK_OF(word); weak != 0; weak ^= lowest_run(weak)) {
        const int node = node_of(index, word, lowest_bit(weak));
        parents[node] = node;
    }
}

// The nodes form trees: a node's entry names another with a smaller number, or itself. Number 0 stands for all strong
// pixels. Work-items change the trees together, so every access is atomic.
KLENS_INLINE int parent_of(volatile global int* parents, int node) {
#ifdef __SPIR__
    return atomic_or(&parents[node], 0);
#else
    return parents[node];  // Processors read a word whole, and atomic reads of a large tree's root would wait in line.
#endif
}

KLENS_INLINE int root_of(volatile global int* parents, int node) {
    while (node != 0) {
        const int parent = parent_of(parents, node);
        if (parent == node || parent == 0) return parent;
        const int grandparent = parent_of(parents, parent);
        if (grandparent != parent) atomic_min(&parents[node], grandparent);  // Keeps paths short.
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

// With no blur, the picture is the input.
KLENS_INLINE lane luma_at(Input picture, int x, int y, bool is_luma) {
    const Pixels p = load(picture, x, y);
    return is_luma ? p.r : KLENS_GRAY ? p.r * coverage(p) : luma(premultiplied(p));
}

#if KLENS_CPU
#define quick_sqrt lane_sqrt
#else
#define quick_sqrt native_sqrt
#endif

// What the Sobel operator takes from a row,
typedef struct { lane slope, sum; } Across;
// and from three. The magnitude is 0 outside the picture.
typedef struct { lane across, down, magnitude; } Gradient;

KLENS_INLINE Across across_of(lane left, lane own, lane right) {
    const Across row = {right - left, left + right + 2.0f * own};
    return row;
}

KLENS_INLINE Gradient gradient_of(Across above, Across own, Across below, int x, int y, int2 size) {
    const lane across = above.slope + below.slope + 2.0f * own.slope, down = below.sum - above.sum, squares = across * across + down * down;
    const lane length = 0.25f * quick_sqrt(squares);
    const Gradient gradient = {across, down, as_lane_uint(lane_columns(x)) < ((uint)y < (uint)size.y ? size.x : 0u) ? length : (lane)(0.0f)};
    return gradient;
}

// 1 for a weak ridge, and 1 << 16 for a strong one. The three point to the magnitudes in its column.
KLENS_INLINE lane_int ridge_at(lane across, lane down, const float* above, const float* own, const float* below, float low, float high) {
    // The two neighbours along the gradient, to the nearest 45 degrees.
    const float tan_22 = 0.414213562f;
    const lane_int level = lane_abs(down) < tan_22 * lane_abs(across), upright = lane_abs(across) < tan_22 * lane_abs(down);
    const lane_int falling = across * down > 0.0f;
    const lane around[8] = {lane_read(own - 1), lane_read(above), lane_read(above - 1), lane_read(above + 1),
                            lane_read(own + 1), lane_read(below), lane_read(below + 1), lane_read(below - 1)}, magnitude = lane_read(own);
    const lane before = level ? around[0] : upright ? around[1] : falling ? around[2] : around[3];
    const lane after = level ? around[4] : upright ? around[5] : falling ? around[6] : around[7];
    const lane_int ridge = (magnitude > before + TIE) & (magnitude > after + ((level | upright) ? (lane)(-TIE) : (lane)(TIE))) & (magnitude > low + TIE);
    return ridge ? (magnitude > high + TIE ? (lane_int)(1 << 16) : (lane_int)(1)) : 0;
}

#define COLUMNS KLENS_ITEM_X

// Both go down the work-item's block, and keep what they need of the last rows. Their columns begin one before the block's.
#if KLENS_CPU
KLENS_INLINE uint word_of(lane_int ridge) {
    const int16 bits = ridge << lane_columns(0);
    const int8 eight = bits.lo | bits.hi;
    const int4 four = eight.lo | eight.hi;
    return four.x | four.y | four.z | four.w;
}

KLENS_INLINE void find_ridges(Input picture, bool is_luma, float low, float high, global uint* ridges, global int* parents) {
    const int2 size = size_of(picture);
    const int count = min(COLUMNS, (size.x - item_x() + LANES - 1) / LANES), end = min(item_y() + KLENS_ITEM_Y, size.y);
    Across rows[2][COLUMNS + 2];
    lane across[2][COLUMNS + 2], down[2][COLUMNS + 2], magnitudes[4][COLUMNS + 2];
    for (int y = item_y() - 4; y < end; ++y) {
        for (int i = 0, x = item_x() - LANES; i < count + 2; ++i, x += LANES) {
            const Across next = across_of(luma_at(picture, x - 1, y + 2, is_luma), luma_at(picture, x, y + 2, is_luma), luma_at(picture, x + 1, y + 2, is_luma));
            if (y >= item_y() - 2) {
                const Gradient gradient = gradient_of(rows[y & 1][i], rows[~y & 1][i], next, x, y + 1, size);
                across[~y & 1][i] = gradient.across, down[~y & 1][i] = gradient.down, magnitudes[(y + 1) & 3][i] = gradient.magnitude;
            }
            rows[y & 1][i] = next;
        }
        for (int i = 1; i <= count && y >= item_y(); ++i) {
            const lane *above = &magnitudes[(y - 1) & 3][i], *own = &magnitudes[y & 3][i], *below = &magnitudes[(y + 1) & 3][i];
            const uint word = !lane_any(*own > low) ? 0 : word_of(ridge_at(across[y & 1][i], down[y & 1][i], (const float*)above, (const float*)own, (const float*)below, low, high));
            put_word(ridges, parents, index_of(extent_of(size), item_x() / LANES + i - 1, y), word);
        }
    }
}
#else
KLENS_INLINE void find_ridges(Input picture, bool is_luma, float low, float high, global uint* ridges, global int* parents) {
    const int2 size = size_of(picture);
    const int left = item_x(), top = item_y();
    Across rows[20][COLUMNS + 2];
    float across[18][COLUMNS + 2], down[18][COLUMNS + 2], magnitudes[18][COLUMNS + 2];
    uint found[COLUMNS] = {0};
#pragma unroll
    for (int t = 0; t < 20; ++t) {
        float lumas[COLUMNS + 4];
#pragma unroll
        for (int i = 0; i < COLUMNS + 4; ++i) lumas[i] = luma_at(picture, left + i - 2, top + t - 2, is_luma);
#pragma unroll
        for (int i = 0; i < COLUMNS + 2; ++i) {
            rows[t][i] = across_of(lumas[i], lumas[i + 1], lumas[i + 2]);
            if (t < 2) continue;
            const Gradient gradient = gradient_of(rows[t - 2][i], rows[t - 1][i], rows[t][i], left + i - 1, top + t - 3, size);
            across[t - 2][i] = gradient.across, down[t - 2][i] = gradient.down, magnitudes[t - 2][i] = gradient.magnitude;
        }
#pragma unroll
        for (int i = 1; i <= COLUMNS; ++i) {
            if (t >= 4) found[i - 1] |= (uint)ridge_at(across[t - 3][i], down[t - 3][i], &magnitudes[t - 4][i], &magnitudes[t - 3][i], &magnitudes[t - 2][i], low, high) << (t - 4);
        }
    }
#pragma unroll
    for (int i = 0; i < COLUMNS; ++i) {
        if (left + i < size.x) put_word(ridges, parents, index_of(extent_of(size), top / 16, left + i), found[i]);
    }
}
#endif

/// Finds edges as white lines, one pixel wide.
///
/// It blurs the luma, and marks the ridges of its Sobel magnitude, on the scale where a step from black to
/// white is 1. A ridge above the high threshold is followed for as long as it stays above the low one,
/// however far that is. Alpha is kept.
//: @category(Detail) @keeps_opaque
//: @pass @when(cpu == 0 && radius > 0 && radius <= 20) @makes_gray @item(1, radius <= 12 ? 13 : 11) @group(16, 8)
kernel void canny_blur_tile(Input src, Output blurred,
                            float sigma,            //: 1.4 [0, 10] @log  The blur's standard deviation, in pixels
                            int radius,             //: = ceil(3 * sigma) @specialize
                            int reach,              //: = radius @specialize
                            constant float* weight) //: [2 * radius + 1] = exp(-0.5 * ((i - radius) / max(sigma, 1e-3))^2)
{
    Tile means;
    BLUR_TILE(&means, src, PREMULTIPLIED_LUMA, reach, weight);
    FOR_EACH_TILE(src) FOR_EACH_LANE(src) store(blurred, x, y, from_tile(&means, row, k));
}

//: @pass @when(cpu == 0 && radius > 20) @makes_gray @item(1, 8) @group(32, 4)
kernel void canny_blur_y(Input src, Output columns, int radius, constant float* weight) {
    blur_columns(src, columns, PREMULTIPLIED_LUMA, radius, weight);
}

//: @pass @when(radius > (cpu ? 0 : 20)) @makes_gray @item(cpu ? 32 : 8, cpu ? 32 : 1) @group(1, cpu ? 1 : 128)
kernel void canny_blur(Input src, Input columns, Output blurred, int radius, constant float* weight) {
    Tile means;
    FOR_EACH_TILE(src) {
        blur_rows(&means, top, src, columns, PREMULTIPLIED_LUMA, radius, weight);
        FOR_EACH_LANE(src) store(blurred, x, y, from_tile(&means, row, k));
    }
}

//: @pass @item(cpu ? 32 : radius > 0 ? 2 : 4, cpu ? 64 : 16) @group(cpu ? 1 : 16, cpu ? 1 : 4)
kernel void canny_ridges(Input blurred,
                         float low,            //: 0.03 [0, 1] @log  A line ends where its magnitude falls to this
                         float high,           //: 0.08 [0, 1] @log  A line must be above this somewhere
                         int is_luma,          //: = radius > 0 @constant
                         int words,            //: = cpu ? ceil(width / 16) * height : ceil(height / 16) * width
                         global uint* ridges,  //: [words]
                         global int* parents)  //: [8 * words + 1]
{
    if (item_x() < size_of(blurred).x && item_y() < size_of(blurred).y) find_ridges(blurred, is_luma, min(low, high), max(low, high), ridges, parents);
}

// Of two weak neighbours, the later one joins them.
//: @pass @size(words, 1) @group(cpu ? 512 : 128, 1)
kernel void canny_link(global const uint* ridges, volatile global int* parents, int words, int width, int height) {
    const int index = get_global_id(0);
    if (index >= words || WEAK_OF(ridges[index]) == 0) return;
    const Extent extent = extent_of((int2)(width, height));
    const int u = KLENS_CPU ? index % extent.words : index / extent.lines, v = KLENS_CPU ? index / extent.words : index % extent.lines;
    uint near[3][3], any[3] = {0, 0, 0};
#pragma unroll
    for (int i = 0; i < 9; ++i) any[i % 3] |= near[i / 3][i % 3] = word_at(ridges, extent, u + i % 3 - 1, v + i / 3 - 1);
    // These two have the word's pixels in bits 1 to 16, between one of each neighbour's.
    const uint strong = STRONG_OF(any[0]) >> 15 | STRONG_OF(any[1]) << 1 | STRONG_OF(any[2]) << 17;
    const uint earlier = WEAK_OF(near[0][0]) >> 15 | WEAK_OF(near[0][1]) << 1 | WEAK_OF(near[0][2]) << 17;
    for (uint weak = WEAK_OF(near[1][1]); weak != 0; weak ^= lowest_run(weak)) {
        const uint run = lowest_run(weak), touched = run | run << 1 | run << 2;
        const int node = node_of(index, near[1][1], lowest_bit(run));
        if (touched & strong) join(parents, node, 0);
        if (run & WEAK_OF(near[1][0]) >> 15) join(parents, node, node_of(index_of(extent, u - 1, v), near[1][0], 15));
        for (uint others = touched & earlier; others != 0; others ^= lowest_run(others)) {
            const int place = lowest_bit(others) + 15, side = place / 16;
            const uint word = side == 0 ? near[0][0] : side == 1 ? near[0][1] : near[0][2];
            join(parents, node, node_of(index_of(extent, u + side - 1, v - 1), word, place % 16));
        }
    }
}

// The word's strong pixels, and the weak ones that lead to any.
KLENS_INLINE int edges_of(global const uint* ridges, volatile global int* parents, int index) {
    const uint word = ridges[index];
    uint edges = STRONG_OF(word);
    for (uint weak = WEAK_OF(word); weak != 0; weak ^= lowest_run(weak)) {
        if (root_of(parents, node_of(index, word, lowest_bit(weak))) == 0) edges |= lowest_run(weak);
    }
    return edges;
}

//: @pass @makes_gray @item(cpu ? 128 : 1, cpu ? 1 : 16) @group(cpu ? 1 : 32, cpu ? 8 : 4)
kernel void canny_draw(Input src, Output dst, global const uint* ridges, volatile global int* parents) {
    const int2 size = size_of(src);
    const int top = item_y();
    FOR_EACH_COLUMN(src) {
        const int index = KLENS_CPU ? index_of(extent_of(size), x / 16, top) : index_of(extent_of(size), top / 16, x);
        const int edges = x < size.x && top < size.y ? edges_of(ridges, parents, index) : 0;
#if !KLENS_CPU
        barrier(CLK_LOCAL_MEM_FENCE);  // The work-items have gone their own ways, and must store together.
#endif
#pragma unroll
        for (int row = 0; row < KLENS_ITEM_Y; ++row) {
            const lane_int is_edge = (lane_int)(edges >> row) >> lane_columns(0) & 1;
            store(dst, x, top + row, gray_of(lane_from_int(is_edge), coverage(load(src, x, top + row))));
        }
    }
}
