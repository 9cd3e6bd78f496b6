#pragma once

#include "filter/attachment.hpp"
#include "image/npy.hpp"

namespace klens {

/// A .npy file's content, or rows of numbers as text. Throws Error.
NumberArray parse_table(std::string_view content);

/// Of such a file, or of a .cube file's lattice. Throws Error.
AttachmentRef load_table(const std::filesystem::path& path);

}  // namespace klens
