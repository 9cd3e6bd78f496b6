#pragma once

#include <deque>
#include <span>

#include "filter/lexer.hpp"

namespace klens {

struct Expansion {
    /// Without directives and skipped branches. What a macro gave has the place of its whole use.
    std::vector<Token> tokens;
    std::deque<std::string> pasted;  ///< The text of tokens that `##` made.
};

/// Applies macros, conditionals and simple typedefs, well enough to read kernels' signatures. The driver
/// still compiles the text as written; a real preprocessor would lose the comments and offsets that klens
/// needs. Extensions count as present, and a condition that cannot be worked out as true. Throws Error.
Expansion expand_macros(std::span<const Token> tokens);

}  // namespace klens
