#pragma once

#include "filter/filter.hpp"
#include "filter/outline.hpp"

namespace klens {

/// Works out where an argument's value comes from, given the passes already in `filter`. A parameter
/// that is new is added to `filter`. Throws Error.
Argument bind_argument(const ArgumentOutline& outline, const KernelOutline& kernel, Filter& filter,
                       Dialect dialect);

}  // namespace klens
