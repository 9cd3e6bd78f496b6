#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace klens {

enum class Scalar : std::uint8_t { Int, Uint, Float };

/// The OpenCL C type of a numeric argument, such as float2.
struct NumberType {
    Scalar scalar = Scalar::Float;
    int components = 1;  ///< 1 to 4.

    [[nodiscard]] std::string name() const;
    bool operator==(const NumberType&) const = default;
};

/// A setting. Unused components are zero; a choice is its index, and a switch 0 or 1.
using Value = std::array<double, 4>;

enum class ParameterKind : std::uint8_t { Number, Switch, Choice, Colour };

struct Range {
    double min = 0;
    double max = 0;
};

/// Something that the user can set.
struct Parameter {
    std::string name;
    std::string help;
    NumberType type;
    ParameterKind kind = ParameterKind::Number;
    Value default_value{};
    std::optional<Range> range;  ///< Applies to each component.
    std::vector<std::string> choices;
    bool logarithmic = false;
    bool point = false;  ///< A place in the picture, from (0, 0) at the top left corner to (1, 1).

    /// "bool", "enum", "color", or the OpenCL C type.
    [[nodiscard]] std::string type_name() const;
    /// What may be given, as a phrase: "a whole number from 0 to 32".
    [[nodiscard]] std::string accepted() const;

    /// Throws UsageError, saying what is accepted.
    [[nodiscard]] Value parse(std::string_view text) const;
    /// Text that parse() turns back into exactly `value`.
    [[nodiscard]] std::string format(const Value& value) const;
};

}  // namespace klens
