#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "filter/attachment.hpp"
#include "syntax/record.hpp"

namespace klens {

/// A setting. Unused components are zero; a choice is its index, and a switch 0 or 1.
struct Value {
    Value(double x = 0, double y = 0, double z = 0, double w = 0) : numbers{x, y, z, w} {}
    explicit Value(AttachmentRef content) : attachment(std::move(content)) {}

    std::array<double, 16> numbers{};
    AttachmentRef attachment;  ///< For a matrix or a file. Null for a picture stands for the original.

    double& operator[](std::size_t i) { return numbers.at(i); }
    double operator[](std::size_t i) const { return numbers.at(i); }
    bool operator==(const Value& other) const;
};

enum class ParameterKind : std::uint8_t { Number, Switch, Choice, Colour, Matrix, Picture, Cube, Table };

/// What an argument called `index`, `frame` or `time` follows in a video, while it is left at 0.
enum class Counter : std::uint8_t { None, Frames, Seconds };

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
    bool undeclared = false;  ///< Its file gives no default.
    bool is_macro = false;    ///< It is the value of a -D.
    bool point = false;       ///< A place in the picture, from (0, 0) at the top left corner to (1, 1).

    Counter counter = Counter::None;

    [[nodiscard]] bool names_file() const {
        return kind == ParameterKind::Picture || kind == ParameterKind::Cube || kind == ParameterKind::Table;
    }
    /// Whether its value lies in Value::numbers.
    [[nodiscard]] bool is_numeric() const { return !names_file() && kind != ParameterKind::Matrix; }

    /// "bool", "enum", "color", "matrix", "picture", "cube", "table", or the OpenCL C type.
    [[nodiscard]] std::string type_name() const;
    /// What may be given, as a phrase: "a whole number from 0 to 32".
    [[nodiscard]] std::string accepted() const;

    /// Throws UsageError, saying what is accepted, or Error for a file that cannot be read.
    /// A relative path starts at `base`.
    [[nodiscard]] Value parse(std::string_view text, const std::filesystem::path& base = {}) const;
    /// Text that parse() turns back into exactly `value`. A file inside `base` is named relative to it.
    [[nodiscard]] std::string format(const Value& value, const std::filesystem::path& base = {}) const;
};

/// `path` relative to `base` if it lies inside, so that the two can move together.
std::string portable_path(const std::filesystem::path& path, const std::filesystem::path& base);

}  // namespace klens
