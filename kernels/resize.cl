#include "klens_bytes.h"

enum { LANCZOS, BICUBIC, BILINEAR, AREA, NEAREST, LANCZOS3 };

#define COLOURS (KLENS_GRAY ? 1 : 3)
#define CHANNELS (COLOURS + !KLENS_OPAQUE)
#define CHANNEL_OF(p, c) (c == COLOURS ? p.a : c == 0 ? p.r : c == 1 ? p.g : p.b)
#define OF_CHANNELS(c) rgba(c[0], c[COLOURS / 2], c[COLOURS - 1], c[CHANNELS - 1])

// An axis has a table whose column i belongs to result pixel i. Row 0 holds the first source pixel that it
// takes, and the next rows the weights of that and the following ones. Rows are padded to whole lanes.
KLENS_INLINE int pitch_of(int length) { return (length + 15) & -16; }

// Places are counted in whole units, of which a source pixel has 2 * to and a result pixel 2 * from.
KLENS_INLINE float weight_at(long distance, int from, int to, int method, bool antialias) {
    if (method == NEAREST) return distance > -to && distance <= to;
    if (method == AREA) return clamp(from + to - (long)abs(distance), 0L, 2L * min(from, to));
    const float d = (float)abs(distance) / (2.0f * (antialias ? max(from, to) : to));
    if (method == BILINEAR) return max(1.0f - d, 0.0f);
    if (method == BICUBIC) return d < 1.0f ? (1.25f * d - 2.25f) * d * d + 1.0f : d < 2.0f ? -0.75f * (d - 1.0f) * (d - 2.0f) * (d - 2.0f) : 0.0f;
    const float lobes = method == LANCZOS ? 4.0f : 3.0f;
    return d == 0.0f ? 1.0f : d < lobes ? lobes * sinpi(d) * sinpi(d / lobes) / (M_PI_F * M_PI_F * d * d) : 0.0f;
}

KLENS_INLINE void fill_column(global float* table, int i, int from, int to, int taps, int method, bool antialias) {
    const int pitch = pitch_of(to);
    if (i >= pitch) return;
    const long centre = (2L * min(i, to - 1) + 1) * from;
    // Shifted by `taps` pixels meanwhile, so that the division rounds down.
    const int first = (int)((centre + (taps + 1L) * to) / (2L * to)) - taps;
    float total = 0.0f;
    for (int t = 0; t < taps; ++t) total += table[(t + 1) * pitch + i] = weight_at((2L * (first + t) + 1) * to - centre, from, to, method, antialias);
    for (int t = 0; t < taps; ++t) table[(t + 1) * pitch + i] /= total;
    table[i] = first;
}

// From a weighted sum of premultiplied colours.
KLENS_INLINE Pixels finished(Pixels sum) {
    if (KLENS_OPAQUE) return rgba(sum.r, sum.g, sum.b, 1.0f);
    Pixels p = scaled(sum, sum.a > 1e-6f ? 1.0f / sum.a : 0.0f);
    p.a = sum.a > 1e-6f ? lane_min(sum.a, 1.0f) : 0.0f;  // Negative weights overshoot.
    return or_glow(p, sum, 1e-6f);
}

// The first of the two passes premultiplies, and the second undoes that. `size` is the pass's result's.
KLENS_INLINE Pixels resampled(Input src, int2 size, bool along_rows, bool first_pass, global const float* table, int taps) {
    const int x = item_x(), y = item_y(), pitch = pitch_of(along_rows ? size.x : size.y);
    if (x >= size.x || y >= size.y) return gray_of(0.0f, 0.0f);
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
    return first_pass ? sum : finished(sum);
}

/// Changes the picture's size.
///
/// Give a scale, or a width, a height or both; with one side, the other keeps the proportions. lanczos has four
/// lobes and lanczos3 three; bicubic has a = -0.75.
//: @category(Geometry and mixing) @example(scale=0.6) @keeps_opaque @keeps_gray
//: @pass @when(!halves) @size(max(new_width, new_height) + 15, 2) @group(32, 1)
kernel void resize_weights(float scale,   //: 0.5 [0.01, 8] @log  A factor on both sides, if width and height are 0
                           int width,     //: 0 [0, 32768] @log  In pixels; 0 leaves it open
                           int height,    //: 0 [0, 32768] @log  In pixels; 0 leaves it open
                           int method,    //: lanczos {lanczos, bicubic, bilinear, area, nearest, lanczos3}  How pixels are interpolated
                           int antialias, //: true  When shrinking, widen the window so that fine patterns do not alias; area and nearest ignore it
                           float factor,  //: = width > 0 ? width / input_width : height > 0 ? height / input_height : scale
                           int old_width,   //: = input_width
                           int old_height,  //: = input_height
                           int new_width,   //: = max(1, min(factor * input_width + 0.5, 2e9))
                           int new_height,  //: = height > 0 ? height : max(1, min(factor * input_height + 0.5, 2e9))
                           int window,      //: = method == 0 ? 8 : method == 1 ? 4 : method == 2 ? 2 : method == 5 ? 6 : method == 3
                           int widens,      //: = antialias || method == 3
                           int halves,      //: = method == 3 && old_width == 2 * new_width && old_height == 2 * new_height
                           int x_taps,      //: = max(1, ceil(window * max(1, widens * old_width / new_width)) + (method == 3))
                           int y_taps,      //: = max(1, ceil(window * max(1, widens * old_height / new_height)) + (method == 3))
                           int fits,        //: = cpu ? old_width <= 2.1 * new_width : 31 * old_width / new_width + x_taps <= 94 && 3 * old_height / new_height + y_taps <= 30
                           int is_direct,   //: = fits && !cpu && !halves && x_taps == 2 && y_taps == 2
                           global float* x_table,  //: [(x_taps + 1) * (new_width + 15)]
                           global float* y_table)  //: [(y_taps + 1) * (new_height + 15)]
{
    if (get_global_id(1) == 0) fill_column(x_table, get_global_id(0), old_width, new_width, x_taps, method, antialias);
    if (get_global_id(1) == 1) fill_column(y_table, get_global_id(0), old_height, new_height, y_taps, method, antialias);
}

#if HAS_BYTES
// The sums of pairs, for half a vector of the result.
typedef ushort HalfWords __attribute__((ext_vector_type(32)));

KLENS_INLINE HalfWords sums_of_four(global const uchar* upper, global const uchar* lower, int x) {
    const Words sum = widened(bytes_at(upper, x)) + widened(bytes_at(lower, x));
    const ulong16 pixels = __builtin_astype(sum, ulong16);
    return KLENS_GRAY ? sum.even + sum.odd : __builtin_astype(pixels.even + pixels.odd, HalfWords);
}
#endif

KLENS_INLINE Pixels sum_of_pairs(Input src, int x, int y) {
    const Pixels a = premultiplied(load(src, 2 * x, y)), b = premultiplied(load(src, 2 * x + LANES, y));
#if KLENS_CPU
#define PAIRS(c) ((lane)(a.c.even, b.c.even) + (lane)(a.c.odd, b.c.odd))
#else
#define PAIRS(c) (a.c + b.c)
#endif
    return rgba(PAIRS(r), PAIRS(g), PAIRS(b), PAIRS(a));
}

//: @pass @when(halves) @size(new_width, new_height) @item(cpu ? 128 : 1, cpu ? 1 : 2) @group(cpu ? 1 : 16, 8)
kernel void resize_half(Input src, Output dst) {
#if HAS_BYTES
    if (holds_bytes(src) && item_y() < size_of(dst).y) {
        global const uchar *upper = byte_row(src, 2 * item_y()), *lower = byte_row(src, 2 * item_y() + 1);
        for (int x = item_x(), end = min(x + KLENS_ITEM_X * LANES, size_of(dst).x); x < end; x += SPAN) {
            Words sums;
            sums.lo = sums_of_four(upper, lower, 2 * x), sums.hi = sums_of_four(upper, lower, 2 * x + SPAN);
            store_words(dst, x, item_y(), sums << 6);
        }
        return;
    }
#endif
    FOR_EACH_COLUMN(dst) {
#pragma unroll
        for (int row = 0; row < KLENS_ITEM_Y; ++row) {
            const int y = item_y() + row;
            const Pixels a = sum_of_pairs(src, x, 2 * y), b = sum_of_pairs(src, x, 2 * y + 1);
            store(dst, x, y, finished(rgba(0.25f * (a.r + b.r), 0.25f * (a.g + b.g), 0.25f * (a.b + b.b), 0.25f * (a.a + b.a))));
        }
    }
}

// Where the result `fits`, one kernel goes down the columns that a block needs, and then along its rows.
#if KLENS_CPU
typedef float Line[CHANNELS][KLENS_ITEM_X * LANES * 21 / 10 + 6 * LANES];

KLENS_INLINE void fill_line(Line line, Input src, int left, int count, global const float* weights, int pitch, int taps) {
    for (int i = 0; i < count; i += LANES) {
        Pixels sum = gray_of(0.0f, 0.0f);
        for (int t = 0, y = weights[0]; t < taps; ++t) {
            const Pixels p = KLENS_OPAQUE ? load_raw(src, left + i, y + t) : premultiplied(load(src, left + i, y + t));
            const float weight = weights[(t + 1) * pitch];
            sum = plus(sum, p, weight), sum.a += weight * p.a;
        }
        if (KLENS_OPAQUE) sum = from_raw(src, sum);
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) lane_write(line[c] + i, CHANNEL_OF(sum, c));
    }
}

// values[places], where those are below 8, or if `wide` below 16. A processor has one instruction for eight of them.
KLENS_INLINE float8 picked(const float* values, int8 places, bool wide) {
#ifdef HAS_AVX2
#define PICK __builtin_ia32_permvarsf256
#else
#define PICK(v, i) shuffle(v, as_uint8(i))
#endif
    const float8 low = PICK(lane_read(values).lo, places);
    return wide ? (places > 7 ? PICK(lane_read(values + 8).lo, places) : low) : low;
}

KLENS_INLINE Pixels along_line(Line line, int left, global const float* table, int pitch, int taps, bool wide) {
    const lane_int first = lane_to_int(lane_read(table)) - left;
    lane sums[CHANNELS] = {0.0f};
    for (int t = 0; t < taps; ++t) {
        const lane weight = lane_read(table + (t + 1) * pitch);
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c)
            sums[c] += weight * (lane)(picked(line[c] + first.s0 + t, first.lo - first.s0, wide), picked(line[c] + first.s8 + t, first.hi - first.s8, wide));
    }
    return OF_CHANNELS(sums);
}
#else
// The weight that source row y has for result row `row`.
KLENS_INLINE float weight_for(global const float* table, int row, int height, int y, int taps) {
    const int own = min(row, height - 1), t = y - (int)table[own];
    return t >= 0 && t < taps ? table[(t + 1) * pitch_of(height) + own] : 0.0f;
}
#endif

#if !KLENS_CPU
// Both directions at once, with no local memory.
KLENS_INLINE void resize_directly(Input src, Output dst, global const float* x_table, global const float* y_table, int2 taps, int2 size) {
    const int x = min(item_x(), size.x - 1), left = x_table[x];
    Pixels sums[KLENS_ITEM_Y];
#pragma unroll
    for (int row = 0; row < KLENS_ITEM_Y; ++row) {
        const int y = min(item_y() + row, size.y - 1), top = y_table[y];
        sums[row] = gray_of(0.0f, 0.0f);
#pragma unroll 4
        for (int i = 0; i < taps.x * taps.y; ++i) {
            const float weight = x_table[(1 + i % taps.x) * pitch_of(size.x) + x] * y_table[(1 + i / taps.x) * pitch_of(size.y) + y];
            const Pixels p = premultiplied(load(src, left + i % taps.x, top + i / taps.x));
            sums[row] = plus(sums[row], p, weight), sums[row].a += weight * p.a;
        }
    }
#pragma unroll
    for (int row = 0; row < KLENS_ITEM_Y; ++row) store(dst, item_x(), item_y() + row, finished(sums[row]));
}
#endif

// With two taps each way, a GPU is quicker without local memory.
//: @pass @when(is_direct) @size(new_width, new_height) @item(1, 4) @group(16, 8)
kernel void resize_direct(Input src, Output dst, global const float* x_table, global const float* y_table, int new_width, int new_height) {
#if !KLENS_CPU
    resize_directly(src, dst, x_table, y_table, (int2)(2, 2), (int2)(new_width, new_height));
#endif
}

//: @pass @when(fits && !halves && !is_direct) @size(new_width, new_height) @item(cpu ? 32 : 1, cpu ? 16 : 4) @group(cpu ? 1 : 32, cpu ? 1 : 4)
kernel void resize(Input src, Output dst, global const float* x_table, global const float* y_table, int x_taps, int y_taps,
                   int new_width, int new_height,
                   int wide)  //: = cpu && old_width > new_width @constant
{
    const int span = KLENS_CPU ? KLENS_ITEM_X * LANES : get_local_size(0), first = item_x() - (KLENS_CPU ? 0 : get_local_id(0));
    const int left = x_table[first], count = (int)x_table[min(first + span, new_width) - 1] - left + x_taps;
#if KLENS_CPU
    Line line __attribute__((aligned(64)));
    for (int y = item_y(); y < item_y() + KLENS_ITEM_Y && y < new_height; ++y) {
        fill_line(line, src, left, count, y_table + y, pitch_of(new_height), y_taps);
        FOR_EACH_COLUMN(dst) store(dst, x, y, finished(along_line(line, left, x_table + x, pitch_of(new_width), x_taps, wide)));
    }
#elif defined(KLENS_LITTLE_LOCAL_MEMORY)
    resize_directly(src, dst, x_table, y_table, (int2)(x_taps, y_taps), (int2)(new_width, new_height));
#else
    // A vector holds a work-item's four rows.
    local float4 all_weights[4][32], all_columns[4][CHANNELS][96];
    local float4* weights = all_weights[get_local_id(1)];
    const int y = item_y(), top = y_table[min(y, new_height - 1)], rows = (int)y_table[min(y + 3, new_height - 1)] - top + y_taps;
    for (int t = get_local_id(0); t < rows; t += span)
        weights[t] = (float4)(weight_for(y_table, y, new_height, top + t, y_taps), weight_for(y_table, y + 1, new_height, top + t, y_taps),
                              weight_for(y_table, y + 2, new_height, top + t, y_taps), weight_for(y_table, y + 3, new_height, top + t, y_taps));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < count; i += span) {
        float4 sums[CHANNELS] = {0.0f};
#pragma unroll 11
        for (int t = 0; t < rows; ++t) {
            const Pixels p = premultiplied(load(src, left + i, top + t));
#pragma unroll
            for (int c = 0; c < CHANNELS; ++c) sums[c] += weights[t] * CHANNEL_OF(p, c);
        }
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) all_columns[get_local_id(1)][c][i] = sums[c];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int x = min(item_x(), new_width - 1), start = (int)x_table[x] - left;
    float4 sums[CHANNELS] = {0.0f};
#pragma unroll 4
    for (int t = 0; t < x_taps; ++t) {
        const float weight = x_table[(t + 1) * pitch_of(new_width) + x];
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) sums[c] += weight * all_columns[get_local_id(1)][c][start + t];
    }
#pragma unroll
    for (int row = 0; row < 4; ++row) {
        float own[CHANNELS];
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) own[c] = row == 0 ? sums[c].x : row == 1 ? sums[c].y : row == 2 ? sums[c].z : sums[c].w;
        store(dst, item_x(), y + row, finished(OF_CHANNELS(own)));
    }
#endif
}

// Otherwise a pass along rows costs more, so it runs while there are fewer of them: first when enlarging, else last.

//: @pass @when(!fits && !halves && new_height > old_height) @size(new_width, old_height)
kernel void enlarge_x(Input src, Output between, global const float* x_table, int x_taps) {
    store(between, item_x(), item_y(), resampled(src, size_of(between), true, true, x_table, x_taps));
}

//: @pass @when(!fits && !halves && new_height > old_height) @size(new_width, new_height)
kernel void enlarge_y(Input between, Output dst, global const float* y_table, int y_taps) {
    store(dst, item_x(), item_y(), resampled(between, size_of(dst), false, false, y_table, y_taps));
}

//: @pass @when(!fits && !halves && new_height <= old_height) @size(old_width, new_height)
kernel void shrink_y(Input src, Output between, global const float* y_table, int y_taps) {
    store(between, item_x(), item_y(), resampled(src, size_of(between), false, true, y_table, y_taps));
}

//: @pass @when(!fits && !halves && new_height <= old_height) @size(new_width, new_height)
kernel void shrink_x(Input between, Output dst, global const float* x_table, int x_taps) {
    store(dst, item_x(), item_y(), resampled(between, size_of(dst), true, false, x_table, x_taps));
}
