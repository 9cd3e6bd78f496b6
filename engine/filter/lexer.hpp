#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace klens {

/// Characters `begin` up to `end` of Filter::source.
struct TextSpan {
    std::size_t begin = 0;
    std::size_t end = 0;
};

enum class TokenKind : std::uint8_t {
    Word,        ///< An identifier or a number.
    Symbol,      ///< One character of punctuation, or a quoted literal.
    Directive,   ///< A whole preprocessor line; the text follows the `#`.
    Annotation,  ///< A `//:` comment; the text follows the marker.
    Doc,         ///< A `///` comment, likewise.
};

/// Views point into the text given to tokenize().
struct Token {
    TokenKind kind = TokenKind::Symbol;
    std::string_view text;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string_view file;  ///< From the last #line directive.
    int line = 1;

    [[nodiscard]] bool is_comment() const { return kind == TokenKind::Annotation || kind == TokenKind::Doc; }
    [[nodiscard]] bool is(std::string_view code) const { return !is_comment() && text == code; }
    /// "file:line", for messages.
    [[nodiscard]] std::string place() const;
};

/// Splits OpenCL C just finely enough to find kernels and their comments. Macros are not expanded.
/// Inside a directive, `#` is a symbol like any other.
std::vector<Token> tokenize(std::string_view source, bool inside_directive = false);

}  // namespace klens
