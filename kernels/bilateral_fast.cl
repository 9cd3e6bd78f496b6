#include "klens_colour.h"

#define MOST_LEVELS 26

// Entry (level * rows + row) * columns + column of a grid holds, for R, G and B, the weighted sum of the
// values near that level in `lo`, and their weight in `hi`.

// Shares a pixel between the two levels around its value.
KLENS_INLINE void add_to_levels(float4* bins, float value, float alpha, int levels) {
    const float position = value * (levels - 1);
    const int below = (int)position;
    const float upper = alpha * (position - below), lower = alpha - upper;
    bins[below] += (float4)(lower * value, lower, upper * value, upper);
}

KLENS_INLINE float2 near_level(const float4* bins, int level, int levels, constant float* across_levels) {
    float2 sum = 0.0f;
    for (int i = max(level - 3, 0); i <= level + 3 && i < levels; ++i) {
        sum += across_levels[i - level + 3] * (bins[i].lo + (i > 0 ? bins[i - 1].hi : (float2)(0.0f)));
    }
    return sum;
}

// Blurs along a line of `length` entries that lie `stride` apart; `at` is the place on it of entry `index`.
KLENS_INLINE float8 blurred(global const float8* grid, int index, int at, int length, int stride, int reach, constant float* weight) {
    float8 sum = 0.0f;
    for (int t = -reach; t <= reach; ++t) {
        const int step = at + t < 0 ? -at : at + t >= length ? length - 1 - at : t;
        sum += weight[reach + t] * grid[index + step * stride];
    }
    return sum;
}

/// An approximate bilateral whose cost does not grow with the radius.
///
/// It stands in for bilateral with mode=channel and no limit to the radius.
/// A bilateral grid: the picture is summed into cells about sigma_space wide and levels about sigma_range
/// apart, which are blurred and then read back at each pixel's place and value. What lies outside 0 to 1
/// passes unsmoothed. Alpha is kept.
//: @category(Smoothing) @example(sigma_space=8) @keeps_opaque @keeps_gray
//: @pass @size(columns, rows) @group(32, cpu ? 1 : 2)
kernel void grid_fill(Input src,
                      float sigma_space,  //: 12 [4, 100] @log  How slowly weight falls with distance, in pixels
                      float sigma_range,  //: 0.1 [0.04, 1] @log  How different a value may be and still count
                      int cell,           //: = min(sigma_space, 24)
                      int columns,        //: = ceil(width / cell)
                      int rows,           //: = ceil(height / cell)
                      int levels,         //: = ceil(1 / sigma_range) + 1
                      // Filling and reading the grid blur a little themselves, which is taken off here.
                      constant float* across_levels,  //: [7] = exp(-0.5 * (i - 3)^2 / ((sigma_range * (levels - 1))^2 - 1 / 4))
                      global float8* grid)            //: [levels * rows, columns]
{
    const int column = get_global_id(0), row = get_global_id(1);
    if (column >= columns || row >= rows) return;
    float4 bins[3][MOST_LEVELS];
    for (int i = 0; i < levels; ++i) bins[0][i] = bins[1][i] = bins[2][i] = 0.0f;
    for (int dy = 0; dy < cell; ++dy) {
        for (int dx = 0; dx < cell; dx += LANES) {
            const Pixels p = clamped(load(src, column * cell + dx, row * cell + dy));
            for (int i = 0; i < LANES && dx + i < cell; ++i) {
                const float alpha = KLENS_OPAQUE ? 1.0f : lane_element(p.a, i);
                add_to_levels(bins[0], lane_element(p.r, i), alpha, levels);
                add_to_levels(bins[1], lane_element(p.g, i), alpha, levels);
                add_to_levels(bins[2], lane_element(p.b, i), alpha, levels);
            }
        }
    }
    for (int level = 0; level < levels; ++level) {
        const float2 r = near_level(bins[0], level, levels, across_levels), g = near_level(bins[1], level, levels, across_levels),
                     b = near_level(bins[2], level, levels, across_levels);
        grid[(level * rows + row) * columns + column] = (float8)(r.x, g.x, b.x, 0.0f, r.y, g.y, b.y, 0.0f);
    }
}

//: @pass @size(columns, rows * levels) @group(32, 4)
kernel void grid_blur_x(global const float8* grid, int columns, int rows, int levels,
                        int reach,                     //: = ceil(2.5 * sigma_space / cell)
                        constant float* across_cells,  //: [2 * reach + 1] = exp(-0.5 * (i - reach)^2 / ((sigma_space / cell)^2 - 1 / 4))
                        global float8* wide)           //: [levels * rows, columns]
{
    const int column = get_global_id(0), line = get_global_id(1), index = line * columns + column;
    if (column < columns && line < rows * levels) wide[index] = blurred(grid, index, column, columns, 1, reach, across_cells);
}

//: @pass @size(columns, rows * levels) @group(32, 4)
kernel void grid_blur_y(global const float8* wide, int columns, int rows, int levels, int reach, constant float* across_cells,
                        global float4* means)  //: [levels * rows, columns]
{
    const int column = get_global_id(0), line = get_global_id(1), index = line * columns + column;
    if (column >= columns || line >= rows * levels) return;
    const float8 sum = blurred(wide, index, line % rows, rows, columns, reach, across_cells);
    means[index] = sum.lo / (sum.hi + 1e-30f);
}

// Two neighbouring entries along one axis of the grid, as offsets in floats, and the second one's share.
typedef struct { lane_int first, second; lane share; } Between;

KLENS_INLINE Between between(lane position, int length, int stride) {
    position = lane_clamp(position, 0.0f, length - 1);
    const lane_int first = lane_to_int(position);
    const Between b = {first * stride, min(first + 1, (lane_int)(length - 1)) * stride, position - lane_from_int(first)};
    return b;
}

KLENS_INLINE lane read_line(global const float* means, lane_int start, Between x) {
    return lane_mix(lane_gather(means, start + x.first), lane_gather(means, start + x.second), x.share);
}

KLENS_INLINE lane smoothed(lane value, global const float* means, Between x, Between y, int levels, int level_stride) {
    const lane inside = lane_clamp(value, 0.0f, 1.0f);
    const Between z = between(inside * (float)(levels - 1), levels, level_stride);
    const lane lower = lane_mix(read_line(means, z.first + y.first, x), read_line(means, z.first + y.second, x), y.share);
    const lane upper = lane_mix(read_line(means, z.second + y.first, x), read_line(means, z.second + y.second, x), y.share);
    return value - inside + lane_mix(lower, upper, z.share);
}

//: @pass @group(cpu ? 16 : 32, cpu ? 8 : 4)
kernel void grid_read(Input src, Output dst, global const float4* means, int cell, int columns, int rows, int levels) {
    const int x = item_x(), y = item_y(), stride = 4 * columns * rows;
    const Between across = between((lane_from_int(lane_columns(x)) + 0.5f) * (1.0f / cell) - 0.5f, columns, 4);
    const Between down = between((y + 0.5f) * (1.0f / cell) - 0.5f, rows, 4 * columns);
    global const float* channels = (global const float*)means;
    const Pixels p = load(src, x, y);
    const Pixels result = {smoothed(p.r, channels, across, down, levels, stride), smoothed(p.g, channels + 1, across, down, levels, stride),
                           smoothed(p.b, channels + 2, across, down, levels, stride), p.a};
    store(dst, x, y, if_visible(result, p));
}
