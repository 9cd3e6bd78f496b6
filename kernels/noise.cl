#include "klens_colour.h"

enum { GAUSSIAN, UNIFORM, SALT_PEPPER };

// Chris Wellons's lowbias32, which is in the public domain.
#define MIX(h) (h ^= h >> 16, h *= 0x7feb352du, h ^= h >> 15, h *= 0x846ca68bu, h ^= h >> 16)

KLENS_INLINE uint hashed(uint h) { return MIX(h); }

// Between 0 and 1, and never either. Each stream of each pixel has a number of its own.
KLENS_INLINE lane random(int x, int y, int stream, int seed) {
    lane_uint h = as_lane_uint(lane_columns(x));
    MIX(h);
    h ^= hashed(hashed(8u * seed + stream + 1u) + y);
    MIX(h);
    return (lane_from_int(as_lane_int(h >> 9)) + 0.5f) * (1.0f / (1 << 23));
}

// From -pi/2 to pi/2.
KLENS_INLINE lane sine(lane x) {
    const lane q = x * x;
    return x * (1.0f + q * (-1.0f / 6 + q * (1.0f / 120 + q * (-1.0f / 5040 + q * (1.0f / 362880 - q * (1.0f / 39916800))))));
}

KLENS_INLINE lane noisy(lane value, int x, int y, int channel, int kind, float amount, int seed) {
    const lane u = random(x, y, 2 * channel, seed);
    if (kind == UNIFORM) return value + amount * 3.46410162f * (u - 0.5f);
    if (kind == SALT_PEPPER) return u < 0.5f * amount ? 0.0f : u < amount ? 1.0f : value;
    const lane length = lane_sqrt(-2.0f * M_LN2_F * lane_log2(u));  // Box and Muller's method.
    return value + amount * length * sine(M_PI_F * (random(x, y, 2 * channel + 1, seed) - 0.5f));
}

/// Adds noise, for trying denoisers.
///
/// The noise depends only on the seed and the pixel's place, so it is the same on every run and device.
//: @category(Geometry and mixing) @example(amount=0.1) @keeps_opaque @keeps_gray(!colour) @item(cpu ? 128 : 1, 1) @group(cpu ? 1 : 32, 4)
kernel void noise(Input src, Output dst,
                  int kind,      //: gaussian {gaussian, uniform, salt_pepper}  How it is distributed
                  float amount,  //: 0.05 [0, 1] @log  Its standard deviation; for salt_pepper, the share of values that it replaces
                  int colour,    //: true  Each channel gets noise of its own
                  int seed)      //: 1 [0, 1000000] @log  Another seed gives other noise
{
    MAP_PIXELS(src, dst, rgba(noisy(p.r, x, y, 0, kind, amount, seed), noisy(p.g, x, y, colour, kind, amount, seed),
                              noisy(p.b, x, y, 2 * colour, kind, amount, seed), p.a));
}
