#pragma once

#include <map>

#include "syntax/instrumentation.hpp"

// A file's text as the Source panel shows it.
namespace klens {

struct SourceWord {
    enum class Kind : std::uint8_t { Plain, Name, Function, Keyword, Number, Comment, Directive };

    Kind kind = Kind::Plain;
    std::string text;
    std::string expression;  ///< For a name: with what it is a field of, as in "p.r".
};

/// By line. Tabs become spaces, and a very long line is cut.
std::vector<std::vector<SourceWord>> highlighted(std::string_view text);

struct LineMessage {
    std::string text;
    bool is_warning = false;

    bool operator==(const LineMessage&) const = default;
};

/// Adds what a compiler's log, or klens's own complaint, says about lines of that file.
void add_line_messages(std::string_view log, const std::string& file,
                       std::multimap<int, LineMessage>& messages);

/// The command that opens the user's editor there: $VISUAL or $EDITOR, or else the desktop's choice.
std::vector<std::string> editor_command(const SourceLine& place);

}  // namespace klens
