#include <algorithm>
#include <cmath>

#include "reference/reference.hpp"

namespace klens::reference {
namespace {

Picture bloom(const Picture& picture, const Settings& settings) {
    std::vector levels{picture.with_colour([&](int x, int y, int c) {
        const Rgba& p = picture(x, y);
        const double peak = std::max({p[0], p[1], p[2]});
        return peak > settings["threshold"] ? p[3] * p[c] * (1 - settings["threshold"] / peak) : 0;
    })};
    const int count = settings.whole("levels");
    while (std::ssize(levels) <= count) levels.push_back(coarser(levels.back()));
    // Each level on its own, with its share of the whole.
    Picture result = picture;
    for (int level = 1; level <= count; ++level) {
        Picture glow = levels[level];
        for (int below = level; below-- > 0;) glow = finer(glow, levels[below].size);
        const double share =
            std::pow(settings["spread"], level - 1) * (level == count ? 1 : 1 - settings["spread"]);
        result = result.with_colour([&](int x, int y, int c) {
            return result(x, y)[c] + settings["strength"] * share * glow(x, y)[c];
        });
    }
    return result;
}

/// Of a function of luma, in the first channel and weighted by alpha.
std::vector<Picture> gaussian_pyramid(const Picture& picture, int levels,
                                      const std::function<double(double)>& remap) {
    const auto value = [&](int x, int y) { return remap(luma(picture(x, y))); };
    std::vector pyramid{picture.with([&](int x, int y) { return Rgba{value(x, y)}; })};
    Picture weighted = picture.with([&](int x, int y) {
        return premultiplied({value(x, y), 0, 0, picture(x, y)[3]});
    });
    while (std::ssize(pyramid) <= levels) {
        weighted = coarser(weighted);
        pyramid.push_back(weighted.with([&](int x, int y) {
            return Rgba{weighted(x, y)[3] > 0 ? weighted(x, y)[0] / weighted(x, y)[3] : 0};
        }));
    }
    return pyramid;
}

Picture local_laplacian(const Picture& picture, const Settings& settings) {
    const int levels = settings.whole("levels");
    const std::vector<Picture> guide = gaussian_pyramid(picture, levels, [](double v) { return v; });
    std::vector<std::vector<Picture>> samples;
    samples.reserve(8);
    for (int k = 0; k < 8; ++k) {
        samples.push_back(gaussian_pyramid(picture, levels, [&](double v) {
            return std::lerp(settings["edges"], settings["detail"], bell(v - k / 7.0, 1 / 7.0)) *
                   (v - k / 7.0);
        }));
    }
    Picture result = guide.back();
    for (int level = levels; level-- > 0;) {
        const Size size = guide[level].size;
        const Picture base = finer(result, size);
        std::vector<Picture> smooth;
        smooth.reserve(samples.size());
        for (const std::vector<Picture>& sample : samples) smooth.push_back(finer(sample[level + 1], size));
        result = base.with([&](int x, int y) {
            const double place = std::clamp(7 * guide[level](x, y)[0], 0.0, 7.0);
            const int k = std::min(static_cast<int>(place), 6);
            const auto band = [&](int i) { return samples[i][level](x, y)[0] - smooth[i](x, y)[0]; };
            return Rgba{base(x, y)[0] + std::lerp(band(k), band(k + 1), place - k)};
        });
    }
    return picture.with_colour(
        [&](int x, int y, int c) { return picture(x, y)[c] + result(x, y)[0] - luma(picture(x, y)); });
}

}  // namespace

Rgba sampled(const Picture& picture, double x, double y) {
    const int left = static_cast<int>(std::floor(x));
    const int top = static_cast<int>(std::floor(y));
    Rgba value{};
    for (int c = 0; c < 4; ++c) {
        const auto along = [&](int row) {
            return std::lerp(picture(left, row)[c], picture(left + 1, row)[c], x - left);
        };
        value[c] = std::lerp(along(top), along(top + 1), y - top);
    }
    return value;
}

Picture coarser(const Picture& picture) {
    const auto compute = [&](int x, int y) {
        const auto tent = [](int fine, int coarse) {
            return std::max(1 - std::abs(fine - 0.5 - 2 * coarse) / 2, 0.0) / 2;
        };
        Rgba sum{};
        for (int row = 2 * y - 2; row <= 2 * y + 3; ++row) {
            for (int column = 2 * x - 2; column <= 2 * x + 3; ++column) {
                for (int c = 0; c < 4; ++c)
                    sum[c] += tent(column, x) * tent(row, y) * picture(column, row)[c];
            }
        }
        return sum;
    };
    return {{(picture.size.width + 1) / 2, (picture.size.height + 1) / 2}, compute};
}

Picture finer(const Picture& picture, Size size) {
    return {size, [&](int x, int y) { return sampled(picture, (x - 0.5) / 2, (y - 0.5) / 2); }};
}

Definitions pyramid_definitions() {
    return {{"bloom", bloom}, {"local_laplacian", local_laplacian}};
}

}  // namespace klens::reference
