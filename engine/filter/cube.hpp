#pragma once

#include "filter/attachment.hpp"

// Colour look-up tables in the .cube format, as Adobe's and DaVinci Resolve's programs write it.
namespace klens {

/// The numbers are a header, then R, G, B of each 1D entry, then of each 3D entry with red changing
/// fastest. The header is the two tables' sizes (0 for none), then for each table the R, G, B at which
/// its domain starts and ends. Throws Error, starting with the line if there is one to blame.
std::vector<float> parse_cube(std::string_view text);

/// An empty path gives a header with no tables. Throws Error.
AttachmentRef load_cube(const std::filesystem::path& path);

}  // namespace klens
