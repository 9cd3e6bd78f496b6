#pragma once

#include "klens/image.hpp"

namespace klens::reference {

/// FLIP's error at each pixel, in reading order, at 67 pixels a degree. It follows the two papers, with whole
/// 2-D filters and in double precision.
std::vector<double> flip_errors(const Image& reference, const Image& test);

}  // namespace klens::reference
