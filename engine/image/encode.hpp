#pragma once

#include <filesystem>

#include "klens/image.hpp"

namespace klens {

/// Whether the extension of `path` names a format that klens writes.
bool names_picture_format(const std::filesystem::path& path);
/// Throws UsageError unless it does.
void check_output_format(const std::filesystem::path& path);

/// The depths that the format of `path` can hold, shallowest first.
std::vector<Depth> depths_of_format(const std::filesystem::path& path);

/// A `data:` URL of the picture as a PNG.
std::string png_data_url(const Image& image);

/// In the format that the extension names, at the nearest depth that it has. If that cannot hold the
/// picture's profile, the colours are converted to sRGB.
std::string encode_image(const Image& image, const std::filesystem::path& path,
                         const SaveOptions& options = {});

}  // namespace klens
