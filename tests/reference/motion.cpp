#include <algorithm>
#include <cmath>
#include <numbers>

#include "image/decode.hpp"
#include "reference/reference.hpp"

namespace klens::reference {
namespace {

Picture life(const Picture& picture, const Settings& settings) {
    Picture cells = picture;
    for (int i = 0; i < settings.whole("generations"); ++i) cells = life_step(cells);
    return cells;
}

/// One round of Lucas and Kanade's method. `pair` has the two lumas.
Picture refined_flow(const Picture& pair, const Picture& flow, int radius) {
    const Picture equations = pair.with([&](int x, int y) {
        const Rgba& f = flow(x, y);
        const double to_x = std::clamp(x + f[0], 0.0, pair.size.width - 1.0);
        const double to_y = std::clamp(y + f[1], 0.0, pair.size.height - 1.0);
        const double outside = std::abs(x + f[0] - to_x) + std::abs(y + f[1] - to_y);
        const double dx = (pair(x + 1, y)[0] - pair(x - 1, y)[0]) / 2;
        const double dy = (pair(x, y + 1)[0] - pair(x, y - 1)[0]) / 2;
        const double change = sampled(pair, to_x, to_y)[1] - pair(x, y)[0];
        return Rgba{dx, dy, dx * f[0] + dy * f[1] - change,
                    std::pow(std::max(1 - outside, 0.0), 2) / (dx * dx + dy * dy + change * change + 1e-4)};
    });
    return pair.with([&](int x, int y) {
        std::array<std::array<double, 3>, 2> normal{};
        const auto add = [&](const Rgba& e) {
            for (int i = 0; i < 6; ++i) normal.at(i / 3).at(i % 3) += e[3] * e[i / 3] * e[i % 3];
        };
        for (int j = -radius; j <= radius; ++j) {
            for (int i = -radius; i <= radius; ++i) add(equations(x + i, y + j));
        }
        // The flow at each corner of the window is a faint equation too.
        const double faint = 0.0025 * std::pow(2 * radius + 1, 2);
        for (int corner = 0; corner < 4; ++corner) {
            const Rgba& f = flow(x + (corner % 2 * 2 - 1) * radius, y + (corner / 2 * 2 - 1) * radius);
            add({1, 0, f[0], faint});
            add({0, 1, f[1], faint});
        }
        const double factor = normal[1][0] / normal[0][0];
        const double v = (normal[1][2] - factor * normal[0][2]) / (normal[1][1] - factor * normal[0][1]);
        return Rgba{(normal[0][2] - normal[0][1] * v) / normal[0][0], v, 0, 1};
    });
}

Picture flow_filter(const Picture& picture, const Settings& settings) {
    const std::string from = settings.text("from");
    Picture flow = optical_flow(from == "original" ? picture : Picture(load_image(from)), picture, settings);
    if (settings.text("result") == "vectors") return flow;
    return flow.with_colour([&](int x, int y, int c) {
        const double angle = std::atan2(flow(x, y)[1], flow(x, y)[0]) - 2 * std::numbers::pi * c / 3;
        const double saturation = std::min(std::hypot(flow(x, y)[0], flow(x, y)[1]) / settings["range"], 1.0);
        return 1 - saturation * std::clamp(0.5 - std::cos(angle), 0.0, 1.0);
    });
}

}  // namespace

Picture life_step(const Picture& cells) {
    const auto lives = [&](int x, int y) {
        return x >= 0 && y >= 0 && x < cells.size.width && y < cells.size.height &&
               luma(premultiplied(cells(x, y))) > 0.5;
    };
    return cells.with([&](int x, int y) {
        int neighbours = 0;
        for (int i = 0; i < 9; ++i) neighbours += i != 4 && lives(x + i % 3 - 1, y + i / 3 - 1) ? 1 : 0;
        return neighbours == 3 || (neighbours == 2 && lives(x, y)) ? Rgba{1, 1, 1, 1} : Rgba{0, 0, 0, 1};
    });
}

Picture temporal_denoise(const std::vector<Picture>& frames, const Settings& settings) {
    // Of opaque frames, with their count for alpha.
    Picture mean = frames[0];
    for (std::size_t i = 1; i < frames.size(); ++i) {
        const Picture& now = frames[i];
        mean = now.with([&](int x, int y) {
            double seen = 0;
            double expected = 0;
            for (int c = 0; c < 3; ++c) {
                double sum = 0;
                for (int k = 0; k < 9; ++k) {
                    const Rgba& old = mean(x + k % 3 - 1, y + k / 3 - 1);
                    const double d = now(x + k % 3 - 1, y + k / 3 - 1)[c] - old[c];
                    sum += d;
                    seen += d * d / 27;
                    expected += std::pow(settings["noise"], 2) * (1 + 1 / old[3]) / 27;
                }
                seen += std::pow(sum / 9, 2);
            }
            const Rgba& old = mean(x, y);
            const double trust = std::clamp((4 - seen / expected) / 2, 0.0, 1.0);
            const double share = std::max(1 - trust * old[3] / (old[3] + 1), 1 / settings["frames"]);
            const auto mixed = [&](int c) { return std::lerp(old[c], now(x, y)[c], share); };
            return Rgba{mixed(0), mixed(1), mixed(2), 1 / share};
        });
    }
    return frames.back().with_colour([&](int x, int y, int c) { return mean(x, y)[c]; });
}

Picture optical_flow(const Picture& before, const Picture& now, const Settings& settings) {
    const int finest = settings.whole("finest");
    std::vector pairs{now.with([&](int x, int y) {
        return Rgba{luma(premultiplied(before(x, y))), luma(premultiplied(now(x, y)))};
    })};
    for (int level = 1;
         level <= finest || (level <= 7 && std::min(now.size.width, now.size.height) >= 12 << level); ++level)
        pairs.push_back(coarser(pairs.back()));
    Picture flow = pairs.back().with([](int, int) { return Rgba{0, 0, 0, 1}; });
    for (int level = static_cast<int>(pairs.size()); level-- > 0;) {
        const Picture larger = finer(flow, pairs[level].size);
        flow = larger.with_colour([&](int x, int y, int c) { return 2 * larger(x, y)[c]; });
        for (int i = 0; level >= finest && i < settings.whole("iterations"); ++i)
            flow = refined_flow(pairs[level], flow, settings.whole("radius"));
    }
    return flow;
}

Definitions motion_definitions() {
    return {{"life", life},
            {"optical_flow", flow_filter},
            {"temporal_denoise", [](const Picture& picture, const Settings& settings) {
                 return temporal_denoise({picture}, settings);
             }}};
}

}  // namespace klens::reference
