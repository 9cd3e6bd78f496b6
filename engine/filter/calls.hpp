#pragma once

#include <functional>
#include <span>

#include "filter/lexer.hpp"

namespace klens {

/// The headers that make up klens.h.
bool is_in_klens_h(const Token& token);

/// 1 for an opening bracket of any kind, and -1 for a closing one.
int nesting_change(const Token& token);

/// Whether `code`, or a function in `file` that it leads to, has a token that is `sought`. klens.h is left
/// out.
bool reaches(std::span<const Token> code, std::span<const Token> file,
             const std::function<bool(const Token&)>& sought);

}  // namespace klens
