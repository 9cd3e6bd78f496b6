// FLIP, as defined by Andersson and others: "FLIP: A Difference Evaluator for Alternating Images" (2020), and for
// floats "Visualizing Errors in Rendered High Dynamic Range Images" (2021). engine/analysis/flip.cpp runs these
// kernels over a band of rows at a time, and makes the filters' weights.
#include "klens.h"
#include "klens_partial.h"

#define REACH 10
#define TAPS (2 * REACH + 1)

// The runs of TAPS weights. The eye's sensitivity to blue-yellow is the sum of two Gaussians.
enum { LIGHT, RED_GREEN, BLUE_WIDE, BLUE_NARROW, BELL, EDGE, POINT, FILTERS };

typedef struct { lane x, y, z; } Triple;

// NaN counts as black.
KLENS_INLINE lane bounded(lane v, float most) { return v > 0.0f ? lane_min(v, most) : 0.0f; }

KLENS_INLINE lane luminance(lane r, lane g, lane b) { return 0.212636822f * r + 0.715182982f * g + 0.0721801965f * b; }

// From linear sRGB, as shares of white's.
KLENS_INLINE Triple xyz_of(lane r, lane g, lane b) {
    const Triple xyz = {0.433895389f * r + 0.376242373f * g + 0.189862239f * b, luminance(r, g, b),
                        0.0177524234f * r + 0.109465629f * g + 0.872781948f * b};
    return xyz;
}

// What a screen gives off, from 0 to 1. An `exposure` of 0 means that no tone mapping is wanted.
KLENS_INLINE lane emitted(lane v, int encoded, float exposure) {
    v = bounded(v, 1e30f);
    if (encoded) v = v > 0.04045f ? lane_pow((v + 0.055f) * (1.0f / 1.055f), 2.4f) : v * (1.0f / 12.92f);
    if (exposure == 0.0f) return v;
    v = lane_min(0.6f * exposure * v, 1e6f);  // Narkowicz's fit of the ACES curve.
    return lane_min(v * (2.51f * v + 0.03f) / (v * (2.43f * v + 0.59f) + 0.14f), 1.0f);
}

/// The rows from `first_row` on, as luminance and two opponent colours.
//: @group(cpu ? 16 : 32, 4)
kernel void flip_opponents(Input src, Output dst, int first_row, int encoded, float exposure) {
    const Pixels p = load(src, item_x(), first_row + item_y());
    const Triple c = xyz_of(emitted(p.r, encoded, exposure), emitted(p.g, encoded, exposure), emitted(p.b, encoded, exposure));
    const Pixels opponents = {c.y, c.x - c.y, c.y - c.z, 1.0f};
    store(dst, item_x(), item_y(), opponents);
}

KLENS_INLINE lane lab_curve(lane v) { return v > 216.0f / 24389.0f ? lane_pow(v, 1.0f / 3.0f) : v * (841.0f / 108.0f) + 4.0f / 29.0f; }

// L*a*b* of the nearest colour that a screen has, with Hunt's adjustment: dark colours are harder to tell apart.
KLENS_INLINE Triple perceived(lane light, lane red_green, lane blue_yellow) {
    const lane x = 0.950428545f * (light + red_green), z = 1.088900371f * (light - blue_yellow);
    const Triple c = xyz_of(bounded(3.241003275f * x - 1.537398934f * light - 0.498615861f * z, 1.0f),
                            bounded(-0.969224334f * x + 1.875930071f * light + 0.041554224f * z, 1.0f),
                            bounded(0.055639423f * x - 0.204011202f * light + 1.057148933f * z, 1.0f));
    const lane fy = lab_curve(c.y), lightness = 116.0f * fy - 16.0f;
    const Triple lab = {lightness, 5.0f * lightness * (lab_curve(c.x) - fy), 2.0f * lightness * (fy - lab_curve(c.z))};
    return lab;
}

KLENS_INLINE lane length_of(lane x, lane y) { return lane_sqrt(x * x + y * y); }

// The HyAB distance to the power 0.7. Green against blue gives 1, and 40% of that distance 0.95.
KLENS_INLINE lane colour_error(Triple p, Triple q) {
    const float green_to_blue = 41.2760984f;
    const lane share = lane_pow(lane_abs(p.x - q.x) + length_of(p.y - q.y, p.z - q.z), 0.7f) * (1.0f / green_to_blue);
    return share < 0.4f ? share * (0.95f / 0.4f) : 0.95f + (share - 0.4f) * (0.05f / 0.6f);
}

KLENS_INLINE void add_tap(lane* sums, Pixels p, global const float* weight) {
    sums[LIGHT] += weight[LIGHT * TAPS] * p.r, sums[RED_GREEN] += weight[RED_GREEN * TAPS] * p.g;
    sums[BLUE_WIDE] += weight[BLUE_WIDE * TAPS] * p.b, sums[BLUE_NARROW] += weight[BLUE_NARROW * TAPS] * p.b;
    sums[BELL] += weight[BELL * TAPS] * p.r, sums[EDGE] += weight[EDGE * TAPS] * p.r, sums[POINT] += weight[POINT * TAPS] * p.r;
}

/// Raises `errors` to the FLIP of two bands of opponents, which have REACH more rows at each end. Each work-item
/// walks down a strip, and leaves the sum of its errors between the columns `span`.
//: @item(1, cpu ? 128 : 32) @group(cpu ? 2 : 64, 1)
kernel void flip_errors(Input a, Input b, global const float* weights, global float* errors, global Partial* partials,
                        int width, int height, int2 span) {
    const int x = item_x(), top = item_y(), columns = (width + LANES - 1) / LANES;
    if (x >= width || top >= height) return;
    const int rows = min(KLENS_ITEM_Y, height - top);

    lane recent[TAPS][2][FILTERS];  // The last rows, filtered across.
    lane total = 0.0f;
    for (int taken = 0; taken < rows + 2 * REACH; ++taken) {
        lane of_a[FILTERS] = {0.0f}, of_b[FILTERS] = {0.0f};
        for (int k = 0; k < TAPS; ++k) {
            add_tap(of_a, load(a, x + k - REACH, top + taken), weights + k);
            add_tap(of_b, load(b, x + k - REACH, top + taken), weights + k);
        }
#pragma unroll
        for (int f = 0; f < FILTERS; ++f) recent[taken % TAPS][0][f] = of_a[f], recent[taken % TAPS][1][f] = of_b[f];
        if (taken < 2 * REACH) continue;

        Triple colour[2];
        lane edges[2], points[2];
#pragma unroll 1
        for (int side = 0; side < 2; ++side) {
            lane light = 0.0f, red_green = 0.0f, blue_yellow = 0.0f, edge_x = 0.0f, edge_y = 0.0f, point_x = 0.0f, point_y = 0.0f;
            for (int k = 0, slot = (taken + 1) % TAPS; k < TAPS; ++k, slot = slot + 1 < TAPS ? slot + 1 : 0) {
                const lane* row = recent[slot][side];
                global const float* weight = weights + k;
                light += weight[LIGHT * TAPS] * row[LIGHT], red_green += weight[RED_GREEN * TAPS] * row[RED_GREEN];
                blue_yellow += weight[BLUE_WIDE * TAPS] * row[BLUE_WIDE] + weight[BLUE_NARROW * TAPS] * row[BLUE_NARROW];
                edge_x += weight[BELL * TAPS] * row[EDGE], edge_y += weight[EDGE * TAPS] * row[BELL];
                point_x += weight[BELL * TAPS] * row[POINT], point_y += weight[POINT * TAPS] * row[BELL];
            }
            colour[side] = perceived(light, red_green, blue_yellow);
            edges[side] = length_of(edge_x, edge_y), points[side] = length_of(point_x, point_y);
        }
        const lane features = lane_sqrt(M_SQRT1_2_F * lane_max(lane_abs(edges[0] - edges[1]), lane_abs(points[0] - points[1])));
        const lane colours = colour_error(colour[0], colour[1]);
        global float* at = errors + (top + taken - 2 * REACH) * columns * LANES + x;
        const lane error = lane_max(lane_read(at), colours > 0.0f ? lane_exp2((1.0f - features) * lane_log2(colours)) : 0.0f);
        lane_write(at, error);
        total += error;
    }

    Partial result = {0};
    for (int i = max(span.x - x, 0); i < min(LANES, span.y - x); ++i) result.flip += lane_element(total, i);
    partials[get_global_id(1) * columns + get_global_id(0)] = result;
}

/// Writes a band's errors into the map, as gray.
//: @group(cpu ? 16 : 32, 4)
kernel void flip_map(global const float* errors, Output dst, int width, int height, int first_row) {
    if (item_x() >= width || item_y() >= height) return;
    const lane error = lane_read(errors + item_y() * ((width + LANES - 1) / LANES * LANES) + item_x());
    const Pixels gray = {error, error, error, 1.0f};
    store(dst, item_x(), first_row + item_y(), gray);
}

/// Counts pixels by 16 bits of their luminance as a float: the upper ones if `upper` is negative, or else the lower
/// ones of those that start with `upper`. After the counts comes the largest luminance.
//: @item(1, 32) @group(cpu ? 4 : 64, 1)
kernel void flip_luminances(Input src, global uint* counts, int encoded, int upper) {
    const int columns = min(LANES, size_of(src).x - item_x());
    uint largest = 0;
    for (int y = item_y(); y < min(item_y() + KLENS_ITEM_Y, size_of(src).y); ++y) {
        const Pixels p = load(src, item_x(), y);
        const lane light = luminance(emitted(p.r, encoded, 0.0f), emitted(p.g, encoded, 0.0f), emitted(p.b, encoded, 0.0f));
        for (int i = 0; i < columns; ++i) {
            const uint bits = as_uint(lane_element(light, i));
            largest = max(largest, bits);
            if (upper < 0 || (int)(bits >> 16) == upper) atomic_inc(&counts[upper < 0 ? bits >> 16 : bits & 0xffff]);
        }
    }
    atomic_max(&counts[0x10000], largest);
}
