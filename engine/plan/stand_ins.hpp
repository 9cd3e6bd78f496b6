#pragma once

#include "plan/plan.hpp"

// Other programs that an interactive run may launch in place of the plain one. Neither rewrite changes that
// one, so it is the same in the viewer, the command line and the library.
namespace klens {

/// Sets Launch::general wherever a program has specialised values.
Plan add_general_programs(Plan plan);

/// Sets Launch::slicing for each stage's kernel that can take another argument. It comes second.
Plan add_slicing(Plan plan);

/// Brings both up to date after bind_values().
void update_stand_ins(Launch& launch, const Stage& stage, const Evaluation& evaluation);

/// A plan that runs `program` on one work-group's worth of scrap, in place of `launch`. PoCL compiles at the
/// first launch, which would stall a real one. Unset where that is of no use, or may not be safe.
std::optional<Plan> warm_up_plan(const Plan& plan, const Launch& launch, const Program& program);

}  // namespace klens
