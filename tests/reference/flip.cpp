#include "reference/flip.hpp"

#include <cmath>
#include <functional>
#include <numbers>
#include <optional>

#include "image/pixels.hpp"

namespace klens::reference {
namespace {

using Colour = std::array<double, 3>;
using Plane = std::vector<double>;
using Matrix = std::array<Colour, 3>;

constexpr double degree = 67;
constexpr Matrix srgb_to_xyz{{{0.4123865633, 0.3575914909, 0.1804504912},
                              {0.2126368217, 0.7151829818, 0.0721801965},
                              {0.0193306202, 0.1191971636, 0.9503725870}}};
constexpr Matrix xyz_to_srgb{{{3.241003275, -1.537398934, -0.498615861},
                              {-0.969224334, 1.875930071, 0.041554224},
                              {0.055639423, -0.204011202, 1.057148933}}};
constexpr Colour d65{0.950428545, 1, 1.088900371};

Colour times(const Matrix& matrix, const Colour& c) {
    Colour result{};
    for (int i = 0; i < 3; ++i)
        result.at(i) = matrix.at(i)[0] * c[0] + matrix.at(i)[1] * c[1] + matrix.at(i)[2] * c[2];
    return result;
}

Colour hunt_lab(const Colour& rgb) {
    Colour f = times(srgb_to_xyz, rgb);
    constexpr double delta = 6.0 / 29;
    for (int i = 0; i < 3; ++i) {
        const double v = f.at(i) / d65.at(i);
        f.at(i) = v > delta * delta * delta ? std::cbrt(v) : v / (3 * delta * delta) + 4.0 / 29;
    }
    const double lightness = 116 * f[1] - 16;
    return {lightness, 0.01 * lightness * 500 * (f[0] - f[1]), 0.01 * lightness * 200 * (f[1] - f[2])};
}

double colour_distance(const Colour& a, const Colour& b) {
    return std::pow(std::abs(a[0] - b[0]) + std::hypot(a[1] - b[1], a[2] - b[2]), 0.7);
}

/// Positive and negative weights are each scaled to sum to 1.
Plane convolved(const Plane& plane, Size size, int reach, const std::function<double(int, int)>& weight) {
    std::vector<double> weights;
    std::array<double, 2> sums{};
    for (int dy = -reach; dy <= reach; ++dy) {
        for (int dx = -reach; dx <= reach; ++dx)
            sums.at(weights.emplace_back(weight(dx, dy)) > 0 ? 1 : 0) += std::abs(weight(dx, dy));
    }
    for (double& w : weights) w = w == 0 ? 0 : w / sums.at(w > 0 ? 1 : 0);
    Plane result(plane.size());
    for (int i = 0; i < std::ssize(result); ++i) {
        const double* w = weights.data();
        for (int dy = -reach; dy <= reach; ++dy) {
            const double* row = &plane[std::clamp(i / size.width + dy, 0, size.height - 1) * size.width];
            for (int dx = -reach; dx <= reach; ++dx)
                result[i] += *w++ * row[std::clamp(i % size.width + dx, 0, size.width - 1)];
        }
    }
    return result;
}

struct Perception {
    std::vector<Colour> colours;
    Plane edges;
    Plane points;
};

Perception perceive(const std::vector<Colour>& light, Size size) {
    std::array<Plane, 3> opponent;
    Plane luminance;
    for (const Colour& rgb : light) {
        const Colour xyz = times(srgb_to_xyz, rgb);
        opponent[0].push_back(116 * xyz[1] - 16);
        opponent[1].push_back(500 * (xyz[0] / d65[0] - xyz[1]));
        opponent[2].push_back(200 * (xyz[1] - xyz[2] / d65[2]));
        luminance.push_back(xyz[1]);
    }
    using std::numbers::pi;
    constexpr std::array<std::array<double, 4>, 3> terms{
        {{1, 0.0047, 0, 1e-5}, {1, 0.0053, 0, 1e-5}, {34.1, 0.04, 13.5, 0.025}}};
    for (int c = 0; c < 3; ++c) {
        opponent.at(c) = convolved(
            opponent.at(c), size, static_cast<int>(std::ceil(3 * std::sqrt(0.04 / (2 * pi * pi)) * degree)),
            [&](int x, int y) {
                const auto term = [&](double a, double b) {
                    return a * std::sqrt(pi / b) *
                           std::exp(-pi * pi * (x * x + y * y) / (degree * degree) / b);
                };
                return term(terms.at(c)[0], terms.at(c)[1]) + term(terms.at(c)[2], terms.at(c)[3]);
            });
    }
    Perception result;
    for (std::size_t i = 0; i < light.size(); ++i) {
        const double y = (opponent[0][i] + 16) / 116;
        Colour rgb =
            times(xyz_to_srgb, {(y + opponent[1][i] / 500) * d65[0], y, (y - opponent[2][i] / 200) * d65[2]});
        for (double& value : rgb) value = std::clamp(value, 0.0, 1.0);
        result.colours.push_back(hunt_lab(rgb));
    }
    constexpr double sigma = 0.5 * 0.082 * degree;
    const auto feature = [&](const std::function<double(int)>& shape) {
        const auto weight = [&](int along, int across) {
            return shape(along) * std::exp(-(along * along + across * across) / (2 * sigma * sigma));
        };
        const int reach = static_cast<int>(std::ceil(3 * sigma));
        Plane strength = convolved(luminance, size, reach, weight);
        std::ranges::transform(strength,
                               convolved(luminance, size, reach, [&](int x, int y) { return weight(y, x); }),
                               strength.begin(), [](double x, double y) { return std::hypot(x, y); });
        return strength;
    };
    result.edges = feature([](int x) { return -x; });
    result.points = feature([](int x) { return x * x / (sigma * sigma) - 1; });
    return result;
}

double aces_curve(double v) {
    v *= 0.6;
    return std::clamp(v * (2.51 * v + 0.03) / (v * (2.43 * v + 0.59) + 0.14), 0.0, 1.0);
}

std::vector<Colour> light_of(const Image& image, std::optional<double> stops) {
    std::vector<Colour> light;
    for (int i = 0; i < static_cast<int>(image.size().area()); ++i) {
        const Rgba pixel = get_pixel(image, i % image.size().width, i / image.size().width);
        for (double& v : light.emplace_back(Colour{pixel[0], pixel[1], pixel[2]})) {
            if (image.depth() != Depth::F32)
                v = v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
            if (stops) v = aces_curve(v * std::exp2(*stops));
        }
    }
    return light;
}

std::vector<std::optional<double>> exposures_of(const Image& image) {
    Plane luminances;
    for (const Colour& rgb : light_of(image, std::nullopt)) luminances.push_back(times(srgb_to_xyz, rgb)[1]);
    std::ranges::sort(luminances);
    double bright = 0;
    for (int bit = 4; bit > -40; --bit)
        bright += aces_curve(bright + std::exp2(bit)) <= 0.85 ? std::exp2(bit) : 0;
    const double start = std::log2(bright / luminances.back());
    const double stop = std::log2(bright / luminances[luminances.size() / 2]);
    const int count = std::max(2, static_cast<int>(std::ceil(stop - start)));
    std::vector<std::optional<double>> stops;
    stops.reserve(count);
    for (int i = 0; i < count; ++i) stops.emplace_back(start + i * (stop - start) / (count - 1));
    return stops;
}

}  // namespace

std::vector<double> flip_errors(const Image& reference, const Image& test) {
    const bool hdr = reference.depth() == Depth::F32 || test.depth() == Depth::F32;
    const double most = colour_distance(hunt_lab({0, 1, 0}), hunt_lab({0, 0, 1}));
    Plane errors(reference.size().area());
    for (const std::optional<double> stops :
         hdr ? exposures_of(reference) : std::vector<std::optional<double>>(1)) {
        const Perception a = perceive(light_of(reference, stops), reference.size());
        const Perception b = perceive(light_of(test, stops), test.size());
        for (std::size_t i = 0; i < errors.size(); ++i) {
            const double distance = colour_distance(a.colours[i], b.colours[i]);
            const double colour = distance < 0.4 * most
                                      ? 0.95 * distance / (0.4 * most)
                                      : 0.95 + 0.05 * (distance - 0.4 * most) / (0.6 * most);
            const double feature =
                std::max(std::abs(a.edges[i] - b.edges[i]), std::abs(a.points[i] - b.points[i]));
            errors[i] = std::max(errors[i], std::pow(colour, 1 - std::sqrt(feature / std::numbers::sqrt2)));
        }
    }
    return errors;
}

}  // namespace klens::reference
