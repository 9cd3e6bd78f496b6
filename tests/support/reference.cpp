#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "image/pixels.hpp"

namespace klens::reference {
namespace {

/// The pixel at an offset from the one being computed; the edge repeats.
using Neighbour = std::function<Rgba(int dx, int dy)>;

Image for_each_pixel(const Image& image, const std::function<Rgba(const Neighbour&)>& compute) {
    const Size size = image.size();
    Image result(size, Depth::F32);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            set_pixel(result, x, y, compute([&](int dx, int dy) {
                          return get_pixel(image, std::clamp(x + dx, 0, size.width - 1),
                                           std::clamp(y + dy, 0, size.height - 1));
                      }));
        }
    }
    return result;
}

double bell(double distance, double sigma) {
    return distance == 0 ? 1 : std::exp(-distance * distance / (2 * sigma * sigma));
}

}  // namespace

Image gray(const Image& image, const std::array<double, 3>& weights) {
    return for_each_pixel(image, [&](const Neighbour& at) {
        const Rgba p = at(0, 0);
        const double luma = weights[0] * p[0] + weights[1] * p[1] + weights[2] * p[2];
        return Rgba{luma, luma, luma, p[3]};
    });
}

// In two dimensions at once, so that it does not rest on the kernel's separation.
Image gaussian(const Image& image, double sigma) {
    const int radius = static_cast<int>(std::ceil(3 * sigma));
    std::vector<double> profile;
    for (int i = 0; i <= radius; ++i) profile.push_back(bell(i, sigma));
    return for_each_pixel(image, [&](const Neighbour& at) {
        Rgba sum{};
        double total = 0;
        for (int dy = -radius; dy <= radius; ++dy) {
            for (int dx = -radius; dx <= radius; ++dx) {
                const double weight = profile[std::abs(dx)] * profile[std::abs(dy)];
                const Rgba p = at(dx, dy);
                for (std::size_t c = 0; c < 3; ++c) sum.at(c) += weight * p[3] * p.at(c);
                sum[3] += weight * p[3];
                total += weight;
            }
        }
        return sum[3] == 0 ? at(0, 0)
                           : Rgba{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], sum[3] / total};
    });
}

Image bilateral(const Image& image, const Bilateral& settings) {
    const int radius = settings.radius;
    return for_each_pixel(image, [&](const Neighbour& at) {
        const Rgba centre = at(0, 0);
        if (centre[3] == 0) return centre;
        Rgba sum{};
        Rgba total{};
        for (int dy = -radius; dy <= radius; ++dy) {
            for (int dx = -radius; dx <= radius; ++dx) {
                const double distance = std::sqrt(dx * dx + dy * dy);
                if (!settings.per_channel && distance > radius) continue;
                const Rgba p = at(dx, dy);
                const double base = bell(distance, settings.sigma_space) * p[3];
                const double joint =
                    bell(std::abs(p[0] - centre[0]) + std::abs(p[1] - centre[1]) + std::abs(p[2] - centre[2]),
                         settings.sigma_range);
                for (std::size_t c = 0; c < 3; ++c) {
                    const double weight =
                        base *
                        (settings.per_channel ? bell(p.at(c) - centre.at(c), settings.sigma_range) : joint);
                    sum.at(c) += weight * p.at(c);
                    total.at(c) += weight;
                }
            }
        }
        return Rgba{sum[0] / total[0], sum[1] / total[1], sum[2] / total[2], centre[3]};
    });
}

}  // namespace klens::reference
