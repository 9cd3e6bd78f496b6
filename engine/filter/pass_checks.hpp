#pragma once

#include "filter/filter.hpp"

namespace klens {

/// Checks that each formula knows its names, and that each output leads somewhere. `places` has one for each
/// pass. It also marks the numbers that depend on their launch, and the buffers that only serve later passes.
/// Throws Error.
void check_passes(Filter& filter, std::span<const std::string> places, Dialect dialect);

}  // namespace klens
