#include "klens_colour.h"

// A work-group filters a tile of ROWS rows and at most TILE columns. For each offset in the search window
// it sums the squared differences down the patches' columns once, and its pixels share those sums.
#define ROWS KLENS_ITEM_Y
#define RUN KLENS_ITEM_X
#define TILE 128
#define PATCH KLENS_FIXED_patch

#if KLENS_CPU
#define MEET()  // The group is one work-item.
#else
#define MEET() barrier(CLK_LOCAL_MEM_FENCE)
#endif

typedef float Columns[ROWS][TILE + 2 * PATCH + LANES];

KLENS_INLINE void sum_columns(local Columns columns, int column, Input src, int x, int y, int dx, int dy) {
    lane squared[ROWS + 2 * PATCH];
#pragma unroll
    for (int t = 0; t < ROWS + 2 * PATCH; ++t) {
        const int row = y + t - PATCH;
        const Pixels d = minus(premultiplied(load(src, x + dx, row + dy)), premultiplied(load(src, x, row)));
        squared[t] = d.r * d.r + d.g * d.g + d.b * d.b;
    }
    // Two neighbouring rows share all but one term each.
#pragma unroll
    for (int row = 0; row < ROWS; row += 2) {
        lane common = 0.0f;
#pragma unroll
        for (int t = 1; t <= 2 * PATCH; ++t) common += squared[row + t];
        lane_write(&columns[row][column], common + squared[row]);
        lane_write(&columns[row + 1][column], common + squared[row + 2 * PATCH + 1]);
    }
}

/// Removes noise by averaging pixels whose surroundings look alike.
///
/// It is slow, and keeps fine detail.
/// Non-local means: a pixel in the search window has the weight exp(-d / strength^2), where d is the mean
/// squared difference between the two patches. Alpha is kept.
//: @category(Smoothing) @reach(search + patch) @keeps_opaque @keeps_gray @item(cpu ? 8 : 1, cpu ? 16 : 8) @group(cpu ? 1 : 128, 1)
kernel void nlmeans(Input src, Output dst,
                    float strength,  //: 0.06 [0.005, 0.5] @log  A little more than the noise's standard deviation
                    int patch,       //: 1 [0, 4] @constant  How far the compared patches reach, in pixels
                    int search,      //: 5 [1, 15]  How far similar patches are sought, in pixels
                    float scale)     //: = -1 / log(2) / strength^2 / (3 * (2 * patch + 1)^2)
{
    local Columns columns;
    const int x = item_x(), y = item_y();
    const int own = get_local_id(0) * RUN * LANES, width = get_local_size(0) * RUN * LANES;
    Pixels sums[RUN][ROWS];  // Alpha holds the weight.
    for (int k = 0; k < RUN; ++k) {
        UNROLL_ON_GPU
        for (int row = 0; row < ROWS; ++row) sums[k][row] = gray_of(0.0f, 0.0f);
    }
#pragma unroll 1
    for (int offset = 0; offset < (2 * search + 1) * (2 * search + 1); ++offset) {
        const int dx = offset % (2 * search + 1) - search, dy = offset / (2 * search + 1) - search;
#pragma unroll 1
        for (int i = get_local_id(0) * LANES; i < width + 2 * PATCH; i += get_local_size(0) * LANES) {
            sum_columns(columns, i, src, x - own - PATCH + i, y, dx, dy);
        }
        MEET();
        UNROLL_ON_GPU
        for (int row = 0; row < ROWS; ++row) {
            for (int k = 0; k < RUN; ++k) {
                lane distance = lane_read(&columns[row][own + k * LANES]);
#pragma unroll
                for (int t = 1; t <= 2 * PATCH; ++t) distance += lane_read(&columns[row][own + k * LANES + t]);
                const Pixels p = load(src, x + k * LANES + dx, y + row + dy);
                const lane weight = falloff(distance * scale) * coverage(p);
                sums[k][row] = plus(sums[k][row], p, weight);
                sums[k][row].a += weight;
            }
        }
        MEET();
    }
    for (int k = 0; k < RUN; ++k) {
        UNROLL_ON_GPU
        for (int row = 0; row < ROWS; ++row) {
            const Pixels p = load(src, x + k * LANES, y + row), mean = scaled(sums[k][row], 1.0f / sums[k][row].a);
            store(dst, x + k * LANES, y + row, if_visible(rgba(mean.r, mean.g, mean.b, p.a), p));
        }
    }
}
