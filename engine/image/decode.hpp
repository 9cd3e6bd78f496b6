#pragma once

#include <filesystem>
#include <string_view>

#include "klens/image.hpp"

namespace klens {

/// The most pixels that a file may have. Larger ones are refused before anything is allocated.
inline constexpr std::size_t max_pixels = 500'000'000;

inline constexpr std::size_t max_picture_bytes = std::size_t{4} << 30U;

class InputFile;

/// Decodes a file's content at its own depth, upright and with its profile. `name` is for messages.
Image decode_image(std::string_view content, std::string_view name);

struct PictureFile {
    Image picture;
    bool is_gray = false;  ///< It is a PNG, JPEG, PGM or TGA with one colour channel.
};

/// As load_image().
PictureFile read_picture_file(InputFile& file);
PictureFile read_picture_file(const std::filesystem::path& path);

/// In lower case, for listing folders. Otherwise the content decides.
std::span<const std::string_view> picture_extensions();
std::span<const std::string_view> video_extensions();

bool is_video_file(const std::filesystem::path& path);

}  // namespace klens
