#pragma once

#include <filesystem>

#include "klens/image.hpp"

namespace klens {

/// Whether the extension of `path` names a format that klens writes.
bool names_picture_format(const std::filesystem::path& path);
/// Throws UsageError unless it does.
void check_output_format(const std::filesystem::path& path);

/// In the format that the extension names, at the nearest depth that it has. If that cannot hold the
/// picture's profile, the colours are converted to sRGB.
std::string encode_image(const Image& image, const std::filesystem::path& path,
                         const SaveOptions& options = {});

}  // namespace klens
