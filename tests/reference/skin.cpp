#include <algorithm>
#include <cmath>

#include "reference/reference.hpp"

namespace klens::reference {
namespace {

double smoothstep(double x, double from, double to) {
    const double t = std::clamp((x - from) / (to - from), 0.0, 1.0);
    return t * t * (3 - 2 * t);
}

/// A 3x3 separable sum, in which the centre's colour stands in for what is transparent.
Picture stencil(const Picture& picture, const std::array<double, 3>& across,
                const std::array<double, 3>& down) {
    return picture.with_colour([&](int x, int y, int c) {
        double sum = 0;
        for (int i = 0; i < 9; ++i) {
            const Rgba& p = picture(x + i % 3 - 1, y + i / 3 - 1);
            sum += across.at(i % 3) * down.at(i / 3) * std::lerp(picture(x, y)[c], p[c], p[3]);
        }
        return sum;
    });
}

constexpr std::array binomial{0.25, 0.5, 0.25};
constexpr std::array derivative{-0.5, 0.0, 0.5};

double skin_colour(const Rgba& p) {
    const double most = std::max({p[0], p[1], p[2]});
    const double spread = most - std::min({p[0], p[1], p[2]});
    const double hue =
        std::copysign(60 * (std::abs(p[1] - p[2]) + most - p[0]) / (spread + 0.001), p[1] > p[2] ? 1 : -1);
    const double saturation = spread / (most + 0.001);
    return smoothstep(hue, -25, -8) * smoothstep(hue - 14 * smoothstep(most, 0.94, 1), 66, 50) *
           smoothstep(saturation, 0.015, 0.045) * smoothstep(saturation, 0.85, 0.68) *
           smoothstep(most, 0.01, 0.04);
}

Picture skin_mask(const Picture& picture, const Settings& settings) {
    const Picture mean = stencil(picture, binomial, binomial);
    const Picture across = stencil(picture, derivative, binomial);
    const Picture down = stencil(picture, binomial, derivative);
    const Picture clues = picture.with([&](int x, int y) {
        const double steepness = settings["protect"] * std::hypot(luma(across(x, y)), luma(down(x, y))) /
                                 (std::abs(luma(mean(x, y))) + 0.15);
        const double angle = std::atan2(luma(down(x, y)), luma(across(x, y)));
        const double length = steepness * steepness / (steepness + 0.001);
        return Rgba{skin_colour(mean(x, y)) * smoothstep(steepness, 0.15, 0.055),
                    length * std::cos(2 * angle), length * std::sin(2 * angle), picture(x, y)[3]};
    });
    const double spread = std::max(1.0, 0.7 * std::min(settings["sigma_space"], settings["radius"]));
    const Picture around = blurred(clues, bell_profile(spread, 2.5));
    return picture.with_colour([&](int x, int y, int) {
        const Rgba& clue = around(x, y);
        const double lines = spread * std::hypot(clue[1], clue[2]);
        return clue[3] == 0 ? 0 : smoothstep(clue[0], 0.45, 0.92) * smoothstep(lines, 0.11, 0.025);
    });
}

Picture skin_smooth(const Picture& picture, const Settings& settings) {
    Picture skin = skin_mask(picture, settings);
    if (settings.text("view") == "mask") return skin;
    const Picture smooth = bilateral(picture, settings, true);
    const Picture lost =
        picture.with_colour([&](int x, int y, int c) { return picture(x, y)[c] - smooth(x, y)[c]; });
    const Picture coarse = stencil(lost, binomial, binomial);
    const Picture retouched = picture.with_colour([&](int x, int y, int c) {
        if (picture(x, y)[3] == 0) return picture(x, y)[c];
        const double fine = lost(x, y)[c] - coarse(x, y)[c];
        const double pored = smooth(x, y)[c] + settings["texture"] * fine / (1 + 15 * std::abs(fine));
        const double everywhere = std::lerp(pored, picture(x, y)[c], settings["keep"]);
        const double value =
            std::lerp(picture(x, y)[c], everywhere, std::lerp(1, skin(x, y)[0], settings["mask"]));
        return picture.depth == Depth::F32 ? value : std::clamp(value, 0.0, 1.0);
    });
    const Picture soft = stencil(retouched, binomial, binomial);
    return picture.with_colour([&](int x, int y, int c) {
        const double amount = picture(x, y)[3] == 0 ? 0 : 2 * settings["sharpen"];
        return retouched(x, y)[c] + amount * (retouched(x, y)[c] - soft(x, y)[c]);
    });
}

}  // namespace

Definitions skin_definitions() {
    return {{"skin_smooth", skin_smooth}};
}

}  // namespace klens::reference
