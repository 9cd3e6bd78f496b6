#include <fmt/format.h>

#include "instrument/instrumenter.hpp"
#include "types.hpp"

namespace klens::instrument {

/// The node's own text, with those in place of its children.
std::string Instrumenter::spliced(const Syntax& node, const std::vector<std::string>& parts) const {
    std::string text;
    std::size_t done = node.span.begin;
    for (std::size_t i = 0; i < parts.size(); done = node.children[i++].span.end)
        text.append(tree_.text({done, node.children[i].span.begin})).append(parts[i]);
    return text.append(tree_.text({done, node.span.end}));
}

std::vector<std::string> Instrumenter::values_below(const Syntax& node) {
    std::vector<std::string> parts;
    parts.reserve(node.children.size());
    for (const Syntax& child : node.children)
        parts.push_back(child.kind == CXCursor_CompoundStmt ? statement(child) : value(child));
    return parts;
}

Instrumenter::Code Instrumenter::expression(const Syntax& node, Use use) {
    if (node.type.kind == CXType_OCLSampler)
        return {std::string(tree_.text(node.span)), span_of_sampler(node)};
    if (node.is_constant) return {std::string(tree_.text(node.span))};
    // An array that is named is not read.
    if (is_array(node.type) && node.kind != CXCursor_UnexposedExpr && node.kind != CXCursor_ParenExpr)
        use = {.reads = false};
    switch (node.kind) {
        case CXCursor_DeclRefExpr: return variable(node, use);
        case CXCursor_MemberRefExpr: return member(node, use);
        case CXCursor_ArraySubscriptExpr: return element(node, use);
        case CXCursor_UnaryOperator: return unary(node, use);
        case CXCursor_CompoundAssignOperator: return assignment(node, use);
        case CXCursor_BinaryOperator: return node.word == "=" ? assignment(node, use) : binary(node, use);
        case CXCursor_ConditionalOperator: return conditional(node);
        case CXCursor_CallExpr: return call(node);
        case CXCursor_ParenExpr: {
            const Code inner = expression(node.children.at(0), use);
            return {spliced(node, {inner.text}), inner.span};
        }
        case CXCursor_CStyleCastExpr:
        case CXCursor_UnexposedExpr:
            if (node.children.size() == 1) return conversion(node, use);
            break;
        case CXCursor_InitListExpr:
            // That is how the CPU form makes an Input.
            if (has_span(node) && !points(node.type))
                return {std::string(tree_.text(node.span)), expression(node.children.at(0), {}).span};
            break;
        default: break;
    }
    return {spliced(node, values_below(node))};
}

/// A cast, or some of a vector's components.
Instrumenter::Code Instrumenter::conversion(const Syntax& node, Use use) {
    const Syntax& from = node.children[0];
    const bool takes_components =
        node.kind == CXCursor_UnexposedExpr && !node.is_implicit_cast() && from.span.begin == node.span.begin;
    use.partly = true;
    Code inner = expression(from, takes_components ? use : Use{});
    const std::optional<NumberType> to = number_of(node);
    const bool converts = node.kind == CXCursor_CStyleCastExpr || node.is_implicit_cast();
    if (converts && to && node.type.kind != CXType_Bool)
        inner.text = checked_for_range(from, *to, inner.text);
    // After a cast, a parenthesis with commas in it would be a vector's parts.
    if (node.kind == CXCursor_CStyleCastExpr && from.bare().kind != CXCursor_DeclRefExpr)
        inner.text = '(' + inner.text + ')';
    return {spliced(node, {inner.text}), number_of(node) && !takes_components ? "" : inner.span};
}

Instrumenter::Code Instrumenter::unary(const Syntax& node, Use use) {
    const Syntax& operand = node.children[0];
    if (node.is_assignment()) return assignment(node, use);
    if (node.word == "&") {
        const Code place = expression(operand, {.reads = false});
        const Syntax& named = operand.bare();
        return {spliced(node, {place.text}), named.kind == CXCursor_DeclRefExpr
                                                 ? span_of_object(clang_getCursorReferenced(named.cursor))
                                                 : place.span};
    }
    const Code inner = expression(operand, {});
    if (node.word != "*") return {spliced(node, {inner.text})};
    return {fmt::format("(*{})", guarded(node, inner, tree_.text(operand.span),
                                         clang_getCursorType(node.cursor), use)),
            use.reads || use.writes ? "" : inner.span};
}

Instrumenter::Code Instrumenter::binary(const Syntax& node, Use use) {
    const bool calculates =
        node.word.size() == 1 && std::string_view("+-*/").find(node.word) != std::string_view::npos;
    if (calculates && is_float(node) && reports(Purpose::Faults)) {
        Operands operands;
        const std::string left = terms(node.children[0], operands);
        const std::string text =
            spliced(node, {left, node.word == "/" ? held(node.children[1], value(node.children[1]), operands)
                                                  : terms(node.children[1], operands)});
        return {checked_for_nan(node, text, operands)};
    }
    const bool is_list = node.word == ",";
    const Code left = node.condition() != nullptr && wanted_.purpose == Purpose::Barriers
                          ? Code{condition(node)}
                          : expression(node.children[0], {.discarded = is_list});
    const Code right = expression(node.children[1], {.discarded = is_list && use.discarded});
    const std::string text = spliced(node, {left.text, divisor(node, right.text)});
    if (!points(node.type)) return {text};
    return {text, is_list || !points(node.children[0].type) ? right.span : left.span};
}

Instrumenter::Code Instrumenter::conditional(const Syntax& node) {
    std::string test = condition(node);
    const Code chosen = expression(node.children.at(1), {});
    const Code other = expression(node.children.at(2), {});
    std::string span;
    if (points(node.type)) {
        const std::string taken = temporary("int");
        test = fmt::format("({} = !!({}))", taken, test);
        span = fmt::format("({} ? {} : {})", taken, or_unknown(chosen.span), or_unknown(other.span));
    }
    const std::string text = spliced(node, {test, chosen.text, other.text});
    return {node.children[0].type.kind == CXType_ExtVector ? checked_selection(node, text) : text, span};
}

Instrumenter::Code Instrumenter::assignment(const Syntax& node, Use use) {
    const Syntax& left = node.children[0];
    const Syntax& named = left.bare();
    const Code place = expression(left, {.reads = node.word != "=", .writes = true});
    const std::string name = name_for(left);
    const bool is_shown = reports(Purpose::Trace) && !name.starts_with("klens_");
    const std::optional<NumberType> type = number_of(left);
    if (node.children.size() == 2 && node.word != "=" && is_float(left) && !left.effects.changes &&
        reports(Purpose::Faults)) {
        Operands operands;
        const std::string before = held(left, value(left), operands);
        const std::string right = node.word == "/="
                                      ? held(node.children[1], value(node.children[1]), operands)
                                      : terms(node.children[1], operands);
        return {checked_for_nan(node, fmt::format("({}, {})", before, spliced(node, {place.text, right})),
                                operands)};
    }
    const Code right = node.children.size() == 2 ? expression(node.children[1], {}) : Code{};
    std::string text = node.children.size() == 2 ? spliced(node, {place.text, divisor(node, right.text)})
                                                 : spliced(node, {place.text});
    const bool gives_old_value = node.children.size() == 1 && left.span.begin == node.span.begin;
    if (type && is_shown && gives_old_value) {
        const std::string old = temporary(type->name());
        return {fmt::format(
            "({0} = {1}, {2}, {0})", old, text,
            logged(node, name, *type, fmt::format("{} {} ({})1", old, node.word[0], type->name())))};
    }
    if (type) return {is_shown ? logged(node, name, *type, text) : text};

    const bool is_tracked = named.kind == CXCursor_DeclRefExpr && points(left.type) && !place.span.empty();
    if (is_tracked && node.word == "=")
        text = fmt::format("({}, {} = {}, {})", text, place.span, or_unknown(right.span), named.word);
    const std::string span = is_tracked ? place.span : "";
    if (!is_shown || !use.discarded || left.effects.changes || (points(left.type) && !is_tracked))
        return {text, span};
    const std::string log = logged_variable(
        {.cursor = left.cursor, .type = left.type, .span = node.span, .word = name}, value(left), span);
    return {log.empty() ? text : fmt::format("({}, {})", text, log), span};
}

std::string Instrumenter::logged(const Syntax& at, const std::string& name, NumberType type,
                                 const std::string& text) {
    return fmt::format("{}(kdb, {}, {})", typed("value", type),
                       site(at, {.kind = Site::Kind::Value, .text = name, .record = Record(type)}), text);
}

/// An expression that logs what `place` holds; empty if there is nothing to log.
std::string Instrumenter::logged_variable(const Syntax& variable, const std::string& place,
                                          const std::string& span) {
    constexpr std::size_t most_bytes = 1024;
    if (!reports(Purpose::Trace)) return "";
    if (const std::optional<NumberType> type = number_of(variable))
        return logged(variable, variable.word, *type, place);
    if (!span.empty() && points(variable.type))
        return fmt::format("kdb_pointer(kdb, {}, (size_t){}, {})",
                           site(variable, {.kind = Site::Kind::Pointer, .text = variable.word}), place, span);
    const Space space = space_of(variable.type);
    const bool is_list = variable.kind == CXCursor_VarDecl && is_array(variable.type);
    if ((variable.type.kind != CXType_Record && !is_list) || size_of(variable.type) > most_bytes ||
        (space != Space::None && space != Space::Private))
        return "";
    Record record = record_of(variable.type);
    if (record.members.empty()) return "";
    return fmt::format(
        "kdb_bytes(kdb, {0}, KDB_VALUE, &{1}, sizeof({1}))",
        site(variable, {.kind = Site::Kind::Value, .text = variable.word, .record = std::move(record)}),
        place);
}

}  // namespace klens::instrument
