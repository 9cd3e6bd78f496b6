#include "filter/slider.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace klens {
namespace {

/// Added to values before their logarithm is taken, so that a logarithmic range may start at zero.
double log_offset(Range range) {
    return range.min > 0 ? 0 : (range.max - range.min) / 200 - range.min;
}

double tidy(const Parameter& parameter, double value) {
    if (parameter.type.scalar != Scalar::Float) return std::round(value) + 0.0;
    const Range range = slider_range(parameter);
    const double span = parameter.logarithmic ? 2 * (value + log_offset(range)) : range.max - range.min;
    const int decimals = static_cast<int>(std::clamp(std::ceil(std::log10(200 / span)), 0.0, 40.0));
    // Through text, to land on the very number that typing those digits gives.
    return parse_number(fmt::format("{:.{}f}", value, decimals)).value_or(value) + 0.0;
}

}  // namespace

Range slider_range(const Parameter& parameter) {
    if (parameter.kind == ParameterKind::Choice)
        return {0, static_cast<double>(parameter.choices.size() - 1)};
    if (parameter.range) return *parameter.range;
    if (parameter.kind != ParameterKind::Number || parameter.point) return {0, 1};
    const auto [least, most] = std::ranges::minmax(parameter.default_value.numbers);
    const double reach = parameter.type.scalar == Scalar::Float ? 2 : 16;
    return {std::max(2 * std::min(least, 0.0), -2e9), std::min(std::max(2 * most, reach), 2e9)};
}

double slider_position(const Parameter& parameter, double value) {
    const Range range = slider_range(parameter);
    if (range.min == range.max) return 0;
    value = std::clamp(value, range.min, range.max);
    if (!parameter.logarithmic) return (value - range.min) / (range.max - range.min);
    const double offset = log_offset(range);
    return std::log((value + offset) / (range.min + offset)) /
           std::log((range.max + offset) / (range.min + offset));
}

double slider_value(const Parameter& parameter, double position) {
    const Range range = slider_range(parameter);
    if (position <= 0 || range.min == range.max) return range.min;
    if (position >= 1) return range.max;
    const double offset = log_offset(range);
    const double value =
        parameter.logarithmic
            ? (range.min + offset) * std::pow((range.max + offset) / (range.min + offset), position) - offset
            : std::lerp(range.min, range.max, position);
    return std::clamp(tidy(parameter, value), range.min, range.max);
}

Value nudged(const Parameter& parameter, Value value, int direction) {
    constexpr double step = 0.01;
    if (!parameter.is_numeric()) return value;
    const Range range = slider_range(parameter);
    const int components = parameter.kind == ParameterKind::Colour ? 3 : parameter.type.components;
    for (int i = 0; i < components; ++i) {
        double& number = value[i];
        const double moved = slider_value(parameter, slider_position(parameter, number) + direction * step);
        const bool whole = parameter.type.scalar != Scalar::Float;
        number = whole ? std::clamp(number + direction, range.min, range.max) : moved;
    }
    return value;
}

}  // namespace klens
