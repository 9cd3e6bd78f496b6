#pragma once

#include <filesystem>
#include <string_view>

#include "image/metadata.hpp"

namespace klens {

inline constexpr std::size_t max_picture_bytes = std::size_t{4} << 30U;

class InputFile;

/// Decodes a file's content at its own depth, upright and with its profile. `name` is for messages.
Image decode_image(std::string_view content, std::string_view name);

struct PictureFile {
    Image picture;
    Metadata metadata;
};

/// As load_image(), with what else the file holds.
PictureFile read_picture_file(InputFile& file);
PictureFile read_picture_file(const std::filesystem::path& path);

/// In lower case, for listing folders. Otherwise the content decides.
std::span<const std::string_view> picture_extensions();
std::span<const std::string_view> video_extensions();

/// Judges by a file's first 1024 bytes. Camera raw and the like count, so that they are refused by name.
bool looks_like_picture(std::string_view start);
/// By its first bytes, or else by its extension.
bool looks_like_video(std::string_view start, const std::filesystem::path& name);
bool is_video_file(const std::filesystem::path& path);

}  // namespace klens
