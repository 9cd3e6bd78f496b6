#include "image/samples.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "image/decode.hpp"
#include "image/pixels.hpp"
#include "support/embedded.hpp"

namespace klens {
namespace {

Rgba gray_level(double level) {
    return {level, level, level, 1};
}

Rgba colour_bar(double across) {
    const int bar = static_cast<int>(across * 8);
    const auto level = [&](int bit) { return (bar & bit) != 0 ? 0.08 : 0.85; };
    return {level(2), level(4), level(1), 1};
}

/// Rings that reach the highest frequency the pixel grid holds at distance `reach`.
Rgba zone_plate(double dx, double dy, double reach) {
    return gray_level(0.5 + 0.45 * std::cos(std::numbers::pi * (dx * dx + dy * dy) / (2 * reach)));
}

Rgba star(double dx, double dy) {
    constexpr int spokes = 24;
    const double distance_to_edge = std::sin(spokes * std::atan2(dy, dx)) * std::hypot(dx, dy) / spokes;
    return gray_level(0.5 + 0.4 * std::clamp(2 * distance_to_edge, -1.0, 1.0));
}

/// Stripes of 1, 2, 4 and 8 pixels: upright, level and as checks.
Rgba stripes(int x, int y, double across, double down) {
    const int shift = static_cast<int>(across * 4);
    const int band = static_cast<int>(down * 3);
    const int bits = (band != 1 ? x >> shift : 0) ^ (band != 0 ? y >> shift : 0);
    return gray_level((bits & 1) != 0 ? 0.9 : 0.1);
}

Rgba chart_pixel(Size size, int x, int y, std::minstd_rand& random) {
    const double u = (x + 0.5) / size.width;
    const double v = (y + 0.5) / size.height;
    if (v < 0.15) return colour_bar(u);
    if (v < 0.25) return gray_level(u);
    if (v < 0.75) {
        const double dy = (v - 0.5) * size.height;
        if (u < 1.0 / 3) return zone_plate((u - 1.0 / 6) * size.width, dy, size.width / 4.0);
        if (u < 2.0 / 3) return star((u - 0.5) * size.width, dy);
        return stripes(x, y, u * 3 - 2, v * 2 - 0.5);
    }
    Rgba pixel = v < 0.875 ? gray_level((std::floor(u * 8) + 0.5) / 8) : colour_bar(1 - u);
    for (int c = 0; c < 3; ++c) pixel.at(c) += (static_cast<double>(random() % 1001) - 500) * 0.00012;
    return pixel;
}

}  // namespace

Image portrait() {
    return decode_image(find_embedded(embedded_assets(), "astronaut.png").value(), portrait_sample);
}

Image test_chart(Size size) {
    Image chart(size, Depth::U8);
    std::minstd_rand random;
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) set_pixel(chart, x, y, chart_pixel(size, x, y, random));
    }
    return chart;
}

}  // namespace klens
