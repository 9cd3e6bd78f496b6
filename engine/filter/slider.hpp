#pragma once

#include "filter/parameter.hpp"

// How a parameter's values spread along a control, from position 0 to 1.
namespace klens {

/// The parameter's range, or for one without, a span around its default.
Range slider_range(const Parameter& parameter);

double slider_position(const Parameter& parameter, double value);
/// Rounded to the few digits that a hand can mean.
double slider_value(const Parameter& parameter, double position);

/// The value one small step up (`direction` 1) or down (-1). Vectors move in all components.
Value nudged(const Parameter& parameter, Value value, int direction);

}  // namespace klens
