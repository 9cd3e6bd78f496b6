#pragma once

#include <filesystem>

#include "image/metadata.hpp"

namespace klens {

/// Whether the extension of `path` names a format that klens writes.
bool names_picture_format(const std::filesystem::path& path);
/// Throws UsageError unless it does.
void check_output_format(const std::filesystem::path& path);

/// The depths that the format of `path` can hold, shallowest first.
std::vector<Depth> depths_of_format(const std::filesystem::path& path);

/// A `data:` URL of the picture as a PNG.
std::string png_data_url(const Image& image);

/// In the format that the extension names, at the nearest depth that it has, and with what it can hold of
/// `metadata`, which is that of the file that the picture was made from.
std::string encode_image(const Image& image, const std::filesystem::path& path,
                         const SaveOptions& options = {}, const Metadata& metadata = {});

/// A phrase, if the format holds such metadata, but not so much of it.
std::optional<std::string> metadata_too_large(const Metadata& metadata, const std::filesystem::path& path);

}  // namespace klens
