#pragma once

#include "device/context.hpp"
#include "graph/chain.hpp"
#include "klens/image.hpp"

// What follows from a filter's formulas, before anything runs.
namespace klens {

struct Shape {
    Size size;
    Depth depth = Depth::U8;

    bool operator==(const Shape&) const = default;
};

struct PlannedPass {
    std::size_t index = 0;  ///< In Filter::passes.
    Size size;
};

struct StagePlan {
    std::vector<PlannedPass> passes;  ///< Those that run. The last writes the result.
    Shape result;
};

/// All that the stage's formulas may use, the derived values included. Throws Error.
Formula::Variables evaluate_variables(const Stage& stage, Shape input, Form form);

/// Throws Error if a size is out of bounds, or the last pass to run has no single output.
StagePlan plan_stage(const Stage& stage, Shape input, const Formula::Variables& variables);

/// What `chain` makes of such a picture. Throws Error, naming the filter.
Shape result_shape(const Chain& chain, Shape input, Form form);

}  // namespace klens
