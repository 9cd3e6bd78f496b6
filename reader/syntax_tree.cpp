#include "syntax_tree.hpp"

#include <algorithm>
#include <set>

namespace klens {
namespace {

bool is_binary_operator(std::string_view text) {
    return !text.empty() && text != "->" && text.find_first_not_of("+-*/%<>=!&|^") == std::string_view::npos;
}

CXType type_of(CXCursor cursor) {
    return clang_getCanonicalType(clang_getCursorType(cursor));
}

bool is_pointer(CXCursor cursor) {
    return type_of(cursor).kind == CXType_Pointer;
}

/// A value that is used is wrapped in a conversion, so a bare one is assigned to or has its address taken.
bool is_place(CXCursor cursor) {
    if (cursor.kind == CXCursor_ParenExpr) return is_place(children_of(cursor).at(0));
    if (cursor.kind == CXCursor_UnaryOperator)
        return is_pointer(children_of(cursor).at(0)) && !is_pointer(cursor);
    if (cursor.kind == CXCursor_DeclRefExpr)
        return clang_getCursorReferenced(cursor).kind != CXCursor_EnumConstantDecl;
    return cursor.kind == CXCursor_ArraySubscriptExpr || cursor.kind == CXCursor_MemberRefExpr;
}

class TreeBuilder {
public:
    TreeBuilder(const Unit& unit, std::span<const Token> tokens) : unit_(unit), tokens_(tokens) {}

    Node build(CXCursor cursor) {
        std::vector<CXCursor> children = children_of(cursor);
        std::erase_if(children, [](CXCursor child) {
            return clang_isExpression(child.kind) == 0 && clang_isStatement(child.kind) == 0 &&
                   child.kind != CXCursor_VarDecl;
        });
        Node node = typed_node(cursor);
        switch (cursor.kind) {
            case CXCursor_ParenExpr:
            case CXCursor_CStyleCastExpr:
            case CXCursor_CompoundLiteralExpr: return children.empty() ? node : build(children.back());
            case CXCursor_UnexposedExpr:
                if (children.size() != 1) break;
                node.text = components_taken(cursor, children[0]);
                if (node.text.empty()) return build(children[0]);
                node.kind = Node::Kind::Part;
                break;
            case CXCursor_IntegerLiteral: node.text = value_of(cursor); [[fallthrough]];
            case CXCursor_FloatingLiteral:
            case CXCursor_UnaryExpr: node.kind = Node::Kind::Constant; return node;
            case CXCursor_DeclRefExpr:
                node.kind = is_place(cursor) ? Node::Kind::Variable : Node::Kind::Constant;
                node.id = clang_hashCursor(clang_getCursorReferenced(cursor));
                break;
            case CXCursor_VarDecl:
                node.kind = Node::Kind::Declaration;
                node.id = clang_hashCursor(cursor);
                break;
            case CXCursor_BinaryOperator:
            case CXCursor_CompoundAssignOperator: classify_binary(cursor, children, node); break;
            case CXCursor_UnaryOperator:
                if (is_place(cursor)) node.kind = Node::Kind::Element;
                if (is_place(children.at(0))) {
                    const bool steps = clang_equalTypes(clang_getPointeeType(type_of(cursor)),
                                                        clang_getPointeeType(type_of(children[0]))) != 0;
                    node.kind = steps ? Node::Kind::Assignment : Node::Kind::Address;
                    node.text = "++";
                }
                break;
            case CXCursor_ArraySubscriptExpr: node.kind = Node::Kind::Element; break;
            case CXCursor_MemberRefExpr:
                node.kind =
                    !children.empty() && is_pointer(children[0]) ? Node::Kind::Element : Node::Kind::Part;
                break;
            case CXCursor_InitListExpr:
                node.kind = node.is_vector ? Node::Kind::Vector : Node::Kind::Other;
                break;
            case CXCursor_ReturnStmt: node.kind = Node::Kind::Return; break;
            case CXCursor_CallExpr:
                name_callee(cursor, node);
                if (!children.empty()) children.erase(children.begin());
                break;
            default: break;
        }
        for (const CXCursor& child : children) node.children.push_back(build(child));
        return node;
    }

    std::vector<CXCursor> callees;

private:
    static Node typed_node(CXCursor cursor) {
        const CXType type = type_of(cursor);
        Node node{.is_vector = type.kind == CXType_ExtVector, .is_array = type.kind == CXType_ConstantArray};
        const CXTypeKind element = node.is_vector ? clang_getElementType(type).kind : type.kind;
        node.is_whole = element >= CXType_Char_U && element <= CXType_LongLong;
        node.may_point =
            !node.is_whole && !node.is_vector && type.kind != CXType_Float && type.kind != CXType_Double;
        return node;
    }

    static std::string value_of(CXCursor literal) {
        CXEvalResult result = clang_Cursor_Evaluate(literal);
        std::string text = result != nullptr ? std::to_string(clang_EvalResult_getAsLongLong(result)) : "";
        clang_EvalResult_dispose(result);
        return text;
    }

    [[nodiscard]] std::string_view token_before(std::size_t offset, std::size_t skipped = 0) const {
        std::span<const Token> before = tokens_within(tokens_, {0, offset});
        for (; !before.empty(); before = before.first(before.size() - 1)) {
            if (before.back().kind != CXToken_Comment && skipped-- == 0) return before.back().text;
        }
        return "";
    }

    /// libclang shows `v.xy` as it does an implicit conversion, except that it ends later.
    [[nodiscard]] std::string components_taken(CXCursor cursor, CXCursor inner) const {
        if (type_of(inner).kind != CXType_ExtVector) return "";
        const std::size_t end = offset_of(clang_getRangeEnd(clang_getCursorExtent(cursor)));
        if (end != offset_of(clang_getRangeEnd(clang_getCursorExtent(inner))) && token_before(end, 1) == ".")
            return std::string(token_before(end));
        return type_of(cursor).kind == CXType_ExtVector ? "" : "?";
    }

    /// Before version 17, libclang does not name an operator. It is the token before the right side.
    void classify_binary(CXCursor cursor, const std::vector<CXCursor>& sides, Node& node) const {
        const CXSourceLocation right = clang_getRangeStart(clang_getCursorExtent(sides.at(1)));
        for (const std::size_t offset : {unit_.spelled_at(right).value_or(0), offset_of(right)}) {
            if (node.text.empty() && is_binary_operator(token_before(offset)))
                node.text = token_before(offset);
        }
        const bool compound = cursor.kind == CXCursor_CompoundAssignOperator;
        const bool assigns = compound || node.text == "=" || is_place(sides[0]);
        node.kind = assigns ? Node::Kind::Assignment : Node::Kind::Operation;
        if (assigns && !compound) node.text = "=";
    }

    void name_callee(CXCursor call, Node& node) {
        node.kind = Node::Kind::Call;
        node.text = name_of(call);
        const CXCursor definition = clang_getCursorDefinition(call);
        if (definition.kind != CXCursor_FunctionDecl) return;
        node.id = clang_hashCursor(definition);
        callees.push_back(definition);
    }

    const Unit& unit_;
    std::span<const Token> tokens_;
};

void collect_calls(const Node& node, std::set<unsigned>& ids) {
    if (node.kind == Node::Kind::Call && node.id != 0) ids.insert(node.id);
    for (const Node& child : node.children) collect_calls(child, ids);
}

}  // namespace

std::vector<unsigned> add_with_callees(CXCursor function, const Unit& unit, std::span<const Token> tokens,
                                       Functions& functions) {
    TreeBuilder builder(unit, tokens);
    for (builder.callees = {function}; !builder.callees.empty();) {
        const CXCursor next = builder.callees.back();
        builder.callees.pop_back();
        const auto [entry, is_new] = functions.try_emplace(clang_hashCursor(next), Function{next});
        if (!is_new) continue;
        for (const CXCursor& child : children_of(next)) {
            if (child.kind == CXCursor_ParmDecl) entry->second.parameters.push_back(clang_hashCursor(child));
            if (child.kind == CXCursor_CompoundStmt) entry->second.body = builder.build(child);
        }
    }
    std::vector<unsigned> reached{clang_hashCursor(function)};
    for (std::size_t i = 0; i < reached.size(); ++i) {
        std::set<unsigned> called;
        collect_calls(functions.at(reached[i]).body, called);
        std::ranges::copy_if(called, std::back_inserter(reached),
                             [&](unsigned id) { return std::ranges::count(reached, id) == 0; });
    }
    return reached;
}

}  // namespace klens
