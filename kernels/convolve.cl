#include "klens_colour.h"

// A work-item filters columns of ROWS lanes, which share most of their taps.
#define ROWS KLENS_ITEM_Y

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
//: @item(cpu ? 64 : 1, cpu ? 2 : 8) @group(cpu ? 1 : 16, 8)
kernel void convolve(Input src, Output dst,
                     constant float* matrix,  //: (0 -1 0; -1 5 -1; 0 -1 0) @matrix  The weights, row by row
                     int normalize,           //: true  Divide by the weights' sum, unless that is zero
                     float offset,            //: 0 [-1, 1]  Added to the result; 0.5 shows negative values
                     int columns,             //: = matrix_width @specialize
                     int rows,                //: = matrix_height @specialize
                     float factor)            //: = normalize && matrix_sum != 0 ? 1 / matrix_sum : 1
{
    const int y = item_y();
    FOR_EACH_COLUMN(src) {
        Pixels sums[ROWS];  // Alpha holds the weight that transparent neighbours leave to the centre.
#pragma unroll
        for (int row = 0; row < ROWS; ++row) sums[row] = gray_of(0.0f, 0.0f);
        UNROLL_COLUMNS
        for (int column = 0; column < columns; ++column) {
            UNROLL_ROWS
            for (int t = 0; t < rows + ROWS - 1; ++t) {
                const int2 at = (int2)(x + column - columns / 2, y + t - rows / 2);
                const Pixels p = KLENS_OPAQUE ? load_raw(src, at.x, at.y) : premultiplied(load(src, at.x, at.y));
#pragma unroll
                for (int row = 0; row < ROWS; ++row) {
                    if (t < row || t - row >= rows) continue;
                    const float weight = matrix[(t - row) * columns + column];
                    sums[row] = plus(sums[row], p, weight);
                    sums[row].a += weight * (1.0f - p.a);
                }
            }
        }
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            const Pixels p = load(src, x, y + row), sum = KLENS_OPAQUE ? from_raw(src, sums[row]) : plus(sums[row], p, sums[row].a);
            store(dst, x, y + row, plus(gray_of(offset, coverage(p)), sum, factor));
        }
    }
}
