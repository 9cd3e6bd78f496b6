#include "filter/parameter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::optional<Value> parse_switch(std::string_view text) {
    const std::string word = lowercase(text);
    if (word == "true" || word == "on" || word == "1") return Value{1};
    if (word == "false" || word == "off" || word == "0") return Value{0};
    return std::nullopt;
}

std::optional<Value> parse_hex_colour(std::string_view digits, int components) {
    if (digits.size() != 6 && (digits.size() != 8 || components != 4)) return std::nullopt;
    Value value{0, 0, 0, components == 4 ? 1.0 : 0.0};
    for (std::size_t i = 0; i < digits.size() / 2; ++i) {
        unsigned level = 0;
        const char* pair = digits.data() + 2 * i;
        if (std::from_chars(pair, pair + 2, level, 16).ptr != pair + 2) return std::nullopt;
        value.at(i) = level / 255.0;
    }
    return value;
}

bool fits(double number, Scalar scalar) {
    if (scalar == Scalar::Float) return std::abs(number) <= std::numeric_limits<float>::max();
    if (number != std::floor(number)) return false;
    if (scalar == Scalar::Uint) return number >= 0 && number <= std::numeric_limits<std::uint32_t>::max();
    return std::abs(number) <= std::numeric_limits<std::int32_t>::max();
}

/// "(a, b)" or "a, b". One number stands for all components.
std::optional<Value> parse_numbers(std::string_view text, const Parameter& parameter) {
    if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
    const std::vector<std::string_view> pieces = split(text, ',');
    const auto count = static_cast<std::size_t>(parameter.type.components);
    if (pieces.size() != 1 && pieces.size() != count) return std::nullopt;
    Value value{};
    for (std::size_t i = 0; i < count; ++i) {
        const std::optional<double> number = parse_number(pieces[i % pieces.size()]);
        if (!number || !fits(*number, parameter.type.scalar)) return std::nullopt;
        if (parameter.range && (*number < parameter.range->min || *number > parameter.range->max)) {
            return std::nullopt;
        }
        value.at(i) = *number;
    }
    return value;
}

std::optional<Value> parse_value(std::string_view text, const Parameter& parameter) {
    if (parameter.kind == ParameterKind::Switch) return parse_switch(text);
    if (parameter.kind == ParameterKind::Choice) {
        const auto found = std::ranges::find(parameter.choices, text);
        if (found == parameter.choices.end()) return std::nullopt;
        return Value{static_cast<double>(found - parameter.choices.begin())};
    }
    if (parameter.kind == ParameterKind::Colour && text.starts_with('#')) {
        return parse_hex_colour(text.substr(1), parameter.type.components);
    }
    return parse_numbers(text, parameter);
}

/// Nothing for a colour that 8 bits a channel cannot spell.
std::optional<std::string> format_hex_colour(const Value& value, int components) {
    std::string text = "#";
    const int shown = components == 4 && value[3] != 1 ? 4 : 3;
    for (int i = 0; i < shown; ++i) {
        const double level = std::round(value.at(i) * 255);
        if (level < 0 || level > 255 || level / 255 != value.at(i)) return std::nullopt;
        text += fmt::format("{:02x}", static_cast<int>(level));
    }
    return text;
}

}  // namespace

std::string NumberType::name() const {
    constexpr std::array names{"int", "uint", "float"};
    return names.at(static_cast<std::size_t>(scalar)) + (components > 1 ? std::to_string(components) : "");
}

std::string Parameter::type_name() const {
    switch (kind) {
        case ParameterKind::Switch: return "bool";
        case ParameterKind::Choice: return "enum";
        case ParameterKind::Colour: return "color";
        case ParameterKind::Number: break;
    }
    return type.name();
}

std::string Parameter::accepted() const {
    switch (kind) {
        case ParameterKind::Switch: return "true or false";
        case ParameterKind::Choice: return "one of " + join(choices);
        case ParameterKind::Colour: return "a colour such as #ff8000";
        case ParameterKind::Number: break;
    }
    const std::string_view noun = type.scalar == Scalar::Float ? "number" : "whole number";
    std::string phrase =
        type.components == 1 ? fmt::format("a {}", noun) : fmt::format("{} {}s", type.components, noun);
    if (range) return fmt::format("{} from {} to {}", phrase, range->min, range->max);
    return type.scalar == Scalar::Uint ? phrase + " from 0 up" : phrase;
}

Value Parameter::parse(std::string_view text) const {
    const std::optional<Value> value = parse_value(trim(text), *this);
    if (value) return *value;
    const bool decimal_comma = type == NumberType{} && text.find(',') != std::string_view::npos;
    throw UsageError(fmt::format("{} must be {}, not '{}'{}", name, accepted(), text,
                                 decimal_comma ? " (write decimals with a point)" : ""));
}

std::string Parameter::format(const Value& value) const {
    if (kind == ParameterKind::Switch) return value[0] != 0 ? "true" : "false";
    if (kind == ParameterKind::Choice) return choices.at(static_cast<std::size_t>(value[0]));
    if (kind == ParameterKind::Colour) {
        if (const auto hex = format_hex_colour(value, type.components)) return *hex;
    }
    std::vector<std::string> numbers;
    numbers.reserve(type.components);
    for (int i = 0; i < type.components; ++i) numbers.push_back(fmt::format("{}", value.at(i)));
    return type.components == 1 ? numbers[0] : fmt::format("({})", join(numbers, ","));
}

}  // namespace klens
