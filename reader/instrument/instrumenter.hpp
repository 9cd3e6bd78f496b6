#pragma once

#include "instrument/tree.hpp"

namespace klens::instrument {

/// Throws Error.
InstrumentedSource instrumented_copy(const InstrumentRequest& request);

/// Writes a copy of each function of a Tree, with calls to klens_debug.h in it.
class Instrumenter {
public:
    Instrumenter(const Tree& tree, const InstrumentRequest& request);
    InstrumentedSource run();

private:
    using Purpose = Instrumentation::Purpose;

    /// An expression's new text.
    struct Code {
        std::string text;
        /// For a pointer, image or sampler: an expression for its kdb_Span, to be evaluated after `text`.
        /// Empty if that is not known.
        std::string span;
    };

    /// What is done with an expression.
    struct Use {
        bool reads = true;
        bool writes = false;
        bool discarded = false;
        std::size_t skipped = 0;  ///< With `bytes`, the member that is meant.
        std::size_t bytes = 0;
        bool partly = false;  ///< Only some components are meant.
    };

    // functions.cpp
    std::string function(const Routine& routine);
    [[nodiscard]] std::string signature(CXCursor declaration, const Routine& routine) const;
    std::string prologue(const Routine& routine);
    std::string pixel_hook(const Routine& routine);
    [[nodiscard]] bool has_span(const Syntax& variable) const;
    std::string site(const Syntax& at, Site described);
    std::string temporary(const std::string& type);
    std::string typed(std::string_view helper, NumberType type);
    [[nodiscard]] bool reports(Purpose purpose) const {
        return wanted_.purpose == purpose && !current_->is_quiet;
    }
    [[nodiscard]] std::string name_for(const Syntax& node) const;

    // statements.cpp
    std::string statement(const Syntax& node);
    std::string braced(const Syntax& node);
    std::string inner_statements(const Syntax& node);
    std::string arrival(const Syntax& node);
    std::string declaration(const Syntax& node);
    std::string loop(const Syntax& node);
    std::string condition(const Syntax& node);
    std::string return_statement(const Syntax& node);
    std::string watch(const Syntax& expression);

    // expressions.cpp
    Code expression(const Syntax& node, Use use);
    std::string value(const Syntax& node) { return expression(node, {}).text; }
    [[nodiscard]] std::string spliced(const Syntax& node, const std::vector<std::string>& parts) const;
    std::vector<std::string> values_below(const Syntax& node);
    Code unary(const Syntax& node, Use use);
    Code binary(const Syntax& node, Use use);
    Code assignment(const Syntax& node, Use use);
    Code conditional(const Syntax& node);
    Code conversion(const Syntax& node, Use use);
    std::string logged_variable(const Syntax& variable, const std::string& place, const std::string& span);
    std::string logged(const Syntax& at, const std::string& name, NumberType type, const std::string& text);

    // accesses.cpp
    Code variable(const Syntax& node, Use use);
    Code member(const Syntax& node, Use use);
    Code element(const Syntax& node, Use use);
    std::string span_of_object(CXCursor variable);
    std::string span_of_sampler(const Syntax& node);
    std::string guarded(const Syntax& at, const Code& pointer, std::string_view like, CXType pointee, Use use,
                        const std::string& bytes = "");

    // calls.cpp
    Code call(const Syntax& node);
    Code own_call(const Syntax& node, const Routine& callee);
    std::string barrier(const Syntax& node);
    std::string image_read(const Syntax& node);
    std::string image_write(const Syntax& node);
    std::string vector_access(const Syntax& node);
    std::string group_copy(const Syntax& node);
    std::vector<std::string> library_arguments(const Syntax& node);

    // numbers.cpp
    struct Operands {
        std::vector<Site::Operand> described;
        std::vector<std::string> held;  ///< The variables that have their values.
    };
    std::string held(const Syntax& node, const std::string& text, Operands& operands);
    std::string terms(const Syntax& node, Operands& operands);
    std::string checked_for_nan(const Syntax& node, const std::string& text, const Operands& operands,
                                bool by_component = true);
    std::string checked_selection(const Syntax& node, const std::string& text);
    std::string fault_if(const Syntax& at, const std::string& test, const Operands& operands,
                         const std::string& what);
    std::string divisor(const Syntax& operation, const std::string& text);
    std::string checked_for_range(const Syntax& from, NumberType to, const std::string& text);
    std::string math_call(const Syntax& node, std::vector<std::string> arguments, const std::string& hidden);

    const Tree& tree_;
    const Instrumentation& wanted_;
    SharedValues shared_;
    InstrumentedSource result_;
    std::set<std::string> helpers_;      ///< The lines that define them for their types.
    std::map<Id, std::string> spans_;    ///< Of variables that point, and of images and samplers.
    std::map<Id, std::string> objects_;  ///< The spans of variables that something points into.
    std::size_t counters_ = 0;
    bool has_found_line_ = false;
    bool has_buffer_pictures_ = false;  ///< klens.h's Input and Output are structs.
    bool has_branch_around_barrier_ = false;
    bool reads_integers_ = false;  ///< The read in hand stands for read_imageui() or the like.

    const Routine* current_ = nullptr;
    std::vector<std::string> temporaries_;
};

/// Unset unless it is a number or a vector.
std::optional<NumberType> number_of(const Syntax& node);
bool is_float(const Syntax& node);
/// The span's text, or that of one that is not known.
std::string or_unknown(const std::string& span);

}  // namespace klens::instrument
