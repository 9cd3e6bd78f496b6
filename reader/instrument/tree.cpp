#include "instrument/tree.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens::instrument {
namespace {

bool is_word_character(char c) {
    return std::isalnum(c & 0x7F) != 0 || c == '_';
}

/// clang's as_float() and its kin are macros, whose parts have no text of their own.
std::string prelude_with_reinterpretations(std::string_view text) {
    std::set<std::string_view> names{"as_float"};
    for (const std::string_view word : words_of(text, " \n")) {
        if (word.starts_with("as_") && number_type(word.substr(3))) names.insert(word);
    }
    std::string prelude =
        fmt::format("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define {} (void)\n", watch_function);
    for (const std::string_view name : names) {
        prelude += fmt::format("#undef {}\n", name);
        for (const char* scalar : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half",
                                   "float", "double"}) {
            for (const char* width : {"", "2", "3", "4", "8", "16"}) {
                const std::string from = std::string(scalar) + width;
                if (number_type(from).value().size() != number_type(name.substr(3)).value().size()) continue;
                prelude +=
                    fmt::format("{} __attribute__((overloadable)) {}({});\n", name.substr(3), name, from);
            }
        }
    }
    return prelude;
}

Unit compiled(const std::string& text, const InstrumentRequest& request) {
    std::string standard = "CL1.2";
    std::vector<const char*> options;
    for (const std::string& option : request.options) {
        if (option.starts_with("-cl-std=CL2") || option.starts_with("-cl-std=CL3"))
            standard = option.substr(8);
        if (option == "-cl-single-precision-constant") options.push_back(option.c_str());
    }
    if (const auto doubles = request.device.find("cl_khr_fp64");
        doubles == request.device.end() || !doubles->second)
        options.push_back("-cl-single-precision-constant");
    return {text, prelude_with_reinterpretations(text), standard, Unit::Bodies::Read, options};
}

bool has_constant_value(CXCursor variable) {
    if (variable.kind == CXCursor_EnumConstantDecl) return true;
    const CXType type = clang_getCursorType(variable);
    if (variable.kind != CXCursor_VarDecl || clang_isConstQualifiedType(type) == 0) return false;
    CXEvalResult result = clang_Cursor_Evaluate(variable);
    const bool is_whole = result != nullptr && clang_EvalResult_getKind(result) == CXEval_Int;
    clang_EvalResult_dispose(result);
    return is_whole;
}

bool ends_with_statement(CXCursorKind kind) {
    constexpr std::array kinds{CXCursor_IfStmt,     CXCursor_ForStmt,      CXCursor_WhileStmt,
                               CXCursor_SwitchStmt, CXCursor_CaseStmt,     CXCursor_DefaultStmt,
                               CXCursor_LabelStmt,  CXCursor_UnexposedStmt};
    return std::ranges::count(kinds, kind) != 0;
}

bool holds_statement_at(CXCursorKind kind, std::size_t index, std::size_t count) {
    if (kind == CXCursor_CompoundStmt) return true;
    if (kind == CXCursor_IfStmt) return index > 0;
    return kind == CXCursor_DoStmt ? index == 0 : ends_with_statement(kind) && index + 1 == count;
}

}  // namespace

Id id_of(CXCursor declaration) {
    return offset_of(clang_getCursorLocation(declaration));
}

Space space_of(CXType type) {
    return static_cast<Space>(clang_getAddressSpace(clang_getCanonicalType(type)));
}

bool is_array(CXType type) {
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray;
}

bool points(CXType type) {
    return type.kind == CXType_Pointer || is_array(type);
}

CXType pointee_of(const Syntax& pointer) {
    const CXType written = clang_getCursorType(pointer.cursor);
    const CXType type = points(written) ? written : pointer.type;
    return is_array(type) ? clang_getElementType(type) : clang_getPointeeType(type);
}

std::size_t size_of(CXType type) {
    return static_cast<std::size_t>(std::max(clang_Type_getSizeOf(type), 1LL));
}

std::string compact(std::string_view text) {
    std::string result;
    bool after_operand = false;
    for (const std::string_view word : words_of(text, " \n")) {
        const bool is_operator = word.find_first_not_of("+-*/%<>=!&|^?:") == std::string_view::npos;
        const bool is_binary = is_operator && after_operand && word != "->" && word != "++" && word != "--";
        if (is_binary || (!result.empty() && is_word_character(result.back()) && is_word_character(word[0])))
            result += ' ';
        if (word == ")" && result.ends_with(" * ")) result.replace(result.size() - 3, 3, "*");
        result += word;
        if (is_binary || word == ",") result += ' ';
        after_operand =
            is_word_character(word.back()) || word == ")" || word == "]" || word == "++" || word == "--";
    }
    return result;
}

bool Syntax::is_implicit_cast() const {
    return kind == CXCursor_UnexposedExpr && children.size() == 1 && children[0].span.begin == span.begin &&
           children[0].span.end == span.end;
}

const Syntax& Syntax::bare() const {
    return is_implicit_cast() || (kind == CXCursor_ParenExpr && !children.empty()) ? children[0].bare()
                                                                                   : *this;
}

bool Syntax::is_assignment() const {
    return kind == CXCursor_CompoundAssignOperator || (kind == CXCursor_BinaryOperator && word == "=") ||
           (kind == CXCursor_UnaryOperator && (word == "++" || word == "--"));
}

bool Syntax::is_loop() const {
    return kind == CXCursor_ForStmt || kind == CXCursor_WhileStmt ||
           (kind == CXCursor_DoStmt && !(children[1].is_constant && word == "0"));
}

const Syntax* Syntax::condition() const {
    // A `for` has "c" in its word where it has a condition.
    if (kind == CXCursor_ForStmt)
        return word.find('c') != std::string::npos ? &children[word.find('c')] : nullptr;
    if (kind == CXCursor_DoStmt) return &children[1];
    const bool leads = kind == CXCursor_IfStmt || kind == CXCursor_WhileStmt || kind == CXCursor_SwitchStmt ||
                       kind == CXCursor_ConditionalOperator ||
                       (kind == CXCursor_BinaryOperator && (word == "&&" || word == "||"));
    return leads && !children.empty() ? children.data() : nullptr;
}

Tree::Tree(Expanded source, const InstrumentRequest& request)
    : source_(std::move(source)),
      line_(request.wanted.line),
      unit_(compiled(source_.text, request)),
      errors_(errors_in(unit_.handle())) {
    const auto found = std::ranges::find_if(unit_.declarations(), [&](CXCursor cursor) {
        return cursor.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor) != 0 &&
               name_of(cursor) == request.kernel;
    });
    if (found == unit_.declarations().end())
        throw Error(fmt::format("its source has no kernel called '{}'", request.kernel));
    kernel_ = id_of(*found);
    add_routine(*found);
}

const Routine* Tree::routine(Id id) const {
    const auto found = routines.find(id);
    return found != routines.end() ? &found->second : nullptr;
}

std::optional<CompileError> Tree::error_in(TextSpan span) const {
    for (const CompileError& error : errors_) {
        if (error.offset >= span.begin && error.offset < span.end) return error;
    }
    return std::nullopt;
}

bool Tree::is_on_line(TextSpan span) const {
    const SourceLine& first = source_.line_at(span.begin);
    return first.file == line_.file && first.line <= line_.line &&
           line_.line <= source_.line_at(span.end - 1).line;
}

void Tree::add_routine(CXCursor definition) {
    const Id id = id_of(definition);
    if (routines.contains(id) || (id != kernel_ && error_in(unit_.span_of(definition)))) return;
    const std::string& file = source_.line_at(id).file;
    Routine& added = routines[id] = {
        .cursor = definition, .name = name_of(definition), .is_quiet = file.empty() || is_klens_header(file)};
    for (const CXCursor& child : children_of(definition)) {
        if (child.kind == CXCursor_ParmDecl) added.parameters.push_back(build(child));
        if (child.kind == CXCursor_CompoundStmt) added.body = build(child);
    }
}

Syntax Tree::build(CXCursor cursor) {
    Syntax node{cursor, cursor.kind, clang_getCanonicalType(clang_getCursorType(cursor)),
                unit_.span_of(cursor)};
    if (node.kind == CXCursor_VarDecl || node.kind == CXCursor_ParmDecl) {
        node.word = name_of(cursor);
        node.span.begin = node.id = id_of(cursor);
        if (const CXCursor first = clang_Cursor_getVarDeclInitializer(cursor);
            clang_Cursor_isNull(first) == 0)
            node.span.end = std::max(node.span.end, node.children.emplace_back(build(first)).span.end);
    } else if (node.kind != CXCursor_UnaryExpr) {
        add_children(node);
    }
    mend_span(node);
    // One of OpenCL's macros, such as NAN.
    if (const std::string_view own = text(node.span);
        clang_isExpression(node.kind) != 0 && node.kind != CXCursor_DeclRefExpr && !node.is_implicit_cast() &&
        std::ranges::all_of(own, is_word_character)) {
        node.kind = CXCursor_IntegerLiteral;
        node.children.clear();
    }
    classify(node);
    node.effects = effects_of(node);
    return node;
}

/// clang ends `(float4)(x)` before its last parenthesis, and starts some calls of its own functions late.
void Tree::mend_span(Syntax& node) const {
    if (const std::string name = node.kind == CXCursor_CallExpr ? name_of(node.cursor) : "";
        name.starts_with("__builtin") && !node.children.empty() &&
        node.children[0].span.begin == node.span.begin && node.children[0].span.end != node.span.end)
        node.span.begin = std::min(source_.text.rfind(name, node.span.begin), node.span.begin);
    if (node.kind != CXCursor_CStyleCastExpr) return;
    if (const std::string_view own = text(node.span);
        std::ranges::count(own, '(') > std::ranges::count(own, ')'))
        node.span.end = source_.text.find(')', node.span.end) + 1;
}

void Tree::add_children(Syntax& node) {
    std::vector<CXCursor> below = children_of(node.cursor);
    std::erase_if(below, [](CXCursor child) {
        return clang_isExpression(child.kind) == 0 && clang_isStatement(child.kind) == 0 &&
               child.kind != CXCursor_VarDecl;
    });
    if (node.kind == CXCursor_CallExpr && !below.empty()) below.erase(below.begin());
    std::size_t end = node.span.begin;
    for (std::size_t i = 0; i < below.size(); ++i) {
        Syntax child =
            holds_statement_at(node.kind, i, below.size()) ? build_statement(below[i]) : build(below[i]);
        // Where a constant sampler is passed, clang shows its definition.
        if (child.type.kind == CXType_OCLSampler && child.span.begin < end &&
            node.kind == CXCursor_CallExpr) {
            const std::size_t begin = source_.text.find_first_of("(,", end) + 1;
            child = {child.cursor, child.kind, child.type, {begin, source_.text.find_first_of(",)", begin)}};
        }
        if (child.span.begin < end || child.span.begin == child.span.end) continue;
        end = child.span.end;
        node.children.push_back(std::move(child));
    }
    node.span.end = std::max(node.span.end, end);
}

Syntax Tree::build_statement(CXCursor cursor) {
    Syntax node = build(cursor);
    if (clang_isExpression(node.kind) != 0) {
        Syntax whole{cursor, expression_statement, node.type, node.span};
        whole.children.push_back(std::move(node));
        whole.effects = effects_of(whole);
        node = std::move(whole);
    }
    if (!ends_with_statement(node.kind) && node.kind != CXCursor_CompoundStmt &&
        source_.text[node.span.end - 1] != ';')
        node.span.end = source_.text.find(';', node.span.end) + 1;
    return node;
}

void Tree::name_callee(Syntax& call) {
    call.word = name_of(call.cursor);
    const CXCursor definition = clang_getCursorDefinition(call.cursor);
    if (definition.kind != CXCursor_FunctionDecl) return;
    call.id = id_of(definition);
    add_routine(definition);
}

void Tree::classify(Syntax& node) {
    const auto gap = [&](std::size_t from, std::size_t to) { return std::string(trim(text({from, to}))); };
    const std::vector<Syntax>& parts = node.children;
    switch (node.kind) {
        case CXCursor_DeclRefExpr:
            node.word = name_of(node.cursor);
            node.id = id_of(clang_getCursorReferenced(node.cursor));
            node.is_constant = has_constant_value(clang_getCursorReferenced(node.cursor));
            return;
        case CXCursor_CallExpr: return name_callee(node);
        case CXCursor_BinaryOperator:
        case CXCursor_CompoundAssignOperator:
            node.word = gap(parts.at(0).span.end, parts.at(1).span.begin);
            break;
        case CXCursor_UnaryOperator:
            node.word = gap(node.span.begin, parts.at(0).span.begin) + gap(parts[0].span.end, node.span.end);
            if (node.word == "&" && parts[0].bare().kind == CXCursor_DeclRefExpr)
                pointed_at.insert(parts[0].bare().id);
            break;
        case CXCursor_DoStmt:
            node.word = text(parts.at(1).span) == "false" ? "0" : text(parts[1].span);
            break;
        case CXCursor_ForStmt:
            // A letter for each part that it has: the start, the condition and the step.
            for (std::size_t i = 0, from = node.span.begin, part = 0; i + 1 < parts.size();
                 from = parts[i++].span.end) {
                part += std::ranges::count(text({from, parts[i].span.begin}), ';');
                node.word += std::string_view("ics").at(part);
                part += static_cast<std::size_t>(parts[i].kind == CXCursor_DeclStmt);
            }
            break;
        default: break;
    }
    node.is_constant = clang_isExpression(node.kind) != 0 && node.kind != CXCursor_StmtExpr &&
                       !(node.kind == CXCursor_UnaryOperator && (node.word == "&" || node.word == "*")) &&
                       std::ranges::all_of(parts, &Syntax::is_constant);
}

Effects Tree::effects_of(const Syntax& node) const {
    Effects all;
    const auto add = [&](const Effects& more, bool jumps) {
        all = {all.waits || more.waits, all.jumps || jumps, all.changes || more.changes,
               all.stores || more.stores, all.watched || more.watched};
    };
    for (const Syntax& child : node.children) add(child.effects, child.effects.jumps);
    if (node.is_assignment())
        add({.changes = true, .stores = space_of(node.children[0].type) == Space::Global}, false);
    if (node.kind == CXCursor_CallExpr) {
        const bool gets_pointer =
            std::ranges::any_of(node.children, [](const Syntax& a) { return points(a.type); });
        add({.waits = node.word == "barrier" || node.word == "work_group_barrier",
             .changes = gets_pointer && !node.word.starts_with("vload"),
             .stores = node.word.starts_with("write_image") || node.word.starts_with("vstore")},
            false);
        if (const Routine* callee = routine(node.id)) add(callee->body.effects, false);
    }
    constexpr std::array jumps{CXCursor_ReturnStmt, CXCursor_BreakStmt, CXCursor_ContinueStmt,
                               CXCursor_GotoStmt};
    add({.watched = line_.line == 0 || source_.line_at(node.span.begin) == line_},
        std::ranges::count(jumps, node.kind) != 0);
    return all;
}

}  // namespace klens::instrument
