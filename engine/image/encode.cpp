#include "image/encode.hpp"

#include <fmt/format.h>

#include <array>

#include "image/formats/formats.hpp"
#include "image/profile.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct OutputFormat {
    std::string_view extension;
    std::string (*encode)(const Image&, const SaveOptions&);
    Depth shallowest;
    Depth deepest;
    bool holds_profile = true;
};

constexpr std::array output_formats{
    OutputFormat{".png", formats::encode_png, Depth::U8, Depth::U16},
    OutputFormat{".jpg", formats::encode_jpeg, Depth::U8, Depth::U8},
    OutputFormat{".jpeg", formats::encode_jpeg, Depth::U8, Depth::U8},
    OutputFormat{".tif", formats::encode_tiff, Depth::U8, Depth::F32},
    OutputFormat{".tiff", formats::encode_tiff, Depth::U8, Depth::F32},
    OutputFormat{".exr", formats::encode_exr, Depth::F32, Depth::F32, false},
    OutputFormat{".bmp", formats::encode_bmp, Depth::U8, Depth::U8, false},
    OutputFormat{".hdr", formats::encode_hdr, Depth::F32, Depth::F32, false},
};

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

std::string encode_image(const Image& image, const std::filesystem::path& path, const SaveOptions& options) {
    check_output_format(path);
    const OutputFormat& format = *format_for(path);
    try {
        if (format.holds_profile || image.profile().empty()) return format.encode(image, options);
        return format.encode(without_profile(image), options);
    } catch (const Error& error) {
        throw Error(fmt::format("cannot write {}: {}", path.string(), error.what()));
    }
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
    return "data:image/png;base64," + formats::base64(formats::encode_png(image, {}));
}

}  // namespace klens
