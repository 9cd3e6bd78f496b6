// libpng, because stb_image gives neither the profile nor the orientation, and writes no 16-bit PNG.
#include <png.h>

#include <bit>
#include <csetjmp>
#include <numeric>
#include <vector>

#include "image/formats/formats.hpp"
#include "image/formats/png_rows.hpp"
#include "image/pixels.hpp"
#include "image/profile.hpp"

namespace klens::formats {
namespace {

/// libpng leaves by longjmp, so whatever has a destructor lives here, outside the frames that it skips.
struct PngJob {
    explicit PngJob(bool to_read) : reads(to_read) {
        const auto fail = [](png_structp failed, png_const_charp text) {
            static_cast<PngJob*>(png_get_error_ptr(failed))->message = text;
            png_longjmp(failed, 1);
        };
        png = (reads ? png_create_read_struct : png_create_write_struct)(PNG_LIBPNG_VER_STRING, this, fail,
                                                                         [](png_structp, png_const_charp) {});
        info = png_create_info_struct(png);
        if (info == nullptr) throw std::bad_alloc();
        png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    }
    PngJob(const PngJob&) = delete;
    PngJob& operator=(const PngJob&) = delete;
    ~PngJob() {
        reads ? png_destroy_read_struct(&png, &info, nullptr) : png_destroy_write_struct(&png, &info);
    }

    template <typename Work>
    void run(const Work& work) {
        if (setjmp(png_jmpbuf(png)) != 0) throw reads ? damaged(message) : Error(message);
        work();
    }

    bool reads;
    png_structp png = nullptr;
    png_infop info = nullptr;
    std::string message;
};

void read_png_bytes(png_structp png, png_bytep into, png_size_t count) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (count > rest.size()) png_error(png, "the file ends early");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(into), count));
}

void write_png_chunks(png_structp png, png_infop info, const Image& image, int channels,
                      const std::vector<std::string>& data) {
    constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                               PNG_COLOR_TYPE_RGBA};
    png_set_IHDR(png, info, image.size().width, image.size().height, channel_bits(image.depth()),
                 types.at(channels - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    if (const std::string& profile = image.profile(); !profile.empty()) {
        png_set_benign_errors(png, 1);  // It has doubts about some widespread profiles.
        png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
        png_set_iCCP(png, info, "ICC profile", 0, reinterpret_cast<png_const_bytep>(profile.data()),
                     static_cast<png_uint_32>(profile.size()));
    }
    png_write_info(png, info);
    for (const std::string& chunk : data)
        png_write_chunk(png, reinterpret_cast<png_const_bytep>("IDAT"),
                        reinterpret_cast<png_const_bytep>(chunk.data()), chunk.size());
    png_write_chunk(png, reinterpret_cast<png_const_bytep>("IEND"), nullptr, 0);
}

}  // namespace

Image decode_png(std::string_view content) {
    PngJob job(true);
    png_structp png = job.png;
    png_infop info = job.info;
    job.run([&] {
        png_set_read_fn(png, &content, read_png_bytes);
        png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
        png_read_info(png, info);
    });
    const Size size = checked_size(png_get_image_width(png, info), png_get_image_height(png, info));
    Image image(size, png_get_bit_depth(png, info) == 16 ? Depth::U16 : Depth::U8);
    std::vector<png_bytep> rows(size.height);
    for (std::size_t y = 0; y < rows.size(); ++y)
        rows[y] = reinterpret_cast<png_bytep>(&image.bytes()[y * size.width * pixel_bytes(image.depth())]);
    job.run([&] {
        png_set_expand(png);
        png_set_gray_to_rgb(png);
        png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
        if (std::endian::native == std::endian::little) png_set_swap(png);
        png_set_interlace_handling(png);
        png_read_update_info(png, info);
        png_read_image(png, rows.data());
        png_read_end(png, info);
    });
    png_charp name = nullptr;
    int compression = 0;
    png_bytep data = nullptr;
    png_uint_32 length = 0;
    if (png_get_iCCP(png, info, &name, &compression, &data, &length) != 0)
        adopt_profile(image, {reinterpret_cast<const char*>(data), length});
    if (png_get_eXIf_1(png, info, &length, &data) == 0) return image;
    return upright(std::move(image), exif_orientation({reinterpret_cast<const char*>(data), length}));
}

std::string encode_png(const Image& image, const SaveOptions& options) {
    if (image.depth() == Depth::F32) return encode_png(convert_depth(image, Depth::U16), options);
    // A gray PNG cannot hold an RGB profile.
    const int channels =
        (options.gray && image.profile().empty() && is_gray(image) ? 1 : 3) + (is_opaque(image) ? 0 : 1);
    const std::vector<std::string> data = compress_png_rows(image, channels);
    std::string out;
    out.reserve(std::transform_reduce(data.begin(), data.end(), image.profile().size() + 4096, std::plus(),
                                      [](const std::string& chunk) { return chunk.size() + 12; }));
    PngJob job(false);
    job.run([&] {
        const auto append = [](png_structp png, png_bytep more, png_size_t size) {
            static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(more), size);
        };
        png_set_write_fn(job.png, &out, append, [](png_structp) {});
        write_png_chunks(job.png, job.info, image, channels, data);
    });
    return out;
}

}  // namespace klens::formats
