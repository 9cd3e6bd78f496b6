#pragma once

#include "plan/tiling.hpp"
#include "support/json.hpp"

// A plan of one task, for people and for programs. docs/command-line.md has the keys.
namespace klens {

/// Without tiles, `rows` and `columns` are empty.
std::string explain_as_text(const TiledPlan& tiled);
Json explain_as_json(const TiledPlan& tiled);

}  // namespace klens
