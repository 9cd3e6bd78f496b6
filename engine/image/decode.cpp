#include "image/decode.hpp"

#include <fmt/format.h>

#include <array>

#include "image/formats/formats.hpp"
#include "image/samples.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using namespace std::string_view_literals;

struct Signature {
    std::string_view start;  ///< `?` stands for any byte.
    Image (*decode)(std::string_view) = nullptr;
    std::string_view unsupported;  ///< What it is, if there is no decoder.
};

constexpr std::string_view heic_name = "a HEIC picture";
constexpr std::string_view raw_name = "a camera raw file";
constexpr std::string_view video_name = "a video";

// The first match counts.
constexpr std::array signatures{
    Signature{"\x89PNG", formats::decode_png},
    Signature{"\xff\xd8\xff", formats::decode_jpeg},
    Signature{"II*\0????CR"sv, nullptr, raw_name},
    Signature{"II*\0"sv, formats::decode_tiff},
    Signature{"MM\0*"sv, formats::decode_tiff},
    Signature{"II+\0"sv, formats::decode_tiff},
    Signature{"MM\0+"sv, formats::decode_tiff},
    Signature{"RIFF????WEBP", formats::decode_webp},
    Signature{"v/1\x01", formats::decode_exr},
    Signature{"BM", formats::decode_bmp},
    Signature{"GIF8", formats::decode_gif},
    Signature{"#?RADIANCE", formats::decode_hdr},
    Signature{"#?RGBE", formats::decode_hdr},
    Signature{"PF", formats::decode_pfm},
    Signature{"Pf", formats::decode_pfm},
    Signature{"P1", formats::decode_pnm},
    Signature{"P2", formats::decode_pnm},
    Signature{"P3", formats::decode_pnm},
    Signature{"P4", formats::decode_pnm},
    Signature{"P5", formats::decode_pnm},
    Signature{"P6", formats::decode_pnm},
    Signature{"P7", formats::decode_pnm},
    Signature{"????ftyphei", nullptr, heic_name},
    Signature{"????ftyphev", nullptr, heic_name},
    Signature{"????ftypmif1", nullptr, heic_name},
    Signature{"????ftypavi", nullptr, "an AVIF picture"},
    Signature{"????ftypcrx", nullptr, raw_name},
    Signature{"IIR", nullptr, raw_name},
    Signature{"IIU\0"sv, nullptr, raw_name},
    Signature{"FUJIFILM", nullptr, raw_name},
    Signature{"\xff\x0a", nullptr, "a JPEG XL picture"},
    Signature{"????JXL ", nullptr, "a JPEG XL picture"},
    Signature{"????jP  ", nullptr, "a JPEG 2000 picture"},
    Signature{"8BPS", nullptr, "a Photoshop document"},
    Signature{"%PDF", nullptr, "a PDF document"},
    Signature{"<svg", nullptr, "an SVG drawing"},
    Signature{"????ftyp", nullptr, video_name},
    Signature{"\x1a\x45\xdf\xa3", nullptr, video_name},
    Signature{"RIFF????AVI ", nullptr, video_name},
    Signature{"YUV4MPEG2", nullptr, video_name},
    Signature{"OggS", nullptr, video_name},
    Signature{"FLV\x01", nullptr, video_name},
    Signature{"\0\0\x01\xba"sv, nullptr, video_name},
};

const Signature* signature_of(std::string_view content) {
    const auto* found = std::ranges::find_if(signatures, [&](const Signature& known) {
        return std::ranges::equal(known.start, content.substr(0, known.start.size()),
                                  [](char wanted, char has) { return wanted == '?' || wanted == has; });
    });
    return found == signatures.end() ? nullptr : found;
}

bool has_extension(const std::filesystem::path& path, std::span<const std::string_view> extensions) {
    return std::ranges::count(extensions, lowercase(path.extension().string())) != 0;
}

/// Judges by the file's first bytes. Throws Error with a bare cause.
auto decoder_for(std::string_view start, std::string_view name) {
    // Most makers' files pass for TIFF, and hold a small preview where the picture would be.
    constexpr std::array raw_extensions{".dng"sv, ".nef"sv, ".nrw"sv, ".arw"sv,
                                        ".pef"sv, ".srw"sv, ".3fr"sv, ".iiq"sv};
    if (start.empty()) throw Error("the file is empty");
    const Signature* known = signature_of(start);
    if (known == nullptr && formats::is_tga(start)) return &formats::decode_tga;
    if (known == nullptr)
        throw Error(
            "it is not a PNG, JPEG, TIFF, WebP, EXR, BMP, TGA, GIF, PNM, PFM or Radiance HDR picture");
    const bool is_raw = known->decode == formats::decode_tiff && has_extension(name, raw_extensions);
    if (known->unsupported == video_name)
        throw Error(
            "it is a video. The viewer plays those. To filter one: ffmpeg -i IN -f yuv4mpegpipe - | klens "
            "run - -f SPEC -o - | ffmpeg -i - OUT");
    if (is_raw || known->decode == nullptr)
        throw Error(fmt::format("it is {}, which klens does not read. Convert it to PNG or TIFF",
                                is_raw ? raw_name : known->unsupported));
    return known->decode;
}

template <typename Step>
auto naming(std::string_view name, const Step& step) {
    try {
        return step();
    } catch (const Error& error) {
        throw Error(fmt::format("cannot read {}: {}", name, error.what()));
    }
}

}  // namespace

Image decode_image(std::string_view content, std::string_view name) {
    return naming(name, [&] { return decoder_for(content, name)(content); });
}

PictureFile read_picture_file(InputFile& file) {
    const std::string_view start = file.peek(1024);
    naming(file.name(), [&] { return decoder_for(start, file.name()); });
    const std::string content = file.read_rest(max_picture_bytes);
    return {decode_image(content, file.name()), formats::has_gray_header(content)};
}

PictureFile read_picture_file(const std::filesystem::path& path) {
    if (path == portrait_sample) return {portrait()};
    if (path == chart_sample) return {test_chart({1280, 720})};
    InputFile file(path);
    return read_picture_file(file);
}

Image load_image(const std::filesystem::path& path) {
    return read_picture_file(path).picture;
}

std::span<const std::string_view> picture_extensions() {
    static constexpr std::array extensions{".png"sv, ".jpg"sv, ".jpeg"sv, ".tif"sv, ".tiff"sv, ".webp"sv,
                                           ".exr"sv, ".bmp"sv, ".tga"sv,  ".gif"sv, ".pbm"sv,  ".pgm"sv,
                                           ".ppm"sv, ".pnm"sv, ".pam"sv,  ".pfm"sv, ".hdr"sv};
    return extensions;
}

std::span<const std::string_view> video_extensions() {
    static constexpr std::array extensions{".mp4"sv, ".m4v"sv, ".mov"sv, ".mkv"sv,  ".webm"sv, ".avi"sv,
                                           ".y4m"sv, ".ts"sv,  ".mts"sv, ".m2ts"sv, ".mpg"sv,  ".mpeg"sv,
                                           ".mxf"sv, ".ogv"sv, ".flv"sv, ".wmv"sv};
    return extensions;
}

bool is_video_file(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return false;
    const Signature* known = signature_of(InputFile(path).peek(16));
    return known != nullptr ? known->unsupported == video_name : has_extension(path, video_extensions());
}

}  // namespace klens
