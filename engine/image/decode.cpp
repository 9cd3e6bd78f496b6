#include "image/decode.hpp"

#include <fmt/format.h>

#include <array>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "image/profile.hpp"
#include "image/samples.hpp"
#include "support/libexec.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using namespace std::string_view_literals;

struct Signature {
    std::string_view start;  ///< `?` stands for any byte.
    formats::Decoder decode = nullptr;
    std::string_view unsupported;  ///< What it is, if there is no decoder.
};

formats::Stored decode_heic(std::string_view content) {
    return from_module<formats::Decoder>("heif", "klens_heif_decoder", "HEIC cannot be read")(content);
}

formats::Stored decode_avif(std::string_view content) {
    return from_module<formats::Decoder>("avif", "klens_avif_decoder", "AVIF cannot be read")(content);
}

/// Its brands tell HEIC from AVIF.
formats::Stored decode_heif(std::string_view content) {
    return content.substr(0, 48).find("avif") != std::string_view::npos ? decode_avif(content)
                                                                        : decode_heic(content);
}

formats::Stored decode_jxl(std::string_view content) {
    return from_module<formats::Decoder>("jxl", "klens_jxl_decoder", "JPEG XL cannot be read")(content);
}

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
    Signature{"\x93NUMPY", formats::decode_numpy},
    Signature{"P1", formats::decode_pnm},
    Signature{"P2", formats::decode_pnm},
    Signature{"P3", formats::decode_pnm},
    Signature{"P4", formats::decode_pnm},
    Signature{"P5", formats::decode_pnm},
    Signature{"P6", formats::decode_pnm},
    Signature{"P7", formats::decode_pnm},
    Signature{"????ftyphei", decode_heic},
    Signature{"????ftyphev", decode_heic},
    Signature{"????ftypmif1", decode_heif},
    Signature{"????ftypavi", decode_avif},
    Signature{"????ftypcrx", nullptr, raw_name},
    Signature{"IIR", nullptr, raw_name},
    Signature{"IIU\0"sv, nullptr, raw_name},
    Signature{"FUJIFILM", nullptr, raw_name},
    Signature{"\xff\x0a", decode_jxl},
    Signature{"????JXL ", decode_jxl},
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
formats::Decoder decoder_for(std::string_view start, std::string_view name) {
    // Most makers' files pass for TIFF, and hold a small preview where the picture would be.
    constexpr std::array raw_extensions{".dng"sv, ".nef"sv, ".nrw"sv, ".arw"sv,
                                        ".pef"sv, ".srw"sv, ".3fr"sv, ".iiq"sv};
    if (start.empty()) throw Error("the file is empty");
    const Signature* known = signature_of(start);
    if (known == nullptr && formats::is_tga(start)) return &formats::decode_tga;
    if (known == nullptr)
        throw Error(
            "it is not a PNG, JPEG, TIFF, WebP, HEIC, AVIF, JPEG XL, EXR, BMP, TGA, GIF, PNM, PFM, Radiance "
            "HDR or "
            "NumPy picture");
    const bool is_raw = known->decode == formats::decode_tiff && has_extension(name, raw_extensions);
    if (known->unsupported == video_name)
        throw Error("it is a video. For a frame of it: klens run VIDEO --from TIME -o frame.png");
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

PictureFile interpreted(formats::Stored stored) {
    Metadata& metadata = stored.metadata;
    metadata.exif = formats::without_exif_prefix(metadata.exif);
    const formats::ExifFacts exif =
        metadata.exif.empty() ? formats::ExifFacts{} : formats::exif_facts(metadata.exif);
    const auto says_something = [](const std::optional<Resolution>& dots) {
        return dots && dots->x > 0 && dots->y > 0 && dots->x + dots->y < 1e9 &&
               (dots->per_inch || dots->x != dots->y);
    };
    if (!says_something(metadata.resolution)) metadata.resolution = exif.resolution;
    if (!says_something(metadata.resolution)) metadata.resolution.reset();
    const int orientation = stored.orientation.value_or(exif.orientation);
    if (metadata.resolution && orientation >= 5 && orientation <= 8)
        std::swap(metadata.resolution->x, metadata.resolution->y);

    if (stored.crop) stored.pixels = cropped(stored.pixels, *stored.crop);
    if (stored.premultiplied) divide_by_alpha(stored.pixels);
    adopt_profile(stored.pixels, stored.icc.empty() && stored.tags ? profile_for(*stored.tags) : stored.icc);
    if (is_gray_profile(stored.icc)) metadata.gray_profile = std::move(stored.icc);
    return {upright(std::move(stored.pixels), orientation), std::move(metadata)};
}

PictureFile decode_picture(std::string_view content, std::string_view name) {
    return naming(name, [&] { return interpreted(decoder_for(content, name)(content)); });
}

/// A file that is no picture is refused before all of it is read.
std::string content_of(InputFile& file) {
    const std::string_view start = file.peek(1024);
    naming(file.name(), [&] { return decoder_for(start, file.name()); });
    return file.read_rest(max_picture_bytes);
}

}  // namespace

Image decode_image(std::string_view content, std::string_view name) {
    return decode_picture(content, name).picture;
}

PictureFile read_picture_file(InputFile& file) {
    const std::string content = content_of(file);
    PictureFile read = decode_picture(content, file.name());
    // TIFF has EXIF among its own tags, and some programs give it to PNG as text.
    const formats::Decoder decoder = decoder_for(content, file.name());
    if (decoder == formats::decode_tiff ||
        (decoder == formats::decode_png && content.find("XtRaw profile type ") != std::string::npos))
        formats::metadata_editor().read(content, read.metadata);
    return read;
}

PictureFile read_picture_file(const std::filesystem::path& path) {
    if (is_sample(path)) return {load_image(path)};
    InputFile file(path);
    return read_picture_file(file);
}

Image load_image(const std::filesystem::path& path) {
    if (path == portrait_sample) return portrait();
    if (path == chart_sample) return test_chart({1280, 720});
    InputFile file(path);
    return decode_image(content_of(file), file.name());
}

std::span<const std::string_view> picture_extensions() {
    static constexpr std::array extensions{".png"sv,  ".jpg"sv,  ".jpeg"sv, ".tif"sv, ".tiff"sv, ".webp"sv,
                                           ".exr"sv,  ".bmp"sv,  ".tga"sv,  ".gif"sv, ".pbm"sv,  ".pgm"sv,
                                           ".ppm"sv,  ".pnm"sv,  ".pam"sv,  ".pfm"sv, ".hdr"sv,  ".heic"sv,
                                           ".heif"sv, ".avif"sv, ".jxl"sv};
    return extensions;
}

std::span<const std::string_view> video_extensions() {
    static constexpr std::array extensions{".mp4"sv, ".m4v"sv, ".mov"sv, ".mkv"sv,  ".webm"sv, ".avi"sv,
                                           ".y4m"sv, ".ts"sv,  ".mts"sv, ".m2ts"sv, ".mpg"sv,  ".mpeg"sv,
                                           ".mxf"sv, ".ogv"sv, ".flv"sv, ".wmv"sv,  ".3gp"sv,  ".vob"sv,
                                           ".dv"sv,  ".nut"sv, ".ivf"sv, ".h264"sv, ".hevc"sv};
    return extensions;
}

bool looks_like_picture(std::string_view start) {
    const Signature* known = signature_of(start);
    return known != nullptr ? known->unsupported != video_name : formats::is_tga(start);
}

bool looks_like_video(std::string_view start, const std::filesystem::path& name) {
    const Signature* known = signature_of(start);
    return known != nullptr ? known->unsupported == video_name : has_extension(name, video_extensions());
}

bool is_video_file(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return false;
    try {
        return looks_like_video(InputFile(path).peek(16), path);
    } catch (const Error&) {
        return false;  // Reading it as a picture says why.
    }
}

}  // namespace klens
