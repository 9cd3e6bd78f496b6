#pragma once

#include <filesystem>
#include <string_view>

#include "klens/image.hpp"

namespace klens {

/// The most pixels that a file may have. Larger ones are refused before anything is allocated.
inline constexpr std::size_t max_pixels = 500'000'000;

/// Decodes a file's content at its own depth. `name` is for messages.
Image decode_image(std::string_view content, std::string_view name);

/// Reads a picture file, or one of the built-in samples (image/samples.hpp).
Image load_image(const std::filesystem::path& path);

}  // namespace klens
