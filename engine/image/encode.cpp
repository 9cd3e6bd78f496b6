#include "image/encode.hpp"

#include <fmt/format.h>
#include <png.h>
#include <stb_image_write.h>

#include <array>
#include <bit>
#include <csetjmp>
#include <string>

#include "image/pixels.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Appends the file's content to `out`; false on failure.
using Encoder = bool (*)(const Image& image, std::string& out);

void append_bytes(void* out, void* data, int size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), static_cast<std::size_t>(size));
}

void write_png_rows(png_structp png, png_infop info, const Image& image) {
    const auto [width, height] = image.size();
    const bool opaque = is_opaque(image);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, width, height, image.depth() == Depth::U8 ? 8 : 16,
                 opaque ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, 3);  // Higher levels cost several times as much on photographs.
    png_write_info(png, info);
    if (opaque) png_set_filler(png, 0, PNG_FILLER_AFTER);
    if (std::endian::native == std::endian::little) png_set_swap(png);
    const std::size_t pitch = width * pixel_bytes(image.depth());
    for (int y = 0; y < height; ++y) {
        png_write_row(png, reinterpret_cast<png_const_bytep>(&image.bytes()[y * pitch]));
    }
    png_write_end(png, nullptr);
}

// libpng, because stb_image_write has no 16-bit PNG.
bool encode_png(const Image& image, std::string& out) {
    if (image.depth() == Depth::F32) return encode_png(convert_depth(image, Depth::U16), out);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    if (info == nullptr || setjmp(png_jmpbuf(png)) != 0) {
        png_destroy_write_struct(&png, &info);
        return false;
    }
    const auto append = [](png_structp writer, png_bytep data, png_size_t size) {
        append_bytes(png_get_io_ptr(writer), data, static_cast<int>(size));
    };
    png_set_write_fn(png, &out, append, [](png_structp) {});
    write_png_rows(png, info, image);
    png_destroy_write_struct(&png, &info);
    return true;
}

template <auto Write, auto... Options>
bool encode_8_bit(const Image& image, std::string& out) {
    const Image pixels = convert_depth(image, Depth::U8);
    const auto [width, height] = image.size();
    return Write(append_bytes, &out, width, height, 4, pixels.bytes().data(), Options...) != 0;
}

bool encode_jpeg(const Image& image, std::string& out) {
    constexpr int quality = 95;
    constexpr int longest_side = 65535;
    if (std::max(image.size().width, image.size().height) > longest_side) return false;
    return encode_8_bit<stbi_write_jpg_to_func, quality>(image, out);
}

bool encode_hdr(const Image& image, std::string& out) {
    Image pixels = convert_depth(image, Depth::F32);
    // RGBE has no sign, NaN or infinity.
    for (float& value : channels<float>(pixels)) value = value > 0 ? std::min(value, 1e38F) : 0.0F;
    const auto [width, height] = image.size();
    return stbi_write_hdr_to_func(append_bytes, &out, width, height, 4, channels<float>(pixels).data()) != 0;
}

struct OutputFormat {
    std::string_view extension;
    Encoder encode;
};

constexpr std::array output_formats{
    OutputFormat{".png", encode_png},   OutputFormat{".jpg", encode_jpeg},
    OutputFormat{".jpeg", encode_jpeg}, OutputFormat{".bmp", encode_8_bit<stbi_write_bmp_to_func>},
    OutputFormat{".hdr", encode_hdr},
};

Encoder encoder_for(const std::filesystem::path& path) {
    const auto* found =
        std::ranges::find(output_formats, lowercase(path.extension().string()), &OutputFormat::extension);
    return found == output_formats.end() ? nullptr : found->encode;
}

}  // namespace

bool names_picture_format(const std::filesystem::path& path) {
    return encoder_for(path) != nullptr;
}

void check_output_format(const std::filesystem::path& path) {
    if (names_picture_format(path)) return;
    std::vector<std::string> known;
    known.reserve(output_formats.size());
    for (const OutputFormat& format : output_formats) known.emplace_back(format.extension);
    throw UsageError(fmt::format("cannot write {}: end the name in one of {}", path.string(), join(known)));
}

void save_image(const Image& image, const std::filesystem::path& path) {
    check_output_format(path);
    std::string content;
    if (!encoder_for(path)(image, content)) {
        throw Error(fmt::format("cannot write {}: a {}x{} picture does not fit this format", path.string(),
                                image.size().width, image.size().height));
    }
    write_file(path, content);
}

}  // namespace klens
