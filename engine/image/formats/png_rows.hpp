#pragma once

#include <string>
#include <vector>

#include "klens/image.hpp"

namespace klens::formats {

/// The contents of a PNG's IDAT chunks, which are made on all cores. The file gets `channels` of each pixel:
/// gray, gray and alpha, RGB or RGBA. The picture must be of integers. Throws Error.
std::vector<std::string> compress_png_rows(const Image& image, int channels);

}  // namespace klens::formats
