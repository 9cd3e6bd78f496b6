#include "filter/parameter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "filter/cube.hpp"
#include "filter/table_file.hpp"
#include "image/samples.hpp"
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
        value[i] = level / 255.0;
    }
    return value;
}

/// As far as the type goes, and a double holds its whole numbers exactly.
Range limits_of(NumberType type) {
    const double most =
        type.scalar == Scalar::Float
            ? std::array<double, 3>{65504, std::numeric_limits<float>::max(),
                                    std::numeric_limits<double>::max()}
                  .at(type.bytes / 4)
            : std::exp2(std::min(8 * type.bytes - (type.scalar == Scalar::Int ? 1 : 0), 53)) - 1;
    return {type.scalar == Scalar::Uint ? 0 : -most - (type.scalar == Scalar::Int ? 1 : 0), most};
}

bool fits(double number, NumberType type) {
    const Range limits = limits_of(type);
    return number >= limits.min && number <= limits.max &&
           (type.scalar == Scalar::Float || number == std::floor(number));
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
        if (!number || !fits(*number, parameter.type)) return std::nullopt;
        if (parameter.range && (*number < parameter.range->min || *number > parameter.range->max)) {
            return std::nullopt;
        }
        value[i] = *number;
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
        const double level = std::round(value[i] * 255);
        if (level < 0 || level > 255 || level / 255 != value[i]) return std::nullopt;
        text += fmt::format("{:02x}", static_cast<int>(level));
    }
    return text;
}

/// The word that stands in place of a file.
std::string_view no_file(ParameterKind kind) {
    return kind == ParameterKind::Picture ? "original" : "none";
}

/// Its numbers must fit the type as they are.
Value load_checked_table(const Parameter& parameter, const std::filesystem::path& path) {
    const AttachmentRef table = load_table(path);
    const NumberType type = parameter.type;
    const auto misfit = std::ranges::find_if(
        table->numbers, [&](double number) { return type.scalar != Scalar::Float && !fits(number, type); });
    if (misfit == table->numbers.end()) return Value(table);
    throw Error(fmt::format("{} holds {} as its number {}, which '{}', a table of {}, cannot take",
                            path.string(), *misfit, misfit - table->numbers.begin() + 1, parameter.name,
                            type.name()));
}

Value load_file(const Parameter& parameter, std::string_view text, const std::filesystem::path& base) {
    const ParameterKind kind = parameter.kind;
    const bool none = text.empty() || text == no_file(kind);
    if (kind == ParameterKind::Cube) return Value(load_cube(none ? "" : base / text));
    if (kind == ParameterKind::Table && !none) return load_checked_table(parameter, base / text);
    return none ? Value() : Value(load_picture_attachment(is_sample(text) ? text : base / text));
}

}  // namespace

bool Value::operator==(const Value& other) const {
    if (!attachment || !other.attachment) return numbers == other.numbers && attachment == other.attachment;
    return attachment->digest == other.attachment->digest && attachment->text == other.attachment->text;
}

std::string portable_path(const std::filesystem::path& path, const std::filesystem::path& base) {
    const std::filesystem::path relative =
        path.lexically_normal().lexically_relative(base.lexically_normal());
    return (relative.empty() || *relative.begin() == ".." ? path : relative).generic_string();
}

std::string Parameter::type_name() const {
    switch (kind) {
        case ParameterKind::Switch: return "bool";
        case ParameterKind::Choice: return "enum";
        case ParameterKind::Colour: return "color";
        case ParameterKind::Matrix: return "matrix";
        case ParameterKind::Picture: return "picture";
        case ParameterKind::Cube: return "cube";
        case ParameterKind::Table: return "table";
        case ParameterKind::Number: break;
    }
    return type.name();
}

std::string Parameter::accepted() const {
    switch (kind) {
        case ParameterKind::Switch: return "true or false";
        case ParameterKind::Choice: return "one of " + join(choices);
        case ParameterKind::Colour: return "a colour such as #ff8000";
        case ParameterKind::Matrix: return "rows of numbers, as in (1 2 1; 2 4 2; 1 2 1)";
        case ParameterKind::Picture: return "a picture file, or original";
        case ParameterKind::Cube: return "a .cube file, or none";
        case ParameterKind::Table: return "a .npy file, or a text file of numbers";
        case ParameterKind::Number: break;
    }
    const std::string_view noun = type.scalar == Scalar::Float ? "number" : "whole number";
    std::string phrase =
        type.components == 1 ? fmt::format("a {}", noun) : fmt::format("{} {}s", type.components, noun);
    if (range) return fmt::format("{} from {} to {}", phrase, range->min, range->max);
    return type.scalar == Scalar::Uint ? phrase + " from 0 up" : phrase;
}

Value Parameter::parse(std::string_view text, const std::filesystem::path& base) const {
    if (names_file()) return load_file(*this, text, base);
    if (kind == ParameterKind::Matrix) {
        try {
            return Value(parse_matrix(text));
        } catch (const UsageError& error) {
            throw UsageError(fmt::format("{} must be {}, but {}", name, accepted(), error.what()));
        }
    }
    const std::optional<Value> value = parse_value(trim(text), *this);
    if (value) return *value;
    const std::size_t comma = text.find(',');
    const bool decimal_comma =
        type == NumberType{} && comma != std::string_view::npos && parse_number(text.substr(comma + 1));
    throw UsageError(fmt::format("{} must be {}, not '{}'{}", name, accepted(), text,
                                 decimal_comma ? " (write decimals with a point)" : ""));
}

std::string Parameter::format(const Value& value, const std::filesystem::path& base) const {
    if (kind == ParameterKind::Matrix) return value.attachment->text;
    if (names_file()) {
        if (!value.attachment || value.attachment->text.empty()) return std::string(no_file(kind));
        const std::string path = portable_path(value.attachment->text, base);
        return path == no_file(kind) ? "./" + path : path;
    }
    if (kind == ParameterKind::Switch) return value[0] != 0 ? "true" : "false";
    if (kind == ParameterKind::Choice) return choices.at(static_cast<std::size_t>(value[0]));
    if (kind == ParameterKind::Colour) {
        if (const auto hex = format_hex_colour(value, type.components)) return *hex;
    }
    std::vector<std::string> numbers;
    numbers.reserve(type.components);
    for (int i = 0; i < type.components; ++i) numbers.push_back(fmt::format("{}", value[i]));
    return type.components == 1 ? numbers[0] : fmt::format("({})", join(numbers, ","));
}

}  // namespace klens
