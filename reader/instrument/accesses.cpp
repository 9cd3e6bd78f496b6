// Each pointer has a span beside it, which says what it points into. Each access is checked against that.
#include <fmt/format.h>

#include "instrument/instrumenter.hpp"
#include "support/text.hpp"

namespace klens::instrument {
namespace {

std::optional<long long> whole_value(CXCursor expression) {
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    const bool is_whole = result != nullptr && clang_EvalResult_getKind(result) == CXEval_Int;
    const std::optional<long long> number =
        is_whole ? std::optional(clang_EvalResult_getAsLongLong(result)) : std::nullopt;
    clang_EvalResult_dispose(result);
    return number;
}

std::string text_for(CXCursor variable) {
    const bool is_local =
        variable.kind == CXCursor_VarDecl && space_of(clang_getCursorType(variable)) == Space::Local;
    return is_local ? fmt::format("(*kdb_local_{})", id_of(variable)) : name_of(variable);
}

/// Through the conversions and the constants that lead to its flags.
std::optional<long long> sampler_mode(CXCursor cursor) {
    if (clang_getCanonicalType(clang_getCursorType(cursor)).kind != CXType_OCLSampler)
        return whole_value(cursor);
    if (cursor.kind == CXCursor_DeclRefExpr) {
        const CXCursor first = clang_Cursor_getVarDeclInitializer(clang_getCursorReferenced(cursor));
        return clang_Cursor_isNull(first) == 0 ? sampler_mode(first) : std::nullopt;
    }
    const std::vector<CXCursor> below = children_of(cursor);
    return below.size() == 1 ? sampler_mode(below[0]) : std::nullopt;
}

}  // namespace

std::string Instrumenter::span_of_sampler(const Syntax& node) {
    if (const std::optional<long long> mode = sampler_mode(node.cursor))
        return fmt::format("KDB_SAMPLER({})", *mode);
    return node.bare().kind == CXCursor_DeclRefExpr ? spans_[node.bare().id] : "";
}

std::string Instrumenter::span_of_object(CXCursor variable) {
    const auto [entry, is_new] = objects_.try_emplace(id_of(variable));
    const CXType type = clang_getCanonicalType(clang_getCursorType(variable));
    if (!is_new || type.kind == CXType_IncompleteArray) return entry->second;
    CXType element = type;
    while (is_array(element)) element = clang_getElementType(element);
    result_.arrays.push_back({name_of(variable), size_of(element)});
    const bool is_local = space_of(type) == Space::Local;
    entry->second = fmt::format("kdb_object((size_t)&{0}, sizeof {0}, {1}{2}, {3})", text_for(variable),
                                result_.arrays.size(), is_local ? " | KDB_LOCAL" : "", result_.local_bytes);
    if (is_local) result_.local_bytes += size_of(type);
    return entry->second;
}

Instrumenter::Code Instrumenter::variable(const Syntax& node, Use use) {
    const CXCursor declared = clang_getCursorReferenced(node.cursor);
    const bool is_object = declared.kind == CXCursor_VarDecl && is_array(node.type);
    const bool is_reached = use.reads || use.writes;
    if (is_object || (!is_reached && !has_span(node))) return {text_for(declared), span_of_object(declared)};
    if (space_of(node.type) != Space::Local || declared.kind != CXCursor_VarDecl ||
        wanted_.purpose != Purpose::Faults)
        return {node.word, has_span(node) ? spans_[node.id] : ""};
    const std::string address = '&' + text_for(declared);
    return {
        fmt::format("(*{})", guarded(node, {address, span_of_object(declared)}, address, node.type, use))};
}

Instrumenter::Code Instrumenter::member(const Syntax& node, Use use) {
    if (node.children.empty()) return {std::string(tree_.text(node.span))};
    const Syntax& whole = node.children[0];
    const bool is_reached = use.reads || use.writes;
    if (use.bytes == 0) use.bytes = size_of(node.type);
    use.partly = use.partly || node.type.kind == CXType_Record;
    use.skipped += static_cast<std::size_t>(
                       std::max(clang_Cursor_getOffsetOfField(clang_getCursorReferenced(node.cursor)), 0LL)) /
                   8;
    use.discarded = false;
    Code base = expression(whole, points(whole.type) ? Use{} : use);
    if (points(whole.type)) base.text = guarded(node, base, tree_.text(whole.span), pointee_of(whole), use);
    return {spliced(node, {base.text}), is_reached || has_span(whole) != points(whole.type) ? "" : base.span};
}

Instrumenter::Code Instrumenter::element(const Syntax& node, Use use) {
    const bool is_reversed = points(node.children.at(1).type);
    const Syntax& array = node.children[is_reversed ? 1 : 0];
    const Syntax& index = node.children[is_reversed ? 0 : 1];
    if (!points(array.type)) {
        use.partly = true;
        const std::string vector = expression(array, use).text;
        return {spliced(node, {vector, value(index)})};
    }
    const Code base = expression(array, {});
    const Code entry{fmt::format("(({}) + ({}))", base.text, value(index)), base.span};
    const Syntax& named = array.bare();
    const bool is_own_array = named.kind == CXCursor_DeclRefExpr && named.type.kind == CXType_ConstantArray &&
                              space_of(named.type) != Space::Local && !spans_.contains(named.id);
    const long long place = index.is_constant ? whole_value(index.cursor).value_or(-1) : -1;
    const bool is_inside = is_own_array && place >= 0 && place < clang_getNumElements(named.type);
    return {fmt::format("(*{})", is_inside ? entry.text
                                           : guarded(node, entry, tree_.text(array.span),
                                                     clang_getCursorType(node.cursor), use)),
            use.reads || use.writes ? "" : base.span};
}

/// `pointer`, or a harmless one in its place. `like` is an expression of its type, and `bytes` one for an
/// access to several entries.
std::string Instrumenter::guarded(const Syntax& at, const Code& pointer, std::string_view like,
                                  CXType pointee, Use use, const std::string& bytes) {
    if ((!use.reads && !use.writes) || pointer.span.empty()) return '(' + pointer.text + ')';
    const CXType type = clang_getCanonicalType(pointee);
    // A struct has padding, and so may the last vector over an array of numbers.
    const bool is_loose =
        use.partly || (use.bytes == 0 && type.kind == CXType_Record) || type.kind == CXType_ExtVector;
    std::vector<std::string> how;
    for (const auto& [applies, flag] :
         {std::pair(use.reads, "KDB_READS"), {use.writes, "KDB_WRITES"}, {is_loose, "KDB_PARTLY"}}) {
        if (applies) how.emplace_back(flag);
    }
    // On a GPU, a generic pointer into other memory than global is another number than that memory's own.
    return fmt::format("((__typeof__(&*({})))kdb_reach(kdb, {}, (size_t)({}), {}({}), {}, {}, {}, {}))", like,
                       site(at, {Site::Kind::Check}), pointer.text,
                       space_of(type) == Space::Generic ? "kdb_if_global" : "", pointer.span, use.skipped,
                       !bytes.empty() ? bytes : std::to_string(use.bytes != 0 ? use.bytes : size_of(type)),
                       std::max(clang_Type_getAlignOf(pointee), 1LL), join(how, " | "));
}

}  // namespace klens::instrument
