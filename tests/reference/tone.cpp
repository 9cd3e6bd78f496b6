#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>
#include <sstream>

#include "reference/reference.hpp"

namespace klens::reference {
namespace {

double unit(double value) {
    return std::clamp(value, 0.0, 1.0);
}

Picture gray(const Picture& picture, const Settings& settings) {
    const std::string weights = settings.text("weights");
    return picture.with_colour([&](int x, int y, int) {
        const Rgba& p = picture(x, y);
        if (weights == "bt601") return luma(p);
        if (weights == "bt709") return 0.2126 * p[0] + 0.7152 * p[1] + 0.0722 * p[2];
        const double sum = (38 * p[0] + 75 * p[1] + 15 * p[2]) / 128;
        return picture.depth == Depth::U8 ? std::floor(255 * sum + 1e-9) / 255 : sum;
    });
}

Picture invert(const Picture& picture, const Settings& /*settings*/) {
    return picture.with_colour([&](int x, int y, int c) { return 1 - picture(x, y)[c]; });
}

Picture adjust(const Picture& picture, const Settings& settings) {
    const bool linear = picture.depth == Depth::F32;
    const auto factor = [&](double stops) { return std::pow(std::exp2(stops), linear ? 1 : 1 / 2.2); };
    const Rgba balance{factor(settings["temperature"] / 2), factor(-settings["tint"]),
                       factor(-settings["temperature"] / 2)};
    const double middle = linear ? 0.18 : 0.5;
    const Picture lit = picture.with_colour([&](int x, int y, int c) {
        const double value = picture(x, y)[c] * factor(settings["exposure"]) * balance[c] / luma(balance);
        return middle + settings["contrast"] * (value - middle);
    });
    return lit.with_colour([&](int x, int y, int c) {
        return std::lerp(luma(lit(x, y)), lit(x, y)[c], settings["saturation"]);
    });
}

Picture levels(const Picture& picture, const Settings& settings) {
    const double black = settings["black"];
    const double white = settings["white"];
    return picture.with_colour([&](int x, int y, int c) {
        // A float cannot tell the two apart.
        const double value = std::abs(picture(x, y)[c] - black) <= 2e-7 * black ? black : picture(x, y)[c];
        const double share =
            white == black ? static_cast<double>(value > black) : unit((value - black) / (white - black));
        return std::lerp(settings["out_black"], settings["out_white"],
                         std::pow(share, 1 / settings["gamma"]));
    });
}

using Counts = std::array<long, 256>;

/// Halves round up.
int level_of(const Rgba& p, Range range) {
    return static_cast<int>(255 * unit((luma(p) - range.min) / (range.max - range.min)) + 0.5005);
}

/// What the levels span.
Range luma_range(const Picture& picture) {
    Range range{INFINITY, -INFINITY};
    for (int y = 0; y < picture.size.height; ++y) {
        for (int x = 0; x < picture.size.width; ++x) {
            const double value = luma(picture(x, y));
            if (picture(x, y)[3] > 0 && std::isfinite(value))
                range = {std::min(range.min, value), std::max(range.max, value)};
        }
    }
    return picture.depth == Depth::U8 || range.max <= range.min ? Range{0, 1} : range;
}

/// The last level of the darker class.
int otsu_level(const Picture& picture, Range range) {
    Counts counts{};
    for (int y = 0; y < picture.size.height; ++y) {
        for (int x = 0; x < picture.size.width; ++x)
            counts.at(level_of(picture(x, y), range)) += picture(x, y)[3] > 0 ? 1 : 0;
    }
    int best = 127;
    double widest = 0;
    for (int last = 0; last < 256; ++last) {
        std::array<double, 2> count{};
        std::array<double, 2> sum{};
        for (int i = 0; i < 256; ++i) {
            count.at(i > last ? 1 : 0) += static_cast<double>(counts.at(i));
            sum.at(i > last ? 1 : 0) += static_cast<double>(i * counts.at(i));
        }
        const double spread = count[0] * count[1] * std::pow(sum[1] / count[1] - sum[0] / count[0], 2);
        if (spread > widest) std::tie(widest, best) = std::pair(spread, last);
    }
    return best;
}

Picture threshold(const Picture& picture, const Settings& settings) {
    const Range range = luma_range(picture);
    const double level = settings.text("method") == "otsu"
                             ? std::lerp(range.min, range.max, (otsu_level(picture, range) + 0.4993) / 255)
                             : settings["level"];
    const double softness = settings["softness"];
    return picture.with_colour([&](int x, int y, int) {
        const double above = luma(picture(x, y)) - level;
        return softness == 0 ? static_cast<double>(above > 1e-6) : unit(above / softness + 0.5);
    });
}

std::array<double, 256> equalising_curve(Counts counts, double limit) {
    const long area = std::accumulate(counts.begin(), counts.end(), 0L);
    const long most = std::max(static_cast<long>(limit * static_cast<double>(area) / 256), 1L);
    long excess = 0;
    for (long& count : counts) excess += count - std::min(count, most);
    for (long& count : counts) count = std::min(count, most) + excess / 256;
    for (long i = 0; i < excess % 256; ++i) ++counts.at(i * (256 / (excess % 256)));
    std::array<double, 256> curve{};
    long below = 0;
    for (int i = 0; i < 256; ++i) {
        below += counts.at(i);
        curve.at(i) = area == 0 ? i / 255.0 : static_cast<double>(below) / static_cast<double>(area);
    }
    return curve;
}

Picture clahe(const Picture& picture, const Settings& settings) {
    const int width = picture.size.width;
    const int height = picture.size.height;
    const int across = std::min(settings.whole("tiles"), width);
    const int down = std::min(settings.whole("tiles"), height);
    Range range = luma_range(picture);
    const bool is_within = range.min >= 0 && range.max <= 1.000001;
    if (is_within && range.max - range.min >= 0.25) range = {0, 1};
    const Range result = is_within ? Range{0, 1} : range;
    std::vector<Counts> counts(across * down);
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            if (picture(x, y)[3] > 0)
                ++counts[y * down / height * across + x * across / width].at(level_of(picture(x, y), range));
        }
    }
    std::vector<std::array<double, 256>> curves;
    curves.reserve(counts.size());
    for (const Counts& tile : counts) curves.push_back(equalising_curve(tile, settings["limit"]));
    return picture.with_colour([&](int x, int y, int c) {
        const double before = unit((luma(picture(x, y)) - range.min) / (range.max - range.min));
        const int level = static_cast<int>(255 * before);
        const auto mapped = [&](double column, double row) {
            const auto& curve = curves[std::clamp(static_cast<int>(row), 0, down - 1) * across +
                                       std::clamp(static_cast<int>(column), 0, across - 1)];
            return std::lerp(curve.at(level), curve.at(std::min(level + 1, 255)), 255 * before - level);
        };
        const double u = x * static_cast<double>(across) / width - 0.5;
        const double v = y * static_cast<double>(down) / height - 0.5;
        const double left = std::floor(u);
        const double top = std::floor(v);
        const double after =
            std::lerp(std::lerp(mapped(left, top), mapped(left + 1, top), u - left),
                      std::lerp(mapped(left, top + 1), mapped(left + 1, top + 1), u - left), v - top);
        return picture(x, y)[c] + std::lerp(result.min, result.max, after) -
               std::lerp(range.min, range.max, before);
    });
}

double tone_curve(double x, const std::string& curve) {
    const auto hable = [](double v) {
        return (v * (0.15 * v + 0.1 * 0.5) + 0.2 * 0.02) / (v * (0.15 * v + 0.5) + 0.2 * 0.3) - 0.02 / 0.3;
    };
    if (curve == "reinhard") return x / (1 + x);
    if (curve == "hable") return unit(hable(2 * x) / hable(11.2));
    x *= 0.6;
    return unit(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14));
}

Picture tonemap(const Picture& picture, const Settings& settings) {
    const Picture light = picture.with_colour([&](int x, int y, int c) {
        const double v = std::max(picture(x, y)[c], 0.0);
        if (picture.depth == Depth::F32) return v;
        return v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
    });
    double logarithms = 0;
    double total = 0;
    for (int y = 0; y < picture.size.height; ++y) {
        for (int x = 0; x < picture.size.width; ++x) {
            const Rgba& p = light(x, y);
            const double luminance = 0.2126 * p[0] + 0.7152 * p[1] + 0.0722 * p[2];
            if (luminance <= 1e-9) continue;
            logarithms += p[3] * std::log(luminance);
            total += p[3];
        }
    }
    const bool metered = settings["automatic"] != 0 && total > 0;
    const double gain = std::exp2(settings["exposure"]) * (metered ? 0.18 / std::exp(logarithms / total) : 1);
    const bool linear = settings["linear"] != 0 && picture.depth == Depth::F32;
    const std::string curve = settings.text("curve");
    return light.with_colour([&](int x, int y, int c) {
        const double v = tone_curve(gain * light(x, y)[c], curve);
        if (linear) return v;
        return v <= 0.0031308 ? 12.92 * v : 1.055 * std::pow(v, 1 / 2.4) - 0.055;
    });
}

/// For a file with one 3D table over the usual domain.
Picture lut(const Picture& picture, const Settings& settings) {
    std::vector<Rgba> entries;
    std::ifstream file(settings.text("file"));
    for (std::string line; std::getline(file, line);) {
        if (Rgba entry{}; std::istringstream(line) >> entry[0] >> entry[1] >> entry[2])
            entries.push_back(entry);
    }
    if (entries.empty()) return picture;
    const int size = static_cast<int>(std::lround(std::cbrt(entries.size())));
    return picture.with_colour([&](int x, int y, int c) {
        std::vector<std::pair<double, int>> steps;  // How far along each axis, and that axis's stride.
        int corner = 0;
        for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= size) {
            const double position = unit(picture(x, y)[axis]) * (size - 1);
            const int below = std::min(static_cast<int>(position), size - 2);
            corner += below * stride;
            steps.emplace_back(position - below, stride);
        }
        std::ranges::sort(steps, std::greater());
        double value = entries[corner][c];
        for (const auto& [share, stride] : steps) {
            value += share * (entries[corner + stride][c] - entries[corner][c]);
            corner += stride;
        }
        return std::lerp(picture(x, y)[c], value, settings["amount"]);
    });
}

}  // namespace

Definitions tone_definitions() {
    return {{"adjust", adjust}, {"clahe", clahe}, {"gray", gray},           {"invert", invert},
            {"levels", levels}, {"lut", lut},     {"threshold", threshold}, {"tonemap", tonemap}};
}

}  // namespace klens::reference
