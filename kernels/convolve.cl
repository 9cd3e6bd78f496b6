#include "klens_colour.h"

// A work-item filters blocks of lanes, which share most of their taps. A CPU's block is one wide, and it has many of them.
#define ROWS KLENS_ITEM_Y
#define ACROSS (KLENS_CPU ? 1 : KLENS_ITEM_X)

#if defined(KLENS_FIXED_rows) && KLENS_FIXED_rows <= 15
#define UNROLL_ROWS _Pragma("unroll")
#else
#define UNROLL_ROWS
#endif
#if defined(KLENS_FIXED_columns) && KLENS_FIXED_columns <= 5 && !KLENS_CPU
#define UNROLL_COLUMNS _Pragma("unroll")
#else
#define UNROLL_COLUMNS
#endif

/// Applies your own matrix of weights.
///
/// The matrix is laid over the picture as it is written, not flipped, with entry (columns / 2, rows / 2) on
/// the pixel. As far as a neighbour is transparent, the pixel's own colour stands in for it. Alpha is kept.
//: @category(Detail) @example(matrix=(-2 -1 0; -1 1 1; 0 1 2)) @reach(max(matrix_width, matrix_height)) @keeps_opaque @keeps_gray
//: @item(cpu ? 64 : 2, cpu ? 2 : 4) @group(cpu ? 1 : 16, 8)
kernel void convolve(Input src, Output dst,
                     constant float* matrix,  //: (0 -1 0; -1 5 -1; 0 -1 0) @matrix  The weights, row by row
                     int normalize,           //: true  Divide by the weights' sum, unless that is zero
                     float offset,            //: 0 [-1, 1]  Added to the result; 0.5 shows negative values
                     int columns,             //: = matrix_width @specialize
                     int rows,                //: = matrix_height @specialize
                     float factor)            //: = normalize && matrix_sum != 0 ? 1 / matrix_sum : 1
{
    const int y = item_y();
    for (int block = 0, x = item_x(); block < KLENS_ITEM_X / ACROSS && (!KLENS_CPU || x < size_of(src).x); ++block, x += LANES) {
        Pixels sums[ROWS * ACROSS];  // Alpha holds the weight that transparent neighbours leave to the centre.
#pragma unroll
        for (int i = 0; i < ROWS * ACROSS; ++i) sums[i] = gray_of(0.0f, 0.0f);
        UNROLL_COLUMNS
        for (int s = 0; s < columns + ACROSS - 1; ++s) {
            UNROLL_ROWS
            for (int t = 0; t < rows + ROWS - 1; ++t) {
                const int2 at = (int2)(x + s - columns / 2, y + t - rows / 2);
                const Pixels p = KLENS_OPAQUE ? load_raw(src, at.x, at.y) : premultiplied(load(src, at.x, at.y));
#pragma unroll
                for (int i = 0; i < ROWS * ACROSS; ++i) {
                    const int row = t - i / ACROSS, column = s - i % ACROSS;
                    if (row < 0 || row >= rows || column < 0 || column >= columns) continue;
                    const float weight = matrix[row * columns + column];
                    sums[i] = plus(sums[i], p, weight);
                    sums[i].a += weight * (1.0f - p.a);
                }
            }
        }
#pragma unroll
        for (int i = 0; i < ROWS * ACROSS; ++i) {
            const Pixels p = load(src, x + i % ACROSS, y + i / ACROSS), sum = KLENS_OPAQUE ? from_raw(src, sums[i]) : plus(sums[i], p, sums[i].a);
            store(dst, x + i % ACROSS, y + i / ACROSS, plus(gray_of(offset, coverage(p)), sum, factor));
        }
    }
}
