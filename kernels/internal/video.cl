// Between a picture and the planes of a VideoFormat. Chroma is interpolated linearly from where it is sited.
#include "klens_yuv.h"

// All but the sizes are constants, so most of what follows folds away. Sites are in half pixels.
typedef struct {
    int2 size, chroma_size;
    int bytes, planes, half_width, half_height, site_x, site_y;
} Planes;

KLENS_INLINE Planes planes_of(int2 size, int bytes, int planes, int half_width, int half_height, int site_x, int site_y) {
    const Planes p = {size, (int2)((size.x + half_width) >> half_width, (size.y + half_height) >> half_height),
                      bytes, planes, half_width, half_height, site_x, site_y};
    return p;
}

KLENS_INLINE int2 plane_size(Planes p, int plane) { return plane % 3 == 0 ? p.size : p.chroma_size; }

KLENS_INLINE long row_start(Planes p, int plane, int y) {
    const long luma = (long)p.size.x * p.size.y, chroma = (long)p.chroma_size.x * p.chroma_size.y;
    return ((plane == 0 ? 0 : luma + (plane - 1) * chroma) + (long)y * plane_size(p, plane).x) * p.bytes;
}

KLENS_INLINE int within(int at, int count) { return at < 0 ? 0 : at >= count ? count - 1 : at; }

// Outside the plane, its edge repeats. A lane that `is_inside` is known to need none of that across.
KLENS_INLINE lane read_samples(global const uchar* frame, Planes p, int plane, int x, int y, bool is_inside) {
    const int2 size = plane_size(p, plane);
    global const uchar* row = frame + row_start(p, plane, within(y, size.y));
    global const ushort* wide = (global const ushort*)row;
#if KLENS_CPU
    if (is_inside) return p.bytes == 1 ? KLENS_CONVERT(float16, KLENS_LOAD(uchar, row + x)) : KLENS_CONVERT(float16, KLENS_LOAD(ushort, wide + x));
#endif
    lane samples;
    UNROLL_ON_GPU for (int i = 0; i < LANES; ++i) ((float*)&samples)[i] = p.bytes == 1 ? row[within(x + i, size.x)] : wide[within(x + i, size.x)];
    return samples;
}

KLENS_INLINE void write_samples(global uchar* frame, Planes p, int plane, int x, int y, lane samples, float most) {
    const int2 size = plane_size(p, plane);
    if (y >= size.y) return;
    global uchar* row = frame + row_start(p, plane, y);
    const lane_int codes = lane_to_int(lane_clamp(samples + 0.5002f, 0.0f, most));
#if KLENS_CPU
    if (x + LANES <= size.x) {
        if (p.bytes == 1) KLENS_STORE(uchar, row + x, KLENS_CONVERT(uchar16, codes));
        if (p.bytes == 2) KLENS_STORE(ushort, (global ushort*)row + x, KLENS_CONVERT(ushort16, codes));
        return;
    }
#endif
    const lane_int partial = codes;
    UNROLL_ON_GPU for (int i = 0; i < LANES && x + i < size.x; ++i) {
        if (p.bytes == 1) row[x + i] = ((const int*)&partial)[i];
        if (p.bytes == 2) ((global ushort*)row)[x + i] = ((const int*)&partial)[i];
    }
}

KLENS_INLINE lane affine(float4 row, lane a, lane b, lane c) { return row.w + row.x * a + row.y * b + row.z * c; }

// Chroma for the two lanes of pixels at `x`, from one row of its plane.
KLENS_INLINE void read_chroma(lane* two, global const uchar* frame, Planes p, int plane, int x, int y, bool is_inside) {
    if (!p.half_width) {
        two[0] = read_samples(frame, p, plane, x, y, is_inside), two[1] = read_samples(frame, p, plane, x + LANES, y, is_inside);
        return;
    }
    const lane own = read_samples(frame, p, plane, x / 2, y, is_inside);
    const lane left = p.site_x == 0 ? own : lane_mix(own, read_samples(frame, p, plane, x / 2 - 1, y, is_inside), 0.25f);
    const lane right = lane_mix(own, read_samples(frame, p, plane, x / 2 + 1, y, is_inside), 0.5f - 0.25f * p.site_x);
    two[0] = lane_of(left, right, 0), two[1] = lane_of(left, right, 1);
}

KLENS_INLINE void unpack_block(global const uchar* frame, Output picture, Planes p, int x, int top, const float4* rows, float most, bool is_inside) {
    // By plane; then the block's two rows, or with half the height the rows before, at and after it; then by lane.
    lane chroma[2][3][2];
#pragma unroll
    for (int i = 0; i < 6; ++i) {
        if (p.planes > 1) read_chroma(chroma[i / 3][i % 3], frame, p, 1 + i / 3, x, p.half_height ? top / 2 - 1 + i % 3 : top + i % 3, is_inside);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const int row = i / 2, k = i % 2, quarters = 2 * row - p.site_y;
        lane c[2] = {0.0f, 0.0f};
#pragma unroll
        for (int plane = 0; plane < 2; ++plane) {
            if (p.planes > 1 && !p.half_height) c[plane] = chroma[plane][row][k];
            if (p.planes > 1 && p.half_height) c[plane] = lane_mix(chroma[plane][1][k], chroma[plane][quarters < 0 ? 0 : 2][k], 0.25f * (quarters < 0 ? -quarters : quarters));
        }
        const lane y = read_samples(frame, p, 0, x + k * LANES, top + row, is_inside);
        const lane alpha = p.planes == 4 ? read_samples(frame, p, 3, x + k * LANES, top + row, is_inside) * (1.0f / most) : (lane)(1.0f);
        store(picture, x + k * LANES, top + row, rgba(affine(rows[0], y, c[0], c[1]), affine(rows[1], y, c[0], c[1]), affine(rows[2], y, c[0], c[1]), alpha));
    }
}

// Whether the picture's bytes are the frame's. `is_plain` says that the frame is one full-range plane of bytes.
#if KLENS_CPU
#define COPIES(picture, is_plain) (is_plain && picture.channels == 1 && picture.bits == 8)

KLENS_INLINE void copy_bytes(global uchar* to, global const uchar* from, int x, int end) {
    for (; x + LANES <= end; x += LANES) KLENS_STORE(uchar, to + x, KLENS_LOAD(uchar, from + x));
    for (; x < end; ++x) to[x] = from[x];
}
#endif

/// The picture is of whole numbers, so colours beyond its range are clipped.
//: @item(cpu ? 32 : 2, 2) @group(cpu ? 1 : 32, 4)
kernel void unpack_video(global const uchar* frame, Output picture,
                         int bytes,        //: 1 @constant
                         int planes,       //: 3 @constant
                         int half_width,   //: 1 @constant
                         int half_height,  //: 1 @constant
                         int site_x,       //: 0 @constant
                         int site_y,       //: 1 @constant
                         int is_plain,     //: 0 @constant
                         float4 row0, float4 row1, float4 row2, float most)
{
    const Planes p = planes_of(size_of(picture), bytes, planes, half_width, half_height, site_x, site_y);
    const float4 rows[3] = {row0, row1, row2};
    const int end = min(item_x() + KLENS_ITEM_X * LANES, p.size.x);
#if KLENS_CPU
    if (COPIES(picture, is_plain)) {
        for (int y = item_y(); y < min(item_y() + 2, p.size.y) && item_x() < end; ++y) {
            copy_bytes(klens_row_start(picture, y) + LANES, frame + row_start(p, 0, y), item_x(), end);
            klens_mend_margins(picture, item_x(), end - item_x(), y, 1);
        }
        return;
    }
#endif
    for (int x = item_x(); x < end && item_y() < p.size.y; x += 2 * LANES) {
        if (KLENS_CPU && x > 0 && x + 2 * LANES < p.size.x) {
            unpack_block(frame, picture, p, x, item_y(), rows, most, true);
        } else {
            unpack_block(frame, picture, p, x, item_y(), rows, most, false);
        }
    }
}

// The share of a chroma sample that a pixel gives, by their distance in half pixels. It is a tent, or the filter
// that `undoes` linear interpolation, so that chroma which no filter has changed comes back as it was.
KLENS_INLINE float share_at(int distance, int undoes) {
    const int d = distance < 0 ? -distance : distance;
    if (undoes) return d < 2 ? 0.75f : d == 2 ? 0.25f : d == 3 ? -0.25f : d == 4 ? -0.125f : 0.0f;
    return d < 4 ? 0.5f - 0.125f * d : 0.0f;
}

// At an odd size, the last centred sample has one pixel of its two. This much more of its slope makes up for the other.
#define LONE_SHARE 0.25f

KLENS_INLINE Pixels load_clamped(Input picture, int x, int y) { return KLENS_DEPTH == 32 ? clamped(load(picture, x, y)) : load(picture, x, y); }
KLENS_INLINE lane sample_of(float4 row, Pixels p) { return affine(row, p.r, p.g, p.b); }

// One lane of chroma from the two lanes of pixels at `x`, and their neighbours.
KLENS_INLINE lane halved_across(Input picture, float4 row, int x, int y, const Pixels* two, int site, int undoes) {
    const lane a = sample_of(row, two[0]), b = sample_of(row, two[1]), left = side_of(a, b, 0), right = side_of(a, b, 1);
    const lane before = sample_of(row, load_clamped(picture, x - 2, y)), after = sample_of(row, load_clamped(picture, x + 2 * LANES, y));
#if KLENS_CPU
    const lane taps[5] = {(lane)(before.s0, left.lo, left.s89ab, left.scde), (lane)(before.s1, right.lo, right.s89ab, right.scde), left, right,
                          (lane)(left.s123, left.s4567, left.hi, after.s0)};
#else
    const lane taps[5] = {before, sample_of(row, load_clamped(picture, x - 1, y)), left, right, after};
#endif
    lane sum = 0.0f;
#pragma unroll
    for (int k = 0; k < 5; ++k) {
        if (share_at(2 * k - 4 - site, undoes) != 0.0f) sum += share_at(2 * k - 4 - site, undoes) * taps[k];
    }
    if (undoes && site == 1) sum += 2 * lane_columns(0) + x == size_of(picture).x - 1 ? LONE_SHARE * (left - taps[1]) : 0.0f;
    return sum;
}

//: @item(2, cpu ? 16 : 4) @group(cpu ? 16 : 32, cpu ? 1 : 4)
kernel void pack_video(Input picture, global uchar* frame,
                       int bytes,        //: 1 @constant
                       int planes,       //: 3 @constant
                       int half_width,   //: 1 @constant
                       int half_height,  //: 1 @constant
                       int site_x,       //: 0 @constant
                       int site_y,       //: 1 @constant
                       int undoes,       //: 0 @constant
                       int is_plain,     //: 0 @constant
                       float4 row0, float4 row1, float4 row2, float most)
{
    const Planes p = planes_of(size_of(picture), bytes, planes, half_width, half_height, site_x, site_y);
    const int x = item_x(), top = item_y(), lanes = half_width ? 1 : 2;
    if (x >= p.size.x || top >= p.size.y) return;
#if KLENS_CPU
    if (COPIES(picture, is_plain)) {
        // A work-group's first item takes its whole rows.
        const int end = min(x + (int)get_local_size(0) * 2 * LANES, p.size.x);
        for (int y = top; get_local_id(0) == 0 && y < min(top + KLENS_ITEM_Y, p.size.y); ++y)
            copy_bytes(frame + row_start(p, 0, y), klens_address(picture, 0, y), x, end);
        return;
    }
#endif
    // The rows from two above the work-item's to two below, by plane and lane.
    lane chroma[KLENS_ITEM_Y + 4][2][2];
    const int first = !half_height ? 0 : site_y == 0 ? -2 : -1, end = KLENS_ITEM_Y + (!half_height ? 0 : site_y == 2 ? 2 : 1);
    UNROLL_ON_GPU for (int row = first; row < end; ++row) {
        const Pixels two[2] = {load_clamped(picture, x, top + row), load_clamped(picture, x + LANES, top + row)};
#pragma unroll
        for (int k = 0; k < 2; ++k) {
            if (row >= 0 && row < KLENS_ITEM_Y) write_samples(frame, p, 0, x + k * LANES, top + row, sample_of(row0, two[k]), most);
            if (row >= 0 && row < KLENS_ITEM_Y && planes == 4) write_samples(frame, p, 3, x + k * LANES, top + row, two[k].a * most, most);
            if (half_width) chroma[row + 2][k][0] = halved_across(picture, k == 0 ? row1 : row2, x, top + row, two, site_x, undoes);
            if (!half_width) chroma[row + 2][0][k] = sample_of(row1, two[k]), chroma[row + 2][1][k] = sample_of(row2, two[k]);
        }
    }
    UNROLL_ON_GPU for (int row = 0; row < KLENS_ITEM_Y && planes > 1; row += 1 + half_height) {
#pragma unroll
        for (int i = 0; i < 2 * lanes; ++i) {
            lane sum = half_height ? (lane)(0.0f) : chroma[row + 2][i % 2][i / 2];
#pragma unroll
            for (int k = 0; k < 6; ++k) {
                const float share = share_at(2 * k - 4 - site_y, undoes);
                if (half_height && share != 0.0f) sum += share * chroma[row + k][i % 2][i / 2];
            }
            if (half_height && undoes && site_y == 1 && top + row == p.size.y - 1)
                sum += LONE_SHARE * (chroma[row + 2][i % 2][i / 2] - chroma[row + 1][i % 2][i / 2]);
            write_samples(frame, p, 1 + i % 2, (x >> half_width) + i / 2 * LANES, (top + row) >> half_height, sum, most);
        }
    }
}

/// Applies an EXIF orientation.
//: @item(1, cpu ? 16 : 1) @group(cpu ? 4 : 16, cpu ? 1 : 16)
kernel void orient(Output picture, Input stored, int orientation) {
    const bool turned = orientation >= 5, mirror_x = orientation == 2 || orientation == 3 || orientation >= 7;
    const bool mirror_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    for (int y = item_y(); y < item_y() + KLENS_ITEM_Y; ++y) {
        const lane_int u = turned ? (lane_int)(y) : lane_columns(item_x()), v = turned ? lane_columns(item_x()) : (lane_int)(y);
        store(picture, item_x(), y, load_each(stored, mirror_x ? size_of(stored).x - 1 - u : u, mirror_y ? size_of(stored).y - 1 - v : v));
    }
}
