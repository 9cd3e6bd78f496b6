// Checks of arithmetic: where NaN or infinity is born, and operands for which a result is undefined.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "instrument/instrumenter.hpp"
#include "support/text.hpp"

namespace klens::instrument {
namespace {

std::string in_any_component(NumberType type, const std::string& test) {
    return type.components == 1 ? test : fmt::format("any({})", test);
}

bool is_one_of(std::string_view name, std::string_view names) {
    return std::ranges::count(words_of(names, " "), name) != 0;
}

/// Whether a function only hands on what it is given, or is meant to give NaN.
bool cannot_make_nan(std::string_view name) {
    return name.starts_with("as_") || name.starts_with("convert_") || name.starts_with("atom") ||
           name.starts_with("shuffle") || name.find("group_") != std::string_view::npos ||
           is_one_of(
               name,
               "clamp fmin fmax min max fabs floor ceil round rint trunc sign step copysign bitselect nan "
               "lane_read lane_gather lane_element lane_abs lane_round lane_floor lane_min lane_max "
               "lane_clamp lane_from_int");
}

}  // namespace

/// `text`, whose value is also kept as an operand.
std::string Instrumenter::held(const Syntax& node, const std::string& text, Operands& operands) {
    const Syntax& own =
        node.is_implicit_cast() && is_float(node.children[0]) && node.type.kind == CXType_ExtVector
            ? node.children[0]
            : node;
    const std::optional<NumberType> type = number_of(own);
    const bool is_endless = text.find("INFINITY") != std::string::npos ||
                            text.find("NAN") != std::string::npos ||
                            text.find("HUGE_VAL") != std::string::npos;
    if (!type || (node.is_constant && !is_endless)) return text;
    operands.described.push_back({name_for(node), *type});
    return fmt::format("({} = {})", operands.held.emplace_back(temporary(type->name())), text);
}

/// Sums and products are checked as a whole, so that the compiler fuses them as it does in the plain kernel.
std::string Instrumenter::terms(const Syntax& node, Operands& operands) {
    const bool is_operator =
        node.kind == CXCursor_BinaryOperator || (node.kind == CXCursor_UnaryOperator && node.word != "*");
    const bool goes_on =
        (is_operator && is_one_of(node.word, "+ - *")) ||
        ((node.kind == CXCursor_ParenExpr || node.is_implicit_cast()) && is_float(node.children[0]));
    if (!goes_on || !is_float(node) || node.is_constant) return held(node, value(node), operands);
    std::vector<std::string> parts;
    for (const Syntax& child : node.children) parts.push_back(terms(child, operands));
    return spliced(node, parts);
}

std::string Instrumenter::checked_for_nan(const Syntax& node, const std::string& text,
                                          const Operands& operands, bool by_component) {
    const NumberType type = number_of(node).value();
    const std::string result = temporary(type.name());
    const std::string at = site(node, {.kind = Site::Kind::Check,
                                       .text = name_for(node),
                                       .record = Record(type),
                                       .operands = operands.described});
    std::string look;
    for (std::size_t i = 0; i < operands.held.size(); ++i) {
        const NumberType own = operands.described[i].type;
        look +=
            own.scalar == Scalar::Float
                ? fmt::format("{}(kdb, {}, {}, {}), ", typed("operand", own), at, operands.held[i],
                              by_component && own.components == type.components)
                : fmt::format("kdb_bytes(kdb, {0}, KDB_OPERAND, &{1}, sizeof {1}), ", at, operands.held[i]);
    }
    return fmt::format("({0} = ({1}), {2}(kdb, {0}) ? ({3}{4}(kdb, {5}, {0})) : (void)0, {0})", result, text,
                       typed("is_suspect", type), look, typed("result", type), at);
}

/// A choice between vectors computes both, and may be there to drop what one of them makes of a zero.
std::string Instrumenter::checked_selection(const Syntax& node, const std::string& text) {
    if (!reports(Purpose::Faults) || !number_of(node)) return text;
    const std::string result = temporary(number_of(node).value().name());
    Operands operands;
    std::string front;
    std::set<Id> seen;
    for_each_node(node, [&](const Syntax& part) {
        if (part.kind == CXCursor_DeclRefExpr && is_float(part) && seen.insert(part.id).second)
            front += held(part, part.word, operands) + ", ";
    });
    const std::string chosen =
        fmt::format("({0}++kdb->choices, {1} = ({2}), --kdb->choices, {1})", front, result, text);
    return is_float(node) ? checked_for_nan(node, chosen, operands) : chosen;
}

/// An expression that reports `what` if `test` holds.
std::string Instrumenter::fault_if(const Syntax& at, const std::string& test, const Operands& operands,
                                   const std::string& what) {
    const std::string own =
        site(at, {.kind = Site::Kind::Check, .text = what, .operands = operands.described});
    std::string look;
    for (const std::string& name : operands.held)
        look += fmt::format("kdb_bytes(kdb, {0}, KDB_OPERAND, &{1}, sizeof {1}), ", own, name);
    return fmt::format(
        "(({}) && !kdb_is_excused(kdb) ? ({}kdb_fault(kdb, {}, KDB_UNDEFINED, 0, 0, 0, 0, 0)) : (void)0)",
        test, look, own);
}

/// The right side of any operator, which is checked if that divides whole numbers.
std::string Instrumenter::divisor(const Syntax& operation, const std::string& text) {
    const Syntax& right = operation.children[1];
    const std::optional<NumberType> type = number_of(right);
    if (!reports(Purpose::Faults) || !is_one_of(operation.word, "/ % /= %=") || !type || is_float(right) ||
        is_float(operation) || right.is_constant)
        return text;
    Operands operands;
    const std::string kept = held(right, text, operands);
    const std::string zero = fmt::format("{} == ({})(0)", operands.held[0], type->name());
    return fmt::format(
        "({}, {}, {} ? ({})(1) : {})", kept,
        fault_if(right, in_any_component(*type, zero), operands, "It divides a whole number by zero"), zero,
        type->name(), operands.held[0]);
}

std::string Instrumenter::checked_for_range(const Syntax& from, NumberType to, const std::string& text) {
    const std::optional<NumberType> type = number_of(from);
    if (!reports(Purpose::Faults) || !is_float(from) || to.scalar == Scalar::Float || from.is_constant ||
        type.value().bytes == 2)
        return text;
    Operands operands{{{name_for(from), *type}}, {temporary(type->name())}};
    const double above = std::exp2(8 * to.bytes - (to.scalar == Scalar::Int ? 1 : 0));
    // A float cannot hold the number below the least int.
    const double below = to.scalar == Scalar::Uint ? -1 : -above - std::max(1.0, above / (1U << 23U));
    const std::string outside =
        fmt::format("!({0} > {1:.1f}f && {0} < {2:.1f}f)", operands.held[0], below, above);
    return fmt::format(
        "({0} = ({1}), {2}, {0})", operands.held[0], text,
        fault_if(from, in_any_component(*type, outside), operands,
                 fmt::format("It converts a float to {}, which cannot hold it", to.component().name())));
}

/// Of a built-in function; or with `hidden` arguments, of one of klens.h's.
std::string Instrumenter::math_call(const Syntax& node, std::vector<std::string> arguments,
                                    const std::string& hidden) {
    const std::string& name = node.word;
    const auto called = [&] {
        return hidden.empty() ? spliced(node, arguments)
                              : fmt::format("kdb_{}_{}({}, {})", name, node.id, join(arguments), hidden);
    };
    const std::optional<NumberType> type = number_of(node);
    if (!reports(Purpose::Faults) || !type || arguments.empty()) return called();
    if (name == "select") return checked_selection(node, called());
    if (name.starts_with("convert_") && name.find("_sat") == std::string::npos)
        arguments[0] = checked_for_range(node.children[0], *type, arguments[0]);

    const bool has_bounds = is_one_of(name, "clamp smoothstep");
    if (has_bounds || is_one_of(name, "mul24 mad24")) {
        const std::size_t first = name == "clamp" ? 1 : 0;
        const NumberType own = number_of(node.children.at(first)).value();
        const Operands operands{
            {{name_for(node.children[first]), own}, {name_for(node.children.at(first + 1)), own}},
            {temporary(own.name()), temporary(own.name())}};
        if (node.children[first].is_constant && node.children[first + 1].is_constant) return called();
        const std::string& a = operands.held[0];
        const std::string& b = operands.held[1];
        const std::string front = fmt::format("{} = {}, {} = {}", a, std::exchange(arguments[first], a), b,
                                              std::exchange(arguments[first + 1], b));
        const std::string test =
            has_bounds ? fmt::format("{} {} {}", a, name == "clamp" ? ">" : ">=", b)
            : own.scalar == Scalar::Uint
                ? fmt::format("({} | {}) > 0xffffffu", a, b)
                : fmt::format("min({0}, {1}) < -0x800000 || max({0}, {1}) > 0x7fffff", a, b);
        return fmt::format(
            "({}, {}, {})", front,
            fault_if(node, in_any_component(own, test), operands,
                     fmt::format(fmt::runtime(has_bounds ? "It calls {}() with its bounds out of order"
                                                         : "It calls {}() with a factor of over 24 bits"),
                                 name)),
            called());
    }
    if (!is_float(node) || cannot_make_nan(name)) return called();
    Operands operands;
    for (std::size_t i = 0; i < arguments.size(); ++i)
        arguments[i] = held(node.children[i], arguments[i], operands);
    return checked_for_nan(node, called(), operands, !is_one_of(name, "cross normalize fast_normalize"));
}

}  // namespace klens::instrument
