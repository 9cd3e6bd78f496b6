#pragma once

#include <span>
#include <string>
#include <vector>

#include "filter/filter.hpp"
#include "filter/lexer.hpp"

namespace klens {

struct ArgumentOutline {
    std::vector<Token> code;  ///< Never empty; the name comes last.
    std::string annotation;   ///< Its `//:` comments, joined.
};

struct KernelOutline {
    Token name;
    std::vector<Token> annotations;  ///< The `//:` lines above it.
    std::string description;         ///< The `///` lines above it, a paragraph to a line.
    std::vector<ArgumentOutline> arguments;
    std::span<const Token> head;  ///< All before its body.
    std::span<const Token> code;  ///< Its body.
    TextSpan text;
    std::size_t body = 0;
    Token closing;  ///< The parenthesis after its arguments.
};

/// The kernel definitions among `tokens`, whose macros have been expanded, with their comments still unread.
std::vector<KernelOutline> outline_kernels(std::span<const Token> tokens);

}  // namespace klens
