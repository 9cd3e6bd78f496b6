#pragma once

#include "unit.hpp"

namespace klens {

/// A statement or an expression. Parentheses and casts are left out.
struct Node {
    enum class Kind : std::uint8_t {
        Other,
        Constant,     ///< `text` is its value, if it is a whole number.
        Variable,     ///< `id` tells which.
        Declaration,  ///< Of the variable `id`; a child is its first value.
        Assignment,   ///< `text` is the operator.
        Operation,    ///< Of two values; `text` is the operator, or empty where a macro hides it.
        Element,      ///< What the first child points at; a second one is the index.
        Part,         ///< A struct's field, or the components `text` of a vector.
        Address,
        Vector,
        Call,  ///< Of `text`, which is the function `id` if the source defines it.
        Return,
    };

    Kind kind = Kind::Other;
    std::string text;
    unsigned id = 0;
    bool is_whole = false;  ///< An integer, or a vector of them.
    bool is_vector = false;
    bool is_array = false;
    bool may_point = false;  ///< It is neither a number nor a vector.
    std::vector<Node> children;
};

struct Function {
    CXCursor cursor;
    std::vector<unsigned> parameters;
    Node body;
};

/// By Node::id.
using Functions = std::map<unsigned, Function>;

/// Adds the function and all that it leads to, and returns their IDs, its own first. `tokens` are the
/// source's.
std::vector<unsigned> add_with_callees(CXCursor function, const Unit& unit, std::span<const Token> tokens,
                                       Functions& functions);

}  // namespace klens
