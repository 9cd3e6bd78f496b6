#include "image/difference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "image/pixels.hpp"

namespace klens {
namespace {

template <typename T>
double distance_between(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return std::abs(a - b) / static_cast<double>(std::numeric_limits<T>::max());
    } else {
        if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
        return std::isfinite(a) && std::isfinite(b) ? std::abs(static_cast<double>(a) - b) : 1;
    }
}

template <typename T>
Difference measure_difference(const Image& a, const Image& b, double tolerated) {
    const T* p = channels<T>(a).data();
    const T* q = channels<T>(b).data();
    Difference result{.steps = steps_between(a.depth(), b.depth())};
    double squared = 0;
    for (int y = 0; y < a.size().height; ++y) {
        for (int x = 0; x < a.size().width; ++x, p += 4, q += 4) {
            if (std::equal(p, p + 4, q)) continue;
            double largest = 0;
            for (int c = 0; c < 4; ++c) {
                const double distance = distance_between(p[c], q[c]);
                largest = std::max(largest, distance);
                if (c < 3) squared += distance * distance;
            }
            if (largest > tolerated) ++result.pixels;
            if (largest <= result.largest) continue;
            result.largest = largest;
            result.x = x;
            result.y = y;
        }
    }
    result.rms = std::sqrt(squared / (3.0 * static_cast<double>(a.size().area())));
    return result;
}

}  // namespace

int steps_between(Depth a, Depth b) {
    constexpr std::array steps{255, 65535, 0};
    return steps.at(static_cast<std::size_t>(std::max(a, b)));
}

std::string format_steps(double amount, int steps) {
    return steps == 0 ? fmt::format("{:.4g}", amount) : fmt::format("{:.0f}/{}", amount * steps, steps);
}

std::string Difference::text() const {
    if (!same_size) return "the sizes differ";
    if (largest == 0) return "pixels identical";
    return fmt::format("largest difference {} at ({}, {}), {}", format_steps(largest, steps), x, y,
                       pixels == 1 ? "1 pixel differs" : fmt::format("{} pixels differ", pixels));
}

Difference difference_between(const Image& a, const Image& b, double tolerated) {
    if (a.size() != b.size()) return {.same_size = false, .largest = 1, .rms = 1, .pixels = a.size().area()};
    if (a.depth() < b.depth()) return difference_between(convert_depth(a, b.depth()), b, tolerated);
    if (b.depth() < a.depth()) return difference_between(a, convert_depth(b, a.depth()), tolerated);
    return with_channel_type(a.depth(),
                             [&]<typename T>(T) { return measure_difference<T>(a, b, tolerated); });
}

}  // namespace klens
