#pragma once

#include <set>
#include <utility>

#include "instrument/preprocessor.hpp"
#include "unit.hpp"

namespace klens::instrument {

/// libclang has no kind for an expression with its semicolon.
inline constexpr CXCursorKind expression_statement = CXCursor_NotImplemented;

/// In clang's order.
enum class Space : std::uint8_t { None, Global, Local, Constant, Private, Generic };

/// What a node does, itself or through the functions that it calls.
struct Effects {
    bool waits = false;    ///< At a barrier.
    bool jumps = false;    ///< Within its own function.
    bool changes = false;  ///< Any variable or memory.
    bool stores = false;   ///< To global memory or an image.
    bool watched = false;  ///< It reaches the line that is asked about.
};

/// A variable or a function, by the offset of its name.
using Id = std::size_t;

/// A statement, an expression, or one declared variable, with its text.
struct Syntax {
    CXCursor cursor{};
    CXCursorKind kind{};
    CXType type{};  ///< Canonical.
    TextSpan span;
    std::string word;  ///< An operator, or a name.
    Id id = 0;         ///< What it declares, names or calls.
    bool is_constant = false;
    Effects effects;
    std::vector<Syntax> children;  ///< A call's are its arguments.

    [[nodiscard]] bool is_implicit_cast() const;
    /// Without parentheses and implicit casts.
    [[nodiscard]] const Syntax& bare() const;
    [[nodiscard]] bool is_assignment() const;
    [[nodiscard]] bool is_loop() const;
    /// Of an `if`, a loop, a `switch`, or an operator that may skip an operand. Null for others.
    [[nodiscard]] const Syntax* condition() const;
};

struct Routine {
    CXCursor cursor{};
    std::string name;
    std::vector<Syntax> parameters;
    Syntax body;
    bool is_quiet = false;  ///< It is klens.h's own, and reports under its caller's line.
};

/// A kernel and the functions that it leads to.
class Tree {
public:
    /// Throws Error.
    Tree(Expanded source, const InstrumentRequest& request);

    [[nodiscard]] const Expanded& source() const { return source_; }
    [[nodiscard]] const Unit& unit() const { return unit_; }
    [[nodiscard]] const Routine& kernel() const { return routines.at(kernel_); }
    /// Null for a function that the source does not define, or that the reader does not understand.
    [[nodiscard]] const Routine* routine(Id id) const;
    [[nodiscard]] std::string_view text(TextSpan span) const {
        return std::string_view(source_.text).substr(span.begin, span.end - span.begin);
    }
    [[nodiscard]] std::optional<CompileError> error_in(TextSpan span) const;
    [[nodiscard]] bool is_on_line(TextSpan span) const;

    std::map<Id, Routine> routines;
    std::set<Id> pointed_at;  ///< Variables whose address is taken.

private:
    void add_routine(CXCursor definition);
    Syntax build(CXCursor cursor);
    Syntax build_statement(CXCursor cursor);
    void mend_span(Syntax& node) const;
    void add_children(Syntax& node);
    void name_callee(Syntax& call);
    void classify(Syntax& node);
    [[nodiscard]] Effects effects_of(const Syntax& node) const;

    Expanded source_;
    SourceLine line_;
    Unit unit_;
    std::vector<CompileError> errors_;
    Id kernel_ = 0;
};

Id id_of(CXCursor declaration);
Space space_of(CXType type);
bool is_array(CXType type);
/// libclang shows a parameter that is declared as an array as one.
bool points(CXType type);
/// Of a pointer or an array, as it is declared.
CXType pointee_of(const Syntax& pointer);
std::size_t size_of(CXType type);
/// As people write it, with few spaces.
std::string compact(std::string_view text);

/// Calls `visit` with the node and all below it.
template <typename Visit>
void for_each_node(const Syntax& node, const Visit& visit) {
    visit(node);
    for (const Syntax& child : node.children) for_each_node(child, visit);
}

/// The variables and functions whose values may come from memory that a work-group shares.
class SharedValues {
public:
    explicit SharedValues(const Tree& tree);
    [[nodiscard]] bool reach(const Syntax& expression) const;

private:
    void spread(const Syntax& node, Id function, bool under_condition);
    void spread_through_call(const Syntax& call, bool under_condition);
    void add_root(const Syntax& place);

    const Tree& tree_;
    bool shares_global_;
    std::set<Id> ids_;
};

/// The watched expression stands in the tree as the argument of a call to this.
inline constexpr std::string_view watch_function = "klens_watched";

/// With that call after the wanted line. Null if the kernel has no code there. Throws Error.
std::unique_ptr<Tree> with_watch(const Tree& tree, const InstrumentRequest& request);

}  // namespace klens::instrument
