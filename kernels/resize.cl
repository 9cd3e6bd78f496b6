#include "klens_colour.h"

enum { LANCZOS, BICUBIC, BILINEAR, AREA, NEAREST };

// An axis has a table whose column i belongs to result pixel i. Row 0 holds the first source pixel that it
// takes, and the next rows the weights of that and the following ones. Rows are padded to whole lanes.
KLENS_INLINE int pitch_of(int length) { return (length + 15) & -16; }

// Places are counted in whole units, of which a source pixel has 2 * to and a result pixel 2 * from.
KLENS_INLINE float weight_at(long distance, int from, int to, int method) {
    if (method == NEAREST) return distance > -to && distance <= to;
    if (method == AREA) return clamp(from + to - (long)abs(distance), 0L, 2L * min(from, to));
    const float d = (float)abs(distance) / (2.0f * max(from, to));
    if (method == BILINEAR) return max(1.0f - d, 0.0f);
    if (method == BICUBIC) return d < 1.0f ? (1.25f * d - 2.25f) * d * d + 1.0f : d < 2.0f ? -0.75f * (d - 1.0f) * (d - 2.0f) * (d - 2.0f) : 0.0f;
    return d == 0.0f ? 1.0f : d < 4.0f ? 4.0f * sinpi(d) * sinpi(0.25f * d) / (M_PI_F * M_PI_F * d * d) : 0.0f;
}

KLENS_INLINE void fill_column(global float* table, int i, int from, int to, int taps, int method) {
    const int pitch = pitch_of(to);
    if (i >= pitch) return;
    const long centre = (2L * min(i, to - 1) + 1) * from;
    // Shifted by `taps` pixels meanwhile, so that the division rounds down.
    const int first = (int)((centre + (taps + 1L) * to) / (2L * to)) - taps;
    float total = 0.0f;
    for (int t = 0; t < taps; ++t) total += table[(t + 1) * pitch + i] = weight_at((2L * (first + t) + 1) * to - centre, from, to, method);
    for (int t = 0; t < taps; ++t) table[(t + 1) * pitch + i] /= total;
    table[i] = first;
}

// The first of the two passes premultiplies, and the second undoes that.
KLENS_INLINE void resample(Input src, Output dst, bool along_rows, bool first_pass, global const float* table, int taps) {
    const int x = item_x(), y = item_y(), pitch = pitch_of(along_rows ? size_of(dst).x : size_of(dst).y);
    if (x >= size_of(dst).x || y >= size_of(dst).y) return;
    const lane_int columns = along_rows ? lane_to_int(lane_read(table + x)) : (lane_int)(0);
    const int row = along_rows ? y : (int)table[y];
    Pixels sum = gray_of(0.0f, 0.0f);
    for (int t = 0; t < taps; ++t) {
        const lane weight = along_rows ? lane_read(table + (t + 1) * pitch + x) : (lane)(table[(t + 1) * pitch + y]);
        Pixels p = along_rows ? load_at(src, columns + t, y) : load(src, x, row + t);
        if (first_pass) p = premultiplied(p);
        sum = plus(sum, p, weight);
        sum.a += weight * p.a;
    }
    sum.a = coverage(sum);
    if (!first_pass && !KLENS_OPAQUE) {
        sum = scaled(sum, sum.a > 1e-6f ? 1.0f / sum.a : 0.0f);
        sum.a = sum.a > 1e-6f ? lane_min(sum.a, 1.0f) : 0.0f;  // Negative weights overshoot.
    }
    store(dst, x, y, sum);
}

/// Changes the picture's size.
///
/// Give a scale, or a width, a height or both; with one side, the other keeps the proportions. lanczos has four
/// lobes and bicubic has a = -0.75. When shrinking, every method but nearest widens its window, so that fine
/// patterns do not alias.
//: @category(Geometry and mixing) @example(scale=0.6) @keeps_opaque
//: @pass @size(max(new_width, new_height) + 15, 2) @group(16, 1)
kernel void resize_weights(float scale,   //: 0.5 [0.01, 8] @log  A factor on both sides, if width and height are 0
                           int width,     //: 0 [0, 32768] @log  In pixels; 0 leaves it open
                           int height,    //: 0 [0, 32768] @log  In pixels; 0 leaves it open
                           int method,    //: lanczos {lanczos, bicubic, bilinear, area, nearest}  From the sharpest to the plainest
                           float factor,  //: = width > 0 ? width / input_width : height > 0 ? height / input_height : scale
                           int old_width,   //: = input_width
                           int old_height,  //: = input_height
                           int new_width,   //: = max(1, min(factor * input_width + 0.5, 2e9))
                           int new_height,  //: = height > 0 ? height : max(1, min(factor * input_height + 0.5, 2e9))
                           int window,      //: = method == 0 ? 8 : method == 1 ? 4 : method == 2 ? 2 : method == 3
                           int x_taps,      //: = max(1, ceil(window * max(1, old_width / new_width)) + (method == 3))
                           int y_taps,      //: = max(1, ceil(window * max(1, old_height / new_height)) + (method == 3))
                           global float* x_table,  //: [(x_taps + 1) * (new_width + 15)]
                           global float* y_table)  //: [(y_taps + 1) * (new_height + 15)]
{
    if (get_global_id(1) == 0) fill_column(x_table, get_global_id(0), old_width, new_width, x_taps, method);
    if (get_global_id(1) == 1) fill_column(y_table, get_global_id(0), old_height, new_height, y_taps, method);
}

// A pass along rows costs more, so it runs while there are fewer of them: first when enlarging, else last.

//: @pass @when(new_height > old_height) @size(new_width, old_height)
kernel void enlarge_x(Input src, Output between, global const float* x_table, int x_taps) {
    resample(src, between, true, true, x_table, x_taps);
}

//: @pass @when(new_height > old_height) @size(new_width, new_height)
kernel void enlarge_y(Input between, Output dst, global const float* y_table, int y_taps) {
    resample(between, dst, false, false, y_table, y_taps);
}

//: @pass @when(new_height <= old_height) @size(old_width, new_height)
kernel void shrink_y(Input src, Output between, global const float* y_table, int y_taps) {
    resample(src, between, false, true, y_table, y_taps);
}

//: @pass @when(new_height <= old_height) @size(new_width, new_height)
kernel void shrink_x(Input between, Output dst, global const float* x_table, int x_taps) {
    resample(between, dst, true, false, x_table, x_taps);
}
