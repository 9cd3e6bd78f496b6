#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace klens {

/// `@name` or `@name(argument, ...)`.
struct Attribute {
    std::string name;
    std::vector<std::string> arguments;
    std::string text;  ///< All that is between the parentheses.
};

/// The parts of a `//:` comment. Each is empty where the comment lacks it.
struct Annotation {
    std::string value;                 ///< The default.
    std::vector<std::string> bounds;   ///< Inside [ ]: a range, or a table's length.
    std::vector<std::string> choices;  ///< Inside { }.
    std::string formula;               ///< After `=`.
    std::vector<Attribute> attributes;
    std::string help;

    [[nodiscard]] bool has(std::string_view attribute) const;
    /// Removes the attribute, so that whatever is left in the end can be reported as unknown.
    std::optional<Attribute> take(std::string_view attribute);
};

/// Reads `VALUE [BOUNDS] {CHOICES} = FORMULA @ATTRIBUTE... HELP`. Throws Error on an unclosed bracket.
Annotation parse_annotation(std::string_view text);

}  // namespace klens
