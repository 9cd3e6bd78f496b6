#include "klens.h"

/// A small copy for the graph. Each of its pixels is the mean of 4x4 samples.
//: @size(columns, rows) @group(16, 4)
kernel void thumbnail(Input src,
                      int columns,                //: = max(1, min(width, min(112, 64 * width / height)))
                      int rows,                   //: = max(1, min(height, min(64, 112 * height / width)))
                      global float4* thumbnail)   //: [rows, columns] @output
{
    const int column = get_global_id(0), row = get_global_id(1);
    if (column >= columns || row >= rows) return;
    const float2 step = convert_float2(size_of(src)) / (float2)(4 * columns, 4 * rows);
    float4 sum = 0.0f;
    for (int i = 0; i < 16; ++i) {
        const Pixels p = load(src, (int)((4 * column + i % 4 + 0.5f) * step.x), (int)((4 * row + i / 4 + 0.5f) * step.y));
        sum += (float4)(lane_element(p.r, 0), lane_element(p.g, 0), lane_element(p.b, 0), lane_element(p.a, 0));
    }
    thumbnail[row * columns + column] = sum / 16.0f;
}
