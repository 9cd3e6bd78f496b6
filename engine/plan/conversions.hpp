#pragma once

#include "plan/plan.hpp"

namespace klens {

/// Adds launches that bring each picture into the form that its argument takes, start each in-place output as
/// its input, and end each task in its target.
Plan insert_conversions(Plan plan);

}  // namespace klens
