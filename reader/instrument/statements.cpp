#include <fmt/format.h>

#include "instrument/instrumenter.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"
#include "types.hpp"

namespace klens::instrument {

std::string Instrumenter::braced(const Syntax& node) {
    return "{ " + statement(node) + " }";
}

std::string Instrumenter::inner_statements(const Syntax& node) {
    std::vector<std::string> parts;
    for (const Syntax& child : node.children) {
        if (&child == node.condition()) {
            parts.push_back(condition(node));
        } else if (clang_isExpression(child.kind) != 0) {
            parts.emplace_back(tree_.text(child.span));
        } else {
            parts.push_back(node.kind == CXCursor_CompoundStmt ? statement(child) : braced(child));
        }
    }
    return spliced(node, parts);
}

/// What goes in front of a statement.
std::string Instrumenter::arrival(const Syntax& node) {
    const Syntax* test = node.kind == CXCursor_DoStmt ? nullptr : node.condition();
    const Syntax head{.span = {node.span.begin, test != nullptr  ? test->span.end
                                                : node.is_loop() ? node.span.begin
                                                                 : node.span.end}};
    if (reports(Purpose::Trace)) return fmt::format("kdb_step(kdb, {}); ", site(head, {}));
    if (!reports(Purpose::Count) ||
        !tree_.is_on_line({head.span.begin, std::max(head.span.end, head.span.begin + 1)}))
        return "";
    has_found_line_ = true;
    return fmt::format("kdb_count(kdb, {}); ", counters_++);
}

std::string Instrumenter::statement(const Syntax& node) {
    if (node.is_loop()) return loop(node);
    if (node.kind == expression_statement) {
        const Syntax& whole = node.children[0];
        if (tree_.text(node.span).starts_with(watch_function)) return watch(whole.children.back());
        const std::string front = arrival(node);
        return front + expression(whole, {.discarded = true}).text + ';';
    }
    switch (node.kind) {
        case CXCursor_DeclStmt: return declaration(node);
        case CXCursor_ReturnStmt: return return_statement(node);
        case CXCursor_GotoStmt:
            return fmt::format("if (kdb_turn(kdb, {}, 0)) {}", site(node, {}), tree_.text(node.span));
        case CXCursor_BreakStmt:
        case CXCursor_ContinueStmt:
        case CXCursor_IfStmt:
        case CXCursor_SwitchStmt: {
            const std::string front = arrival(node);
            return front + inner_statements(node);
        }
        case CXCursor_CompoundStmt:
        case CXCursor_DoStmt:
        case CXCursor_CaseStmt:
        case CXCursor_DefaultStmt:
        case CXCursor_LabelStmt: return inner_statements(node);
        // A loop with a hint to unroll it.
        case CXCursor_UnexposedStmt: return node.children.empty() ? "" : statement(node.children.back());
        default: return std::string(tree_.text(node.span));
    }
}

std::string Instrumenter::declaration(const Syntax& node) {
    const std::string front = arrival(node);
    std::vector<std::string> parts;
    std::string after;
    for (const Syntax& declared : node.children) {
        const Space space = space_of(declared.type);
        const bool has_first = declared.kind == CXCursor_VarDecl && !declared.children.empty();
        if (declared.type.kind == CXType_OCLSampler && has_first)
            spans_[declared.id] = span_of_sampler(declared.children[0]);
        if (declared.kind != CXCursor_VarDecl || space == Space::Constant ||
            declared.type.kind == CXType_OCLSampler) {
            parts.emplace_back(tree_.text(declared.span));
            continue;
        }
        // PoCL misplaces a local variable whose address is converted in a constant expression.
        if (space == Space::Local)
            after += fmt::format(
                " __typeof__(&{0}) volatile kdb_hidden_{1} = &{0}; __typeof__(&{0}) kdb_local_{1} = "
                "kdb_hidden_{1};",
                declared.word, declared.id);
        Code first = has_first ? expression(declared.children[0], {}) : Code{};
        if (declared.type.kind == CXType_Pointer && space != Space::Local &&
            !tree_.pointed_at.contains(declared.id)) {
            const std::string span = spans_[declared.id] = temporary("kdb_Span");
            // The next variable's first value may use this one.
            if (&declared != &node.children.back() && !first.span.empty())
                first.text = fmt::format("({} = KDB_UNKNOWN, {})", span, first.text);
            after += fmt::format(" {} = {};", span, or_unknown(first.span));
        } else if (!points(declared.type) && has_span(declared)) {
            spans_[declared.id] = first.span;
        }
        parts.push_back(has_first ? spliced(declared, {first.text}) : std::string(tree_.text(declared.span)));
        if (!has_first || declared.word.starts_with("klens_")) continue;
        if (const std::string log = logged_variable(declared, declared.word, spans_[declared.id]);
            !log.empty())
            after += ' ' + log + ';';
    }
    return front + spliced(node, parts) + after;
}

std::string Instrumenter::condition(const Syntax& node) {
    const Syntax& test = *node.condition();
    std::string text = value(test);
    if (test.is_constant || test.type.kind == CXType_ExtVector) return text;
    const bool is_switch = node.kind == CXCursor_SwitchStmt;
    if (wanted_.purpose == Purpose::Barriers && (node.effects.waits || node.effects.jumps)) {
        has_branch_around_barrier_ = true;
        if (shared_.reach(test)) return fmt::format("(kdb->unsure = true, {})", text);
    }
    const NumberType type = is_switch ? number_of(test).value() : NumberType{Scalar::Int};
    if (!is_switch) text = fmt::format("!!({})", text);
    if (reports(Purpose::Trace) && (is_switch || node.kind == CXCursor_IfStmt))
        return logged(test, is_switch ? "switch" : "if", type, text);
    if (!reports(Purpose::Branches) || (wanted_.line.line != 0 && !tree_.is_on_line(test.span))) return text;
    has_found_line_ = true;
    return fmt::format("({})kdb_branch(kdb, {})", type.name(), text);
}

std::string Instrumenter::loop(const Syntax& node) {
    std::string front = arrival(node);
    std::string step;
    for (std::size_t i = 0; node.kind == CXCursor_ForStmt && i < node.word.size(); ++i) {
        const Syntax& part = node.children[i];
        if (node.word[i] == 'i')
            front += part.kind == CXCursor_DeclStmt ? declaration(part)
                                                    : expression(part, {.discarded = true}).text + ';';
        if (node.word[i] == 's') step = expression(part, {.discarded = true}).text;
    }
    const Syntax head{.span = {node.span.begin, node.span.begin}};
    std::string test = node.condition() != nullptr ? condition(node) : "true";
    if (!current_->is_quiet) {
        const std::string start = temporary("uint");
        front += fmt::format(" {} = kdb->{}; ", start, node.effects.waits ? "waiting_turns" : "turns");
        test = fmt::format("({}) && kdb_{}(kdb, {}, {})", test, node.effects.waits ? "waiting_turn" : "turn",
                           site(head, {}), start);
    }
    std::string turn;
    std::string end;
    if (node.effects.stores && reports(Purpose::Trace)) {
        const std::string depth = temporary("uint");
        const std::string own = site(head, {Site::Kind::PixelTurn});
        front += fmt::format("{} = kdb->depth; ", depth);
        turn = fmt::format("kdb_pixel_turn(kdb, {}, {}, true); ", own, depth);
        end = fmt::format("kdb_pixel_turn(kdb, {}, {}, false); ", own, depth);
    } else if (node.effects.stores && node.effects.watched && wanted_.makes_picture() &&
               !current_->is_quiet) {
        const std::string hash = temporary("uint");
        front += fmt::format("{} = kdb->hash; ", hash);
        turn = fmt::format("kdb_next_pixel(kdb, {}); ", hash);
    }
    // Its turns count for the line of its head.
    if (reports(Purpose::Count) || reports(Purpose::Trace)) turn += arrival(node);
    const std::string body =
        statement(node.children[node.kind == CXCursor_DoStmt ? 0 : node.children.size() - 1]);
    if (node.kind == CXCursor_DoStmt)
        return fmt::format("{{ {} do {{ {}{} }} while ({}); {}}}", front, turn, body, test, end);
    return fmt::format("{{ {} for (; {}; {}) {{ {}{} }} {}}}", front, test, step, turn, body, end);
}

std::string Instrumenter::return_statement(const Syntax& node) {
    const std::string front = arrival(node);
    const CXType type = clang_getCursorResultType(current_->cursor);
    if (node.children.empty()) return front + "return;";
    const Code result = expression(node.children[0], {});
    const Syntax returned{.cursor = node.children[0].cursor,
                          .type = clang_getCanonicalType(type),
                          .span = node.span,
                          .word = "return"};
    if (returned.type.kind == CXType_Void) return fmt::format("{}{{ {}; return; }}", front, result.text);
    return fmt::format(
        "{}{{ {} kdb_result = {}; {} {}; return kdb_result; }}", front,
        text_from(clang_getTypeSpelling(type)), result.text,
        points(returned.type) ? fmt::format("*kdb_returned = {};", or_unknown(result.span)) : "",
        logged_variable(returned, "kdb_result", result.span));
}

std::string Instrumenter::watch(const Syntax& expression) {
    const Record record = record_of(expression.type);
    const auto refuse = [&](std::string_view why) {
        return Error(
            fmt::format("cannot watch '{}' at {}: {}", wanted_.expression, wanted_.line.text(), why));
    };
    if (record.members.empty()) throw refuse("it is no number, vector or struct of those");
    for_each_node(expression, [&](const Syntax& node) {
        if (node.is_assignment()) throw refuse("it would change a variable");
    });
    has_found_line_ = true;
    std::string whole = value(expression);
    std::string text;
    if (const std::optional<NumberType> plain = number_of(expression)) {
        const std::string copy = temporary(plain->name());
        text = fmt::format("{} = {}; ", copy, std::exchange(whole, copy));
    }
    std::vector<std::string> channels;
    for (const Member& member : record.members) {
        const std::string part = fmt::format("({}){}", whole, member.path);
        const int count = member.type.components;
        if (count == 16 && result_.has_lanes) {
            channels.push_back(fmt::format("convert_float16({})", part));
            continue;
        }
        for (int c = 0; c < std::min(count, 4); ++c)
            channels.push_back(fmt::format("(float){}{}", part, count > 1 ? fmt::format(".s{}", c) : ""));
    }
    if (channels.size() == 1) channels.resize(3, channels[0]);
    if (channels.size() == 2) channels.emplace_back("0.0f");
    channels.resize(4, "1.0f");
    return fmt::format("{}kdb_watch(kdb, {});", text, join(channels));
}

}  // namespace klens::instrument
