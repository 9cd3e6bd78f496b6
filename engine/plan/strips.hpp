#pragma once

#include "plan/tiling.hpp"

namespace klens {

/// For a picture that is filtered once. Unset unless it is a CPU, in the form whose sums do not depend on
/// where a strip starts.
std::optional<std::size_t> strip_bytes_for(const DeviceDescription& device);

/// The strips of whole rows in which the segment's passes would run, for pictures that take about
/// `strip_bytes` in all. Empty unless its filters are built-ins that state their @reach, and the pictures
/// between its passes take several times as much.
std::vector<TileSpan> strips_of(const Plan& plan, const Segment& segment, std::size_t strip_bytes);

/// Has each such segment run strip by strip, so that only its input and its result are held whole.
Plan split_into_strips(Plan plan, std::size_t strip_bytes);

}  // namespace klens
