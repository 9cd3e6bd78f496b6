// A quicker bilateral filter for the usual case on a GPU: a small window that is compiled in, on opaque 8-bit pixels.
// The work-group keeps its pixels in local memory. Their differences are whole numbers, so a table there can take over
// from the exponential unit, which otherwise sets the pace.
#include "klens_bilateral.h"
#include "klens_colour.h"

#if UNROLLED && KLENS_FIXED_radius <= 5 && defined(KLENS_FIXED_mode) && KLENS_BITS_src == 8 && KLENS_OPAQUE && !defined(KLENS_FOREIGN_LAUNCH) && \
    !defined(KLENS_LITTLE_LOCAL_MEMORY)
#define REACH KLENS_FIXED_radius
#define GROUP_X 32
#define GROUP_Y 8
#define TILE_X (GROUP_X + 2 * REACH)
#define TILE_Y (GROUP_Y * ROWS + 2 * REACH)
#define DIFFERENCES (3 * 255 + 1)

// The sum over the bytes.
KLENS_INLINE uint absolute_differences(uint a, uint b) {
#ifdef __NV_CL_C_VERSION  // That compiler takes PTX, and does not find this instruction by itself.
    uint sum;
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(0));
    return sum;
#else
    const uchar4 apart = abs_diff(as_uchar4(a), as_uchar4(b));
    return apart.x + apart.y + apart.z;
#endif
}

// A tile's entry is a colour, and in w the whole numbers that lead into `likeness`.
KLENS_INLINE float4 tile_entry(Pixels p, float scale) {
    const uint red = as_uint(fma(p.r, 255.0f, KLENS_ROUNDER)) & 0xff, green = as_uint(fma(p.g, 255.0f, KLENS_ROUNDER)) & 0xff,
               blue = as_uint(fma(p.b, 255.0f, KLENS_ROUNDER)) & 0xff;
    // These have a high bit, lest a driver take them for denormals.
    if (KLENS_FIXED_mode == JOINT) return (float4)(p.r, p.g, p.b, as_float(red | green << 8 | blue << 16 | 1u << 30));
    return (float4)(p.r * scale, p.g * scale, p.b * scale, as_float(4 * blue | 4 * green << 16 | 1u << 30));
}

KLENS_INLINE void joint_means(float3* means, local const float4* own, local const float* likeness, constant float* nearness) {
    float4 sums[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; ++row) sums[row] = (float4)(own[row * TILE_X].xyz, 1.0f);
#pragma unroll
    for (int x = -REACH; x <= REACH; ++x) {
#pragma unroll
        for (int y = -REACH; y < REACH + ROWS; ++y) {
            const float4 p = own[y * TILE_X + x];
#pragma unroll
            for (int row = 0; row < ROWS; ++row) {
                const int squared = x * x + (y - row) * (y - row);
                if (squared == 0 || squared > REACH * REACH) continue;
                const float w = nearness[squared] * likeness[absolute_differences(as_uint(p.w), as_uint(own[row * TILE_X].w))];
                sums[row] += w * (float4)(p.xyz, 1.0f);
            }
        }
    }
#pragma unroll
    for (int row = 0; row < ROWS; ++row) means[row] = sums[row].xyz * native_recip(sums[row].w);
}

// A channel's offset into `likeness`, in bytes.
KLENS_INLINE int offset_of(float4 entry, int shift) { return as_uint(entry.w) >> shift & 0xfff; }

// Red does without the table, so that both it and the exponential unit have work.
KLENS_INLINE void channel_means(float3* means, local const float4* own, local const float* likeness, constant float* nearness,
                                float space_scale, float scale) {
    float3 sums[ROWS], weights[ROWS];
    float4 centres[ROWS];
    local const char *by_green[ROWS], *by_blue[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        sums[row] = weights[row] = 0.0f, centres[row] = own[row * TILE_X];
        by_green[row] = (local const char*)(likeness + 255) - offset_of(centres[row], 16);
        by_blue[row] = (local const char*)(likeness + 255) - offset_of(centres[row], 0);
    }
#pragma unroll 1
    for (int x = -REACH; x <= REACH; ++x) {
#pragma unroll
        for (int y = -REACH; y < REACH + ROWS; ++y) {
            const float4 p = own[y * TILE_X + x];
#pragma unroll
            for (int row = 0; row < ROWS; ++row) {
                const int along = (y - row) * (y - row);
                if (along > REACH * REACH) continue;
                const float red = p.x - centres[row].x, near = nearness[x * x + along];
                const float3 w = (float3)(falloff((x * x + along) * space_scale - red * red),
                                          near * *(local const float*)(by_green[row] + offset_of(p, 16)),
                                          near * *(local const float*)(by_blue[row] + offset_of(p, 0)));
                sums[row] += w * p.xyz, weights[row] += w;
            }
        }
    }
#pragma unroll
    for (int row = 0; row < ROWS; ++row) means[row] = sums[row] * native_recip(weights[row] * scale);
}

KLENS_INLINE void bilateral_tile(float3* means, local float4* tile, local float* likeness, Input src, Window window, constant float* nearness) {
    const int member = get_local_id(1) * GROUP_X + get_local_id(0);
    const int left = get_group_id(0) * GROUP_X - REACH, top = get_group_id(1) * GROUP_Y * ROWS - REACH;
    const float scale = native_sqrt(-window.range_scale);
    for (int i = member; i < DIFFERENCES; i += GROUP_X * GROUP_Y) {
        const float apart = (KLENS_FIXED_mode == JOINT ? i : i - 255) * (1.0f / 255.0f);
        likeness[i] = falloff(apart * apart * window.range_scale);
    }
    for (int i = member; i < TILE_X * TILE_Y; i += GROUP_X * GROUP_Y) tile[i] = tile_entry(load(src, left + i % TILE_X, top + i / TILE_X), scale);
    barrier(CLK_LOCAL_MEM_FENCE);

    local const float4* own = tile + (get_local_id(1) * ROWS + REACH) * TILE_X + get_local_id(0) + REACH;
    if (KLENS_FIXED_mode == JOINT) joint_means(means, own, likeness, nearness);
    if (KLENS_FIXED_mode == CHANNEL) channel_means(means, own, likeness, nearness, window.space_scale, scale);
}

// Ends the kernel, unless the driver or the tuner has changed the work-group's shape.
#define TRY_BILATERAL_TILE(src, dst, window, nearness)                                               \
    local float4 tile[TILE_X * TILE_Y];                                                              \
    local float likeness[DIFFERENCES];                                                               \
    if (get_local_size(0) == GROUP_X && get_local_size(1) == GROUP_Y) {                              \
        float3 colours[ROWS];                                                                        \
        bilateral_tile(colours, tile, likeness, src, window, nearness);                              \
        _Pragma("unroll") for (int row = 0; row < ROWS; ++row)                                       \
            store(dst, item_x(), item_y() + row, rgba(colours[row].x, colours[row].y, colours[row].z, 1.0f)); \
        return;                                                                                      \
    }
#else
#define TRY_BILATERAL_TILE(src, dst, window, nearness)
#endif
