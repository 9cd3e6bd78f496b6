#pragma once

#include <optional>

#include <string>
#include <string_view>

#include "image/encode.hpp"
#include "klens/error.hpp"

// One file for each library. Decoders give upright pictures with their profiles, and all throw Error with a
// bare cause. decode.cpp and encode.cpp have the tables that choose among them.
namespace klens::formats {

Image decode_png(std::string_view content);
Image decode_jpeg(std::string_view content);
Image decode_tiff(std::string_view content);
Image decode_webp(std::string_view content);
Image decode_exr(std::string_view content);
Image decode_pnm(std::string_view content);
Image decode_pfm(std::string_view content);
Image decode_bmp(std::string_view content);
Image decode_gif(std::string_view content);
Image decode_hdr(std::string_view content);
Image decode_tga(std::string_view content);
/// TGA has no signature, so this judges by its header's values.
bool is_tga(std::string_view content);
/// Whether it is a PNG, JPEG, PGM or TGA with one colour channel.
bool has_gray_header(std::string_view content);
/// For the kinds of BMP that stb_image refuses.
Image decode_rare_bmp(std::string_view content);

std::string encode_png(const Image& image, const SaveOptions& options);
std::string encode_jpeg(const Image& image, const SaveOptions& options);
std::string encode_tiff(const Image& image, const SaveOptions& options);
std::string encode_exr(const Image& image, const SaveOptions& options);
std::string encode_bmp(const Image& image, const SaveOptions& options);
std::string encode_hdr(const Image& image, const SaveOptions& options);

std::string base64(std::string_view bytes);

/// Throws Error beyond the limit of pixels, before anything is allocated.
Size checked_size(std::int64_t width, std::int64_t height);
Error damaged(std::string_view detail);
/// From EXIF data, with or without its "Exif" prefix. 1 if it has none.
int exif_orientation(std::string_view exif);

}  // namespace klens::formats
