#include "image/encode.hpp"

#include <fmt/format.h>

#include <array>
#include <cereal/external/base64.hpp>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "image/profile.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// What becomes of a picture's profile.
enum class Colours : std::uint8_t {
    Tagged,     ///< It is kept, and so are EXIF and XMP.
    Converted,  ///< To sRGB.
    Values,     ///< It is dropped, since the format is for programs that want the numbers.
};

struct OutputFormat {
    std::string_view extension;
    std::string (*encode)(const Image&, const formats::Writing&);
    Depth shallowest;
    Depth deepest;
    Colours colours = Colours::Tagged;
    bool holds_gray = true;
};

constexpr std::array output_formats{
    OutputFormat{".png", formats::encode_png, Depth::U8, Depth::U16},
    OutputFormat{".jpg", formats::encode_jpeg, Depth::U8, Depth::U8},
    OutputFormat{".jpeg", formats::encode_jpeg, Depth::U8, Depth::U8},
    OutputFormat{".tif", formats::encode_tiff, Depth::U8, Depth::F32},
    OutputFormat{".tiff", formats::encode_tiff, Depth::U8, Depth::F32},
    OutputFormat{".webp", formats::encode_webp, Depth::U8, Depth::U8, Colours::Tagged, false},
    OutputFormat{".exr", formats::encode_exr, Depth::F32, Depth::F32, Colours::Converted},
    OutputFormat{".bmp", formats::encode_bmp, Depth::U8, Depth::U8, Colours::Converted},
    OutputFormat{".hdr", formats::encode_hdr, Depth::F32, Depth::F32, Colours::Converted},
    OutputFormat{".ppm", formats::encode_ppm, Depth::U8, Depth::U16, Colours::Values},
    OutputFormat{".pgm", formats::encode_pgm, Depth::U8, Depth::U16, Colours::Values},
    OutputFormat{".pfm", formats::encode_pfm, Depth::F32, Depth::F32, Colours::Values},
    OutputFormat{".npy", formats::encode_numpy, Depth::U8, Depth::F32, Colours::Values},
};

formats::Writing writing_for(const OutputFormat& format, const Image& image, const SaveOptions& options,
                             const Metadata& metadata) {
    formats::Writing writing{.quality = options.quality, .icc = image.profile(), .metadata = metadata};
    const bool has_own_colour_chunks =
        format.encode == formats::encode_png &&
        std::ranges::any_of(metadata.fields, [](const FormatField& field) {
            return field.format == FormatField::Format::Png && field.describes_pixels;
        });
    // A gray file cannot hold an RGB profile.
    const bool profile_allows = writing.icc.empty() || !metadata.gray_profile.empty() ||
                                has_own_colour_chunks || format.colours != Colours::Tagged;
    writing.gray =
        (options.gray || metadata.is_gray) && format.holds_gray && profile_allows && is_gray(image);
    if (writing.gray) writing.icc = metadata.gray_profile;
    if (metadata.windows) writing.metadata.windows = metadata.windows->scaled_to(image.size());
    // WebP has only EXIF to hold a resolution.
    const bool needs_exif = format.encode == formats::encode_webp && metadata.resolution;
    if (format.colours == Colours::Tagged && (!metadata.exif.empty() || !metadata.xmp.empty() || needs_exif))
        formats::metadata_editor().refresh(writing.metadata, image.size());
    if (metadata.exif.empty() && !needs_exif) writing.metadata.exif.clear();
    return writing;
}

std::string encode_as(const OutputFormat& format, const Image& image, const SaveOptions& options,
                      const Metadata& metadata) {
    if (format.colours == Colours::Converted && !image.profile().empty()) {
        const bool keeps_highlights = format.deepest == Depth::F32 && transfer_of(image.profile()).is_hdr();
        return encode_as(format, keeps_highlights ? as_linear_light(image) : without_profile(image), options,
                         metadata);
    }
    const Depth depth = std::clamp(image.depth(), format.shallowest, format.deepest);
    if (depth != image.depth()) return encode_as(format, convert_depth(image, depth), options, metadata);
    return format.encode(image, writing_for(format, image, options, metadata));
}

const OutputFormat* format_for(const std::filesystem::path& path) {
    return std::ranges::find(output_formats, lowercase(path.extension().string()), &OutputFormat::extension);
}

}  // namespace

bool names_picture_format(const std::filesystem::path& path) {
    return format_for(path) != output_formats.end();
}

void check_output_format(const std::filesystem::path& path) {
    if (names_picture_format(path)) return;
    std::vector<std::string> known;
    known.reserve(output_formats.size());
    for (const OutputFormat& format : output_formats) known.emplace_back(format.extension);
    throw UsageError(fmt::format("cannot write {}: end the name in one of {}", path.string(), join(known)));
}

std::string encode_image(const Image& image, const std::filesystem::path& path, const SaveOptions& options,
                         const Metadata& metadata) {
    check_output_format(path);
    try {
        return encode_as(*format_for(path), image, options, metadata);
    } catch (const Error& error) {
        throw Error(fmt::format("cannot write {}: {}", path.string(), error.what()));
    }
}

std::optional<std::string> metadata_too_large(const Metadata& metadata, const std::filesystem::path& path) {
    if (!names_picture_format(path) || format_for(path)->encode != formats::encode_jpeg) return std::nullopt;
    const bool is_xmp = metadata.xmp.size() > formats::max_jpeg_metadata;
    if (!is_xmp && metadata.exif.size() <= formats::max_jpeg_metadata) return std::nullopt;
    return fmt::format("{} lacks some or all of the {}, since a JPEG holds 64 KB of it", path.string(),
                       is_xmp ? "XMP" : "EXIF");
}

void save_image(const Image& image, const std::filesystem::path& path, const SaveOptions& options) {
    write_file(path, encode_image(image, path, options));
}

std::vector<Depth> depths_of_format(const std::filesystem::path& path) {
    check_output_format(path);
    const OutputFormat& format = *format_for(path);
    std::vector depths{Depth::U8, Depth::U16, Depth::F32};
    std::erase_if(depths, [&](Depth depth) { return depth < format.shallowest || depth > format.deepest; });
    return depths;
}

std::string png_data_url(const Image& image) {
    const std::string png = encode_image(image, "picture.png");
    return "data:image/png;base64," +
           cereal::base64::encode(reinterpret_cast<const unsigned char*>(png.data()), png.size());
}

}  // namespace klens
