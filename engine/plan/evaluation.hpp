#pragma once

#include "graph/chain.hpp"
#include "plan/layout.hpp"

// What follows from a filter's formulas, for one stage's settings and input.
namespace klens {

struct ActivePass {
    std::size_t index = 0;  ///< In Filter::passes.
    Size size;

    bool operator==(const ActivePass&) const = default;
};

struct Evaluation {
    Shape input;
    Formula::Variables variables;    ///< All that the formulas may use, the derived values included.
    std::vector<ActivePass> passes;  ///< Those that run. The last writes the result.
    Shape result;
};

/// Throws Error, naming the filter, if it has a fault, a formula fails, a size is out of bounds, or the last
/// pass to run has no single output.
Evaluation evaluate_stage(const Stage& stage, Shape input, Form form);

/// What `chain` makes of such a picture. Throws likewise.
Shape result_shape(const Chain& chain, Shape input, Form form);

/// Of a Scratch or Local argument. Throws Error.
std::size_t buffer_bytes(const Argument& buffer, const Formula::Variables& variables);

/// Of a Table argument. Throws Error.
std::vector<float> table_entries(const Argument& argument, const Formula::Variables& variables);

/// Of @item or @group. Throws Error.
Size evaluate_shape(const FormulaPair& shape, const Formula::Variables& variables);

/// For an argument that is passed by value, or that names an attachment.
Value argument_value(const Argument& argument, const Stage& stage, const Evaluation& evaluation);

}  // namespace klens
