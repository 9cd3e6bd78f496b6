#pragma once

#include "plan/plan.hpp"

namespace klens {

/// Sets all in the launch that follows from the stage's numbers: values, tables, buffer sizes, compiled-in
/// constants and work sizes. Throws Error.
void bind_values(Plan& plan, const Stage& stage, const Evaluation& evaluation, Launch& launch);

}  // namespace klens
