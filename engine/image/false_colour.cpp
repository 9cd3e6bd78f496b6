#include "image/false_colour.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "image/display.hpp"

namespace klens {
namespace {

constexpr std::size_t extremes_in_a_row = 10;

/// Rounding takes many a result a little beyond black or white.
constexpr double range_slack = 1e-3;

FalseColour fitted_colours(double least, double most, bool is_scalar) {
    using enum FalseColour::Kind;
    const double reach = std::max(-least, most);
    if (least < -range_slack * std::min(reach, 1.0))
        return is_scalar || -least > most / 2 ? FalseColour{is_scalar ? Signed : Stretched, -reach, reach}
                                              : FalseColour{Stretched, least, most};
    const bool is_faint = most > 0 && most < 1.0 / 16;
    if (most > 1 + range_slack || is_faint) return {is_scalar ? Heat : Stretched, 0, most};
    return {};
}

Rgba wheel_colour(double x, double y, double radius) {
    const double length = std::hypot(x, y);
    const double scale = 1 / std::max({radius, length, 1e-30});
    const auto channel = [&](double along) {
        return 1 - scale * std::clamp(length / 2 - along, 0.0, length);
    };
    const double across = std::sqrt(0.75) * y;
    return {channel(x), channel(across - x / 2), channel(-across - x / 2), 1};
}

}  // namespace

Extremes extremes_from_rows(std::span<const double> numbers) {
    std::array<double, extremes_in_a_row> most{};
    most.fill(-HUGE_VAL);
    for (std::size_t i = 0; i < numbers.size(); ++i)
        most.at(i % most.size()) = std::max(most.at(i % most.size()), numbers[i]);
    std::ranges::replace(most, -HUGE_VAL, 0.0);
    return {{most[0], most[1], most[2], most[3]}, {-most[4], -most[5], -most[6], -most[7]}, most[8], most[9]};
}

Extremes extremes_of(const Image& picture) {
    std::array<double, extremes_in_a_row> most{};
    most.fill(-HUGE_VAL);
    for (int y = 0; y < picture.size().height; ++y) {
        for (int x = 0; x < picture.size().width; ++x) {
            const auto [r, g, b, a] = get_pixel(picture, x, y);
            const std::array found{r,
                                   g,
                                   b,
                                   a,
                                   -r,
                                   -g,
                                   -b,
                                   -a,
                                   std::max(std::abs(r - g), std::abs(r - b)),
                                   std::sqrt(r * r + g * g)};
            std::ranges::transform(most, found, most.begin(), [](double so_far, double v) {
                return std::isfinite(v) ? std::max(so_far, v) : so_far;
            });
        }
    }
    return extremes_from_rows(most);
}

bool are_colours(const Extremes& values) {
    return std::min({values.least[0], values.least[1], values.least[2]}) >= -range_slack &&
           std::max({values.most[0], values.most[1], values.most[2]}) <= 1 + range_slack;
}

FalseColour false_colour_for(const Extremes& values, std::optional<std::size_t> channel) {
    const auto is_zero = [&](std::size_t c) { return values.least.at(c) == 0 && values.most.at(c) == 0; };
    if (!channel && (values.chroma == 0 || (is_zero(1) && is_zero(2)))) channel = 0;
    if (channel) return fitted_colours(values.least.at(*channel), values.most.at(*channel), true);
    if (is_zero(2)) return {FalseColour::Kind::Wheel, 0, values.length};
    return fitted_colours(std::min({values.least[0], values.least[1], values.least[2]}),
                          std::max({values.most[0], values.most[1], values.most[2]}), false);
}

std::string FalseColour::text() const {
    switch (kind) {
        case Kind::Wheel:
            return fmt::format("vectors of up to {:.3g} on a colour wheel, with red for rightwards", high);
        case Kind::Signed: return fmt::format("{:.3g} to {:.3g} from blue through white to red", low, high);
        case Kind::Heat: return fmt::format("0 to {:.3g} from black through red to white", high);
        case Kind::Stretched: break;
    }
    return fmt::format("{:.3g} to {:.3g} from black to white", low, high);
}

Rgba FalseColour::operator()(const Rgba& value) const {
    const auto share = [&](double v) { return std::clamp((v - low) / (high - low), 0.0, 1.0); };
    const double t = 2 * share(value[0]) - 1;
    switch (kind) {
        case Kind::Wheel: return wheel_colour(value[0], value[1], high);
        case Kind::Signed:
            return {1 + 0.9 * std::min(t, 0.0) - 0.25 * std::max(t, 0.0), 1 - 0.8 * std::abs(t),
                    1 + 0.25 * std::min(t, 0.0) - 0.9 * std::max(t, 0.0), 1};
        case Kind::Heat: return heat_colour(share(value[0]));
        case Kind::Stretched: break;
    }
    return {share(value[0]), share(value[1]), share(value[2]), 1};
}

Image in_false_colour(const Image& picture, const FalseColour& colours) {
    Image shown(picture.size(), Depth::U8);
    for (int y = 0; y < picture.size().height; ++y) {
        for (int x = 0; x < picture.size().width; ++x) {
            const Rgba value = get_pixel(picture, x, y);
            Rgba colour = colours(value);
            if (std::ranges::any_of(value, [](double v) { return std::isinf(v); })) colour = {0, 1, 1, 1};
            if (std::ranges::any_of(value, [](double v) { return std::isnan(v); })) colour = {1, 0, 1, 1};
            set_pixel(shown, x, y, colour);
        }
    }
    return shown;
}

}  // namespace klens
