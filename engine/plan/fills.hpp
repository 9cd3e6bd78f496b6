#pragma once

#include "plan/plan.hpp"

namespace klens {

/// Adds a fill before each launch that must not find whatever its memory last held.
Plan insert_fills(Plan plan);

}  // namespace klens
