#pragma once

#include "filter/filter.hpp"

namespace klens {

/// Fills in Loop::swaps for the loops that start at that pass: from its @swap, or else by inference. Where
/// there is a choice, the launch's note names the guess. Throws Error.
void settle_swaps(Filter& filter, std::size_t pass);

}  // namespace klens
