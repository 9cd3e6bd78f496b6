#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <sstream>

#include "reference/reference.hpp"

namespace klens::reference {
namespace {

Picture unsharp(const Picture& picture, const Settings& settings) {
    const Picture soft = blurred(picture, bell_profile(settings["sigma"], 3));
    const double amount = settings["amount"];
    const double threshold = settings["threshold"];
    return picture.with_colour([&](int x, int y, int c) {
        const double detail = picture(x, y)[3] == 0 ? 0 : picture(x, y)[c] - soft(x, y)[c];
        return picture(x, y)[c] + amount * std::copysign(std::max(std::abs(detail) - threshold, 0.0), detail);
    });
}

/// Rightwards and downwards; 1 for a step from 0 to 1.
std::array<double, 2> gradient(const std::function<double(int, int)>& value, int x, int y) {
    std::array<double, 2> sum{};
    for (int i = -1; i <= 1; ++i) {
        const double weight = i == 0 ? 0.5 : 0.25;
        sum[0] += weight * (value(x + 1, y + i) - value(x - 1, y + i));
        sum[1] += weight * (value(x + i, y + 1) - value(x + i, y - 1));
    }
    return sum;
}

Picture sobel(const Picture& picture, const Settings& settings) {
    const std::string output = settings.text("output");
    const bool channels = settings["channels"] != 0;
    const double gain = settings["gain"];
    return picture.with_colour([&](int x, int y, int c) {
        const auto value = [&](int u, int v) {
            return picture(u, v)[3] * (channels ? picture(u, v)[c] : luma(picture(u, v)));
        };
        const auto [across, down] = gradient(value, x, y);
        return output == "magnitude" ? gain * std::hypot(across, down)
                                     : 0.5 + gain * (output == "x" ? across : down) / 2;
    });
}

/// Each pixel's magnitude where it is on a ridge, and otherwise 0.
Picture ridges(const Picture& soft) {
    constexpr double tie = 1e-6;
    const auto brightness = [&](int x, int y) { return luma(premultiplied(soft(x, y))); };
    const auto magnitude = [&](int x, int y) {
        const auto [across, down] = gradient(brightness, x, y);
        return x < 0 || y < 0 || x >= soft.size.width || y >= soft.size.height ? 0 : std::hypot(across, down);
    };
    return soft.with([&](int x, int y) {
        const auto [across, down] = gradient(brightness, x, y);
        const long direction = (std::lround(std::atan2(down, across) / (std::numbers::pi / 4)) + 4) % 4;
        const int dx = std::array{1, 1, 0, -1}.at(direction);
        const int dy = direction == 0 ? 0 : 1;
        const double own = magnitude(x, y);
        // Of two equal neighbours in a row or column the first wins; on a diagonal, neither.
        const bool ridge = own > magnitude(x - dx, y - dy) + tie &&
                           own > magnitude(x + dx, y + dy) + (direction % 2 == 0 ? -tie : tie);
        return Rgba{ridge ? own - tie : 0};
    });
}

Picture canny(const Picture& picture, const Settings& settings) {
    const Picture ridge = ridges(blurred(picture, bell_profile(settings["sigma"], 3)));
    const double low = std::min(settings["low"], settings["high"]);
    const double high = std::max(settings["low"], settings["high"]);
    const auto [width, height] = picture.size;
    std::set<std::pair<int, int>> edges;
    std::vector<std::pair<int, int>> pending;
    for (int i = 0; i < width * height; ++i) {
        if (ridge(i % width, i / width)[0] > high) pending.emplace_back(i % width, i / width);
    }
    while (!pending.empty()) {
        const auto [x, y] = pending.back();
        pending.pop_back();
        const bool inside = x >= 0 && y >= 0 && x < width && y < height;
        if (!inside || ridge(x, y)[0] <= low || !edges.emplace(x, y).second) continue;
        for (int i = 0; i < 9; ++i) pending.emplace_back(x + i % 3 - 1, y + i / 3 - 1);
    }
    return picture.with_colour([&](int x, int y, int) { return edges.contains({x, y}) ? 1 : 0; });
}

Picture convolve(const Picture& picture, const Settings& settings) {
    std::vector<std::vector<double>> rows;
    double total = 0;
    std::istringstream text(settings.text("matrix").substr(1));
    for (std::string line; std::getline(text, line, ';') && line != ")";) {
        std::istringstream numbers(line);
        rows.emplace_back();
        for (double number = 0; numbers >> number; total += number) rows.back().push_back(number);
    }
    const double divisor = settings["normalize"] != 0 && std::abs(total) > 1e-9 ? total : 1;
    const double offset = settings["offset"];
    const int height = static_cast<int>(rows.size());
    const int width = static_cast<int>(rows[0].size());
    return picture.with_colour([&](int x, int y, int c) {
        double sum = 0;
        for (int i = 0; i < width * height; ++i) {
            const Rgba& p = picture(x + i % width - width / 2, y + i / width - height / 2);
            sum += rows[i / width][i % width] * std::lerp(picture(x, y)[c], p[c], p[3]);
        }
        return sum / divisor + offset;
    });
}

Picture extreme(const Picture& picture, int radius, double (*pick)(double, double)) {
    return picture.with([&](int x, int y) {
        Rgba found = premultiplied(picture(x, y));
        for (int v = std::max(y - radius, 0); v <= std::min(y + radius, picture.size.height - 1); ++v) {
            for (int u = std::max(x - radius, 0); u <= std::min(x + radius, picture.size.width - 1); ++u) {
                const Rgba p = premultiplied(picture(u, v));
                for (int c = 0; c < 4; ++c) found[c] = pick(found[c], p[c]);
            }
        }
        for (int c = 0; c < 3; ++c) found[c] = found[3] == 0 ? picture(x, y)[c] : found[c] / found[3];
        return found;
    });
}

Picture erode(const Picture& picture, const Settings& settings) {
    return extreme(picture, settings.whole("radius"), std::fmin);
}

Picture dilate(const Picture& picture, const Settings& settings) {
    return extreme(picture, settings.whole("radius"), std::fmax);
}

}  // namespace

Definitions detail_definitions() {
    return {{"canny", canny}, {"convolve", convolve}, {"dilate", dilate},
            {"erode", erode}, {"sobel", sobel},       {"unsharp", unsharp}};
}

}  // namespace klens::reference
