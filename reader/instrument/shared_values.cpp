// While barriers are only counted, what work-items hand each other is unreliable. So is any branch on it.
#include <algorithm>

#include "instrument/tree.hpp"

namespace klens::instrument {

SharedValues::SharedValues(const Tree& tree)
    : tree_(tree), shares_global_(tree.source().text.find("CLK_GLOBAL_MEM_FENCE") != std::string::npos) {
    for (std::size_t known = 1; known != ids_.size();) {
        known = ids_.size();
        for (const auto& [id, routine] : tree.routines) spread(routine.body, id, false);
        if (ids_.empty()) return;
    }
}

bool SharedValues::reach(const Syntax& expression) const {
    if (expression.kind == CXCursor_DeclRefExpr) {
        const Space space =
            space_of(expression.type.kind == CXType_Pointer ? pointee_of(expression) : expression.type);
        if (space == Space::Local || space == Space::Generic || (space == Space::Global && shares_global_))
            return true;
    }
    return (expression.id != 0 && ids_.contains(expression.id)) ||
           std::ranges::any_of(expression.children, [&](const Syntax& child) { return reach(child); });
}

void SharedValues::add_root(const Syntax& place) {
    if (place.kind == CXCursor_DeclRefExpr) ids_.insert(place.id);
    if (!place.children.empty()) add_root(place.children[0]);
}

void SharedValues::spread_through_call(const Syntax& call, bool under_condition) {
    const Routine* callee = tree_.routine(call.id);
    for (std::size_t i = 0; i < call.children.size(); ++i) {
        const Syntax& argument = call.children[i];
        if (callee != nullptr && i < callee->parameters.size() && reach(argument))
            ids_.insert(callee->parameters[i].id);
        if (points(argument.type) && (under_condition || reach(call))) add_root(argument);
    }
}

void SharedValues::spread(const Syntax& node, Id function, bool under_condition) {
    if (node.is_assignment() && (under_condition || reach(node))) add_root(node.children[0]);
    if (node.kind == CXCursor_VarDecl && reach(node)) ids_.insert(node.id);
    if (node.kind == CXCursor_ReturnStmt && (under_condition || reach(node))) ids_.insert(function);
    if (node.kind == CXCursor_CallExpr) spread_through_call(node, under_condition);
    const bool inner = under_condition || (node.condition() != nullptr && reach(*node.condition()));
    for (const Syntax& child : node.children) spread(child, function, inner);
}

}  // namespace klens::instrument
