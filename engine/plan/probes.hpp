#pragma once

#include "plan/plan.hpp"

namespace klens {

/// The names of the arrays that probes give: RGBA floats by row and column, and rows of Extremes' numbers.
inline constexpr std::string_view thumbnail_array = "thumbnail";
inline constexpr std::string_view extremes_array = "extremes";

/// Adds the launches for PlanOptions::thumbnails and Task::measured.
Plan add_probes(Plan plan);

}  // namespace klens
