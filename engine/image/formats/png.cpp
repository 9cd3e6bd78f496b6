// libpng, because stb_image gives neither the profile nor the orientation, and writes no 16-bit PNG.
#include <png.h>

#include <bit>
#include <cmath>
#include <csetjmp>
#include <numeric>
#include <utility>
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

constexpr std::string_view xmp_keyword = "XML:com.adobe.xmp";
constexpr double inches_per_metre = 1 / 0.0254;

/// The chunks that pass from one PNG to another unchanged. The file has been checked.
std::vector<FormatField> kept_chunks(std::string_view content) {
    constexpr std::string_view colours = "gAMA cHRM sRGB iCCP cICP mDCV cLLI";
    constexpr std::string_view others = "tEXt zTXt iTXt oFFs sCAL";
    std::vector<FormatField> chunks;
    for (std::size_t at = 8; at + 12 <= content.size() && content.substr(at + 4, 4) != "IEND";) {
        const std::size_t length = png_get_uint_32(reinterpret_cast<png_const_bytep>(&content[at]));
        const std::string_view name = content.substr(at + 4, 4);
        const std::string_view data = content.substr(at + 8, length);
        const bool is_colour = colours.find(name) != std::string_view::npos;
        // EXIF and XMP are written anew, in their standard places.
        const bool is_rewritten = data.starts_with(xmp_keyword) || data.starts_with("Raw profile type ");
        if (is_colour || (others.find(name) != std::string_view::npos && !is_rewritten))
            chunks.push_back({FormatField::Format::Png, std::string(name), std::string(data), is_colour});
        at += length + 12;
    }
    return chunks;
}

const FormatField* find_chunk(const Metadata& metadata, std::string_view name) {
    const auto found = std::ranges::find(metadata.fields, name, &FormatField::name);
    return found == metadata.fields.end() ? nullptr : &*found;
}

/// By the standard's order: cICP, iCCP, sRGB, and then gAMA with cHRM.
void read_colours(png_structp png, png_infop info, Stored& stored) {
    const FormatField* tags = find_chunk(stored.metadata, "cICP");
    png_charp name = nullptr;
    int compression = 0;
    png_bytep data = nullptr;
    png_uint_32 length = 0;
    if (tags != nullptr && tags->data.size() == 4) {
        stored.tags = {static_cast<std::uint8_t>(tags->data[0]), static_cast<std::uint8_t>(tags->data[1])};
    } else if (png_get_iCCP(png, info, &name, &compression, &data, &length) != 0) {
        stored.icc = bytes_at(data, length);
    } else if (find_chunk(stored.metadata, "sRGB") == nullptr) {
        Chromaticities xy = srgb_chromaticities;
        png_get_cHRM(png, info, xy.data(), &xy[1], &xy[2], &xy[3], &xy[4], &xy[5], &xy[6], &xy[7]);
        double encoding = 1 / 2.2;
        png_get_gAMA(png, info, &encoding);
        // Programs write 1/2.2 to mean sRGB.
        const bool is_srgb = std::abs(encoding - 1 / 2.2) < 0.001;
        stored.icc = profile_for(xy, is_srgb ? Transfer{} : Transfer{Transfer::Curve::Power, 1 / encoding});
    }
}

/// Takes levels from 16 to 235, or their deeper equivalents, to the whole range.
void expand_narrow_range(Image& image) {
    const double unit = image.depth() == Depth::U8 ? 1.0 / 255 : 256.0 / 65535;
    for (int y = 0; y < image.size().height; ++y) {
        for (int x = 0; x < image.size().width; ++x) {
            Rgba pixel = get_pixel(image, x, y);
            for (double& value : std::span(pixel).first(3)) value = (value / unit - 16) / 219;
            set_pixel(image, x, y, pixel);
        }
    }
}

void read_metadata(png_structp png, png_infop info, Metadata& metadata) {
    png_bytep exif = nullptr;
    png_uint_32 length = 0;
    if (png_get_eXIf_1(png, info, &length, &exif) != 0) metadata.exif = bytes_at(exif, length);
    png_textp texts = nullptr;
    const int count = png_get_text(png, info, &texts, nullptr);
    for (const png_text& text : std::span(texts, count)) {
        if (text.key == xmp_keyword) metadata.xmp = text.text;
    }
    png_uint_32 x = 0;
    png_uint_32 y = 0;
    int unit = 0;
    if (png_get_pHYs(png, info, &x, &y, &unit) != 0)
        metadata.resolution = unit == PNG_RESOLUTION_METER ? from_metric(x, y, 1 / inches_per_metre)
                                                           : Resolution{1.0 * x, 1.0 * y, false};
}

std::vector<FormatField> chunks_to_write(const Writing& writing) {
    const Metadata& metadata = writing.metadata;
    // A gray profile does not suit a file that has become colour.
    const bool profile_suits = writing.gray || metadata.gray_profile.empty();
    std::vector<FormatField> chunks;
    std::ranges::copy_if(metadata.fields, std::back_inserter(chunks), [&](const FormatField& field) {
        return field.format == FormatField::Format::Png && (profile_suits || !field.describes_pixels);
    });
    const auto add = [&](const char* name, std::string data) {
        chunks.push_back({FormatField::Format::Png, name, std::move(data)});
    };
    const std::optional<ColourTags> tags = tags_in(writing.icc);
    if (tags && find_chunk(metadata, "cICP") == nullptr && find_chunk(metadata, "iCCP") == nullptr)
        add("cICP", {static_cast<char>(tags->primaries), static_cast<char>(tags->transfer), 0, 1});
    if (!metadata.exif.empty()) add("eXIf", metadata.exif);
    if (!metadata.xmp.empty()) add("iTXt", std::string(xmp_keyword).append(5, '\0') + metadata.xmp);
    return chunks;
}

void write_header(png_structp png, png_infop info, const Image& image, int channels, std::string_view icc,
                  const std::optional<Resolution>& resolution) {
    constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                               PNG_COLOR_TYPE_RGBA};
    png_set_IHDR(png, info, image.size().width, image.size().height, channel_bits(image.depth()),
                 types.at(channels - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    if (!icc.empty()) {
        png_set_benign_errors(png, 1);  // It has doubts about some widespread profiles.
        png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
        png_set_iCCP(png, info, "ICC profile", 0, reinterpret_cast<png_const_bytep>(icc.data()),
                     static_cast<png_uint_32>(icc.size()));
    }
    if (resolution) {
        const auto dots = [&](double count) {
            return std::lround(std::min(count * (resolution->per_inch ? inches_per_metre : 1), 2e9));
        };
        png_set_pHYs(png, info, dots(resolution->x), dots(resolution->y),
                     resolution->per_inch ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
    }
    png_write_info(png, info);
}

}  // namespace

Stored decode_png(std::string_view content) {
    PngJob job(true);
    png_structp png = job.png;
    png_infop info = job.info;
    std::string_view rest = content;
    job.run([&] {
        png_set_read_fn(png, &rest, read_png_bytes);
        png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
        png_read_info(png, info);
    });
    const Size size = checked_size(png_get_image_width(png, info), png_get_image_height(png, info));
    const bool is_gray = (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) == 0;
    GrowingImage image(size, png_get_bit_depth(png, info) == 16 ? Depth::U16 : Depth::U8);
    job.run([&] {
        png_set_expand(png);
        png_set_gray_to_rgb(png);
        png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
        if (std::endian::native == std::endian::little) png_set_swap(png);
        const int passes = png_set_interlace_handling(png);
        png_read_update_info(png, info);
        for (int pass = 0; pass < passes; ++pass) {
            for (int y = 0; y < size.height; ++y)
                png_read_row(png, reinterpret_cast<png_bytep>(image.row(y)), nullptr);
        }
        png_read_end(png, info);
    });
    Stored stored{.pixels = std::move(image).finish(),
                  .metadata = {.is_gray = is_gray, .fields = kept_chunks(content)}};
    read_colours(png, info, stored);
    read_metadata(png, info, stored.metadata);
    const auto tags = std::ranges::find(stored.metadata.fields, "cICP", &FormatField::name);
    if (stored.tags && std::exchange(tags->data[3], 1) == 0) expand_narrow_range(stored.pixels);
    return stored;
}

std::string encode_png(const Image& image, const Writing& writing) {
    const int channels = (writing.gray ? 1 : 3) + (is_opaque(image) ? 0 : 1);
    const std::vector<FormatField> chunks = chunks_to_write(writing);
    const bool states_colours = std::ranges::any_of(chunks, &FormatField::describes_pixels);
    const std::vector<std::string> data = compress_png_rows(image, channels);
    std::string out;
    out.reserve(std::transform_reduce(data.begin(), data.end(), writing.icc.size() + 4096, std::plus(),
                                      [](const std::string& chunk) { return chunk.size() + 12; }));
    PngJob job(false);
    job.run([&] {
        const auto append = [](png_structp png, png_bytep more, png_size_t size) {
            static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(more), size);
        };
        const auto write = [&](const char* name, std::string_view chunk) {
            png_write_chunk(job.png, reinterpret_cast<png_const_bytep>(name),
                            reinterpret_cast<png_const_bytep>(chunk.data()), chunk.size());
        };
        png_set_write_fn(job.png, &out, append, [](png_structp) {});
        write_header(job.png, job.info, image, channels, states_colours ? std::string_view() : writing.icc,
                     writing.metadata.resolution);
        for (const FormatField& chunk : chunks) write(chunk.name.c_str(), chunk.data);
        for (const std::string& chunk : data) write("IDAT", chunk);
        write("IEND", {});
    });
    return out;
}

}  // namespace klens::formats
