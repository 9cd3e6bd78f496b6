#pragma once

#include <string>
#include <string_view>

#include "image/allocation.hpp"
#include "image/colour_tags.hpp"
#include "image/metadata.hpp"

// One file for each library. All throw Error with a bare cause. decode.cpp and encode.cpp have the tables
// that choose among them.
namespace klens::formats {

/// A picture as its file has it.
struct Stored {
    Image pixels;
    std::string icc;
    std::optional<ColourTags> tags;  ///< They count if there is no `icc`.
    std::optional<int> orientation;  ///< In EXIF's numbers. Unset: as the EXIF data says.
    std::optional<Rect> crop;        ///< It comes before that.
    bool premultiplied = false;
    Metadata metadata;
};

using Decoder = Stored (*)(std::string_view content);

Stored decode_png(std::string_view content);
Stored decode_jpeg(std::string_view content);
Stored decode_tiff(std::string_view content);
Stored decode_webp(std::string_view content);
Stored decode_exr(std::string_view content);
Stored decode_pnm(std::string_view content);
Stored decode_pfm(std::string_view content);
Stored decode_numpy(std::string_view content);
Stored decode_bmp(std::string_view content);
Stored decode_gif(std::string_view content);
Stored decode_hdr(std::string_view content);
Stored decode_tga(std::string_view content);
/// TGA has no signature, so this judges by its header's values.
bool is_tga(std::string_view content);

/// How to write a picture.
struct Writing {
    int quality = 95;
    bool gray = false;  ///< With one colour channel. The picture is gray.
    std::string icc;
    Metadata metadata;  ///< Already made to suit this picture.
};

// Each takes the depths that encode.cpp's table gives it.
std::string encode_png(const Image& image, const Writing& writing);
std::string encode_jpeg(const Image& image, const Writing& writing);
std::string encode_tiff(const Image& image, const Writing& writing);
std::string encode_webp(const Image& image, const Writing& writing);
std::string encode_exr(const Image& image, const Writing& writing);
std::string encode_ppm(const Image& image, const Writing& writing);
std::string encode_pgm(const Image& image, const Writing& writing);
std::string encode_pfm(const Image& image, const Writing& writing);
std::string encode_numpy(const Image& image, const Writing& writing);
std::string encode_bmp(const Image& image, const Writing& writing);
std::string encode_hdr(const Image& image, const Writing& writing);

/// The most bytes of EXIF or XMP in a JPEG.
inline constexpr std::size_t max_jpeg_metadata = 65500;

/// Empty for none.
inline std::string bytes_at(const void* data, std::size_t count) {
    return count == 0 ? "" : std::string(static_cast<const char*>(data), count);
}

/// The Exif box of HEIF and JPEG XL starts with the offset of the TIFF header.
inline std::string exif_in_box(std::string_view box) {
    std::size_t offset = 0;
    for (const char byte : box.substr(0, 4)) offset = offset << 8U | static_cast<std::uint8_t>(byte);
    return std::string(box.substr(std::min(4 + offset, box.size())));
}

/// From dots per centimetre or metre, which cannot hold a whole number per inch.
Resolution from_metric(double x, double y, double units_per_inch);

/// What modules/metadata does, through Exiv2.
struct MetadataEditor {
    /// Fills in what `metadata` lacks of a file's EXIF and XMP. Where they cannot be read, it stays as it is.
    void (*read)(std::string_view content, Metadata& metadata);
    /// Makes them describe an upright picture of that size, with no thumbnail.
    void (*refresh)(Metadata& metadata, Size size);
    /// A TIFF with them in its tags.
    std::string (*add_to_tiff)(std::string_view content, const Metadata& metadata);
};

const MetadataEditor& metadata_editor();

struct ExifFacts {
    int orientation = 1;
    std::optional<Resolution> resolution;
};

/// What every picture's opening needs, without loading that module.
ExifFacts exif_facts(std::string_view exif);
/// Some writers put JPEG's prefix into other formats too.
std::string_view without_exif_prefix(std::string_view exif);
inline constexpr std::string_view exif_prefix("Exif\0\0", 6);

/// The picture's samples with nothing between them, in the host's byte order. `count` is 1 for gray, 2 for
/// gray and alpha, 3 or 4.
std::string packed_samples(const Image& image, int count, int top, int rows);

}  // namespace klens::formats
