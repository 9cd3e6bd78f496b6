#include "klens.h"

KLENS_INLINE lane combine(lane a, lane b) { return a + b; }
#include "klens_window.h"

#if HAS_BYTES
// Whole numbers can slide with no error. The sums of a window up to this radius are taken one by one, in 16 bits.
#define NEAR_RADIUS 3

typedef struct {
    ushort columns[LINE_LENGTH] __attribute__((aligned(64)));
    int before[LINE_LENGTH] __attribute__((aligned(64)));  // The sum of the columns to the left.
} ByteSums;

KLENS_INLINE void slide_down(ByteSums* sums, Input src, int y, int radius) {
    const Reach reach = reach_of(src, radius);
    if (y == item_y()) {
        FOR_EACH_SPAN(reach) *(LooseWords*)IN_LINE(sums->columns, x) = 0;
        for (int t = -radius - 1; t < radius; ++t) {
            global const uchar* row = byte_row(src, y + t);
            FOR_EACH_SPAN(reach) *(LooseWords*)IN_LINE(sums->columns, x) += widened(bytes_at(row, x));
        }
    }
    global const uchar *enters = byte_row(src, y + radius), *leaves = byte_row(src, y - radius - 1);
    FOR_EACH_SPAN(reach) *(LooseWords*)IN_LINE(sums->columns, x) += widened(bytes_at(enters, x)) - widened(bytes_at(leaves, x));
    EXTEND_LINE(ushort, sums->columns, reach);
    if (radius <= NEAR_RADIUS) return;
    PIXEL_OF(int) total = 0;
    PIXEL_OF(int)* before = (PIXEL_OF(int)*)IN_LINE(sums->before, reach.left);
    const PIXEL_OF(ushort)* columns = (const PIXEL_OF(ushort)*)IN_LINE(sums->columns, reach.left);
#pragma unroll 8
    for (long i = 0; i <= reach.right - reach.left; ++i) {
        before[i] = total;
#if KLENS_GRAY
        total += columns[i];
#else
        total += KLENS_CONVERT(int4, columns[i]);
#endif
    }
}

// For store_words().
KLENS_INLINE Words byte_means(const ByteSums* sums, int x, int radius) {
    const int area = (2 * radius + 1) * (2 * radius + 1);
    if (radius <= NEAR_RADIUS) {
        Words sum = 0;
        for (int t = -radius; t <= radius; ++t) sum += *(const LooseWords*)IN_LINE(sums->columns, x + t);
        return sum * (ushort)(256 / area) + times_fraction(sum, (256 % area * 0x10000 + area - 1) / area);
    }
    typedef int Totals __attribute__((ext_vector_type(64), aligned(4)));
    typedef float Means __attribute__((ext_vector_type(64)));
    const Totals sum = *(const Totals*)IN_LINE(sums->before, x + radius + 1) - *(const Totals*)IN_LINE(sums->before, x - radius);
    return __builtin_convertvector(__builtin_convertvector(__builtin_convertvector(sum, Means) * (256.0f / area), Totals), Words);
}
#endif

/// Blurs with the plain mean of a square window.
///
/// Alpha is blurred too.
//: @category(Smoothing) @reach(radius) @keeps_opaque @keeps_gray
//: @pass @when(cpu == 0 && radius <= 20) @item(1, radius <= 12 ? 13 : 11) @group(16, 8)
kernel void box_tile(Input src, Output dst,
                     int radius,  //: 3 [0, 100]  How far the window reaches, in pixels
                     int reach)   //: = radius @specialize
{
    WINDOW_TILE(src, dst, reach, 1.0f / (2 * reach + 1));
}

//: @pass @when(radius > (cpu ? 15 : 20)) @size(width, cpu ? ceil(height / 8) + 2 : height)
//: @item(1, cpu ? 1 : 32) @group(32, 4)
kernel void box_y(Input src,
                  Output columns,  //: @compact
                  int radius) {
    if (!holds_bytes(src)) window_columns(src, columns, radius, PREMULTIPLIED, 1.0f / (2 * radius + 1));
}

//: @pass @when(cpu || radius > 20) @item(32, cpu ? 64 : 1) @group(1, cpu ? 1 : 128)
kernel void box(Input src, Input columns, Output dst, int radius) {
#if HAS_BYTES
    if (holds_bytes(src)) {
        ByteSums sums;
        for (int y = item_y(), bottom = block_bottom(src), right = block_right(src); y < bottom; ++y) {
            slide_down(&sums, src, y, radius);
            for (int x = item_x(); x < right; x += SPAN) store_words(dst, x, y, byte_means(&sums, x, radius));
        }
        return;
    }
#endif
    WINDOW_RESULT(src, columns, dst, radius, 1.0f / (2 * radius + 1))
}
