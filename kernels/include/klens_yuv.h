// Y'CbCr in 8-bit levels, with chroma shared by pairs of pixels. A work-item covers two lanes of two rows,
// as @item(2, 2), and holds them as the pairs' left and right pixels.
#include "klens_colour.h"

enum { BT601, BT709, BT2020 };
enum { FULL, LIMITED };

typedef struct { float red, blue, black, luma_scale, chroma_scale; } Encoding;

KLENS_INLINE Encoding encoding_of(int matrix, int range) {
    const Encoding e = {matrix == BT601 ? 0.299f : matrix == BT709 ? 0.2126f : 0.2627f,
                        matrix == BT601 ? 0.114f : matrix == BT709 ? 0.0722f : 0.0593f,
                        range == FULL ? 0.0f : 16.0f, range == FULL ? 255.0f : 219.0f, range == FULL ? 255.0f : 224.0f};
    return e;
}

// Rounds to nearest. Exact halves are common, and the small excess sends them up on every device.
KLENS_INLINE lane whole_level(lane level) { return lane_from_int(lane_to_int(lane_min(level + 0.5002f, 255.0f))); }

KLENS_INLINE lane luma_by(Encoding e, Pixels p) { return e.red * p.r + (1.0f - e.red - e.blue) * p.g + e.blue * p.b; }
KLENS_INLINE lane y_of(Encoding e, Pixels p) { return whole_level(e.black + e.luma_scale * luma_by(e, p)); }
KLENS_INLINE lane u_of(Encoding e, Pixels p) { return whole_level(128.0f + 0.5f * e.chroma_scale / (1.0f - e.blue) * (p.b - luma_by(e, p))); }
KLENS_INLINE lane v_of(Encoding e, Pixels p) { return whole_level(128.0f + 0.5f * e.chroma_scale / (1.0f - e.red) * (p.r - luma_by(e, p))); }

KLENS_INLINE Pixels decoded(Encoding e, lane y, lane u, lane v) {
    const lane level = (y - e.black) * (1.0f / e.luma_scale);
    const lane blue = (u - 128.0f) * (2.0f * (1.0f - e.blue) / e.chroma_scale), red = (v - 128.0f) * (2.0f * (1.0f - e.red) / e.chroma_scale);
    return clamped(rgba(level + red, level - (e.red * red + e.blue * blue) * (1.0f / (1.0f - e.red - e.blue)), level + blue, 1.0f));
}

// Between two neighbouring lanes and the left and right pixels of their pairs.
#if KLENS_CPU
KLENS_INLINE lane side_of(lane a, lane b, int side) { return side == 0 ? (lane)(a.even, b.even) : (lane)(a.odd, b.odd); }
KLENS_INLINE lane lane_of(lane left, lane right, int which) {
    const lane both = which == 0 ? (lane)(left.lo, right.lo) : (lane)(left.hi, right.hi);
    return both.s08192a3b4c5d6e7f;
}
#else
KLENS_INLINE lane side_of(lane a, lane b, int side) { return side == 0 ? a : b; }
KLENS_INLINE lane lane_of(lane left, lane right, int which) { return which == 0 ? left : right; }
#endif

// The work-item's pixels, by row and by side of the pair.
typedef struct { Pixels at[2][2]; } Block;

KLENS_INLINE void load_block(Block* block, Input src) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
        Pixels a = load(src, item_x(), item_y() + row), b = load(src, item_x() + LANES, item_y() + row);
#if KLENS_DEPTH == 32
        a = clamped(a), b = clamped(b);
#endif
#pragma unroll
        for (int side = 0; side < 2; ++side) {
            block->at[row][side] = rgba(side_of(a.r, b.r, side), side_of(a.g, b.g, side), side_of(a.b, b.b, side), side_of(a.a, b.a, side));
        }
    }
}

KLENS_INLINE void store_pairs(Output dst, int y, Pixels left, Pixels right) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
        store(dst, item_x() + i * LANES, y, rgba(lane_of(left.r, right.r, i), lane_of(left.g, right.g, i),
                                                 lane_of(left.b, right.b, i), lane_of(left.a, right.a, i)));
    }
}

// The mean colour of the pixels that share their chroma with the pair in `row`.
KLENS_INLINE Pixels shared_colour(const Block* block, int row, int chroma_rows) {
    const int other = chroma_rows == 2 ? 1 - row : row;
    const Pixels own = plus(block->at[row][0], block->at[row][1], 1.0f);
    return scaled(plus(own, plus(block->at[other][0], block->at[other][1], 1.0f), 1.0f), 0.25f);
}
