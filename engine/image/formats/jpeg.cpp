// libjpeg-turbo, which is several times as quick as stb_image, and knows arithmetic coding and profiles.
#include <cstdio>
// jpeglib.h needs FILE.
#include <jpeglib.h>
// jerror.h needs jpeglib.h's configuration.
#include <jerror.h>

#include <array>
#include <cmath>
#include <csetjmp>
#include <cstdlib>
#include <future>
#include <utility>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "image/profile.hpp"

namespace klens::formats {
namespace {

/// libjpeg leaves by longjmp, so whatever has a destructor lives here, outside the frames that it skips.
template <typename Codec>
struct JpegJob {
    JpegJob() {
        codec.err = jpeg_std_error(&errors);
        codec.client_data = &escape;
        errors.error_exit = [](j_common_ptr failed) {
            std::longjmp(*static_cast<std::jmp_buf*>(failed->client_data), 1);
        };
        // It would paint what is missing gray, and go on.
        errors.emit_message = [](j_common_ptr warned, int level) {
            const int code = warned->err->msg_code;
            if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                              code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
                warned->err->error_exit(warned);
        };
    }
    JpegJob(const JpegJob&) = delete;
    JpegJob& operator=(const JpegJob&) = delete;
    ~JpegJob() {
        jpeg_destroy(reinterpret_cast<j_common_ptr>(&codec));
        std::free(allocated);
    }

    template <typename Work>
    void run(const Work& work) {
        if (setjmp(escape) != 0) {
            std::array<char, JMSG_LENGTH_MAX> text{};
            errors.format_message(reinterpret_cast<j_common_ptr>(&codec), text.data());
            throw codec.is_decompressor != 0 ? damaged(text.data()) : Error(text.data());
        }
        work();
    }

    Codec codec{};
    jpeg_error_mgr errors{};
    std::jmp_buf escape{};
    unsigned char* allocated = nullptr;  ///< By the library.
};

constexpr std::string_view xmp_prefix("http://ns.adobe.com/xap/1.0/\0", 29);

Metadata metadata_of(const jpeg_decompress_struct& codec) {
    Metadata metadata{.is_gray = codec.num_components == 1};
    for (jpeg_saved_marker_ptr marker = codec.marker_list; marker != nullptr; marker = marker->next) {
        const std::string data = bytes_at(marker->data, marker->data_length);
        if (marker->marker == JPEG_COM) {
            metadata.fields.push_back({FormatField::Format::Jpeg, "COM", data});
        } else if (data.starts_with(exif_prefix) && metadata.exif.empty()) {
            metadata.exif = data;
        } else if (data.starts_with(xmp_prefix)) {
            metadata.xmp = data.substr(xmp_prefix.size());
        }
    }
    const double x = codec.X_density;
    const double y = codec.Y_density;
    if (codec.density_unit != 0 || x != y)
        metadata.resolution =
            codec.density_unit == 2 ? from_metric(x, y, 2.54) : Resolution{x, y, codec.density_unit == 1};
    return metadata;
}

/// Each with its marker.
std::vector<std::pair<int, std::string>> segments_for(const Metadata& metadata) {
    std::vector<std::pair<int, std::string>> segments;
    for (const auto& [prefix, data] :
         {std::pair(exif_prefix, metadata.exif), std::pair(xmp_prefix, metadata.xmp)}) {
        if (!data.empty() && data.size() <= max_jpeg_metadata)
            segments.emplace_back(JPEG_APP0 + 1, std::string(prefix) + data);
    }
    for (const FormatField& field : metadata.fields) {
        if (field.format == FormatField::Format::Jpeg) segments.emplace_back(JPEG_COM, field.data);
    }
    return segments;
}

/// A whole JPEG of those rows, with a restart marker after each row of blocks.
std::string encode_band(const Image& image, int top, int height, const Writing& writing) {
    JpegJob<jpeg_compress_struct> job;
    jpeg_compress_struct& codec = job.codec;
    unsigned long length = 0;
    const auto segments = segments_for(writing.metadata);
    job.run([&] {
        jpeg_create_compress(&codec);
        jpeg_mem_dest(&codec, &job.allocated, &length);
        codec.image_width = image.size().width;
        codec.image_height = height;
        codec.input_components = 4;
        codec.in_color_space = JCS_EXT_RGBA;
        jpeg_set_defaults(&codec);
        if (writing.gray) jpeg_set_colorspace(&codec, JCS_GRAYSCALE);
        jpeg_set_quality(&codec, writing.quality, TRUE);
        // From here up, halving the chroma would be the larger loss.
        if (writing.quality >= 90) codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
        codec.restart_in_rows = 1;
        if (const std::optional<Resolution>& dots = writing.metadata.resolution) {
            codec.density_unit = dots->per_inch ? 1 : 0;
            codec.X_density = std::lround(std::clamp(dots->x, 1.0, 65535.0));
            codec.Y_density = std::lround(std::clamp(dots->y, 1.0, 65535.0));
        }
        jpeg_start_compress(&codec, TRUE);
        for (const auto& [marker, data] : segments)
            jpeg_write_marker(&codec, marker, reinterpret_cast<const JOCTET*>(data.data()), data.size());
        if (!writing.icc.empty())
            jpeg_write_icc_profile(&codec, reinterpret_cast<const JOCTET*>(writing.icc.data()),
                                   static_cast<unsigned>(writing.icc.size()));
        while (codec.next_scanline < codec.image_height) {
            const std::size_t first = std::size_t{4} * (top + codec.next_scanline) * codec.image_width;
            // The library's type is the same for rows that it only reads.
            auto* row = const_cast<JSAMPROW>(&channels<JSAMPLE>(image)[first]);
            jpeg_write_scanlines(&codec, &row, 1);
        }
        jpeg_finish_compress(&codec);
    });
    return bytes_at(job.allocated, length);
}

std::size_t after_segment(std::string_view file, std::size_t start) {
    return start + 2 + std::size_t{256} * static_cast<std::uint8_t>(file.at(start + 2)) +
           static_cast<std::uint8_t>(file.at(start + 3));
}

std::size_t find_segment(std::string_view file, char marker) {
    std::size_t start = 2;
    while (file.at(start + 1) != marker) start = after_segment(file, start);
    return start;
}

}  // namespace

Stored decode_jpeg(std::string_view content) {
    JpegJob<jpeg_decompress_struct> job;
    jpeg_decompress_struct& codec = job.codec;
    unsigned profile_bytes = 0;
    job.run([&] {
        jpeg_create_decompress(&codec);
        jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(content.data()), content.size());
        for (const int marker : {JPEG_APP0 + 1, JPEG_APP0 + 2, JPEG_COM})
            jpeg_save_markers(&codec, marker, 0xffff);
        jpeg_read_header(&codec, TRUE);
        jpeg_read_icc_profile(&codec, &job.allocated, &profile_bytes);
    });
    GrowingImage image(checked_size(codec.image_width, codec.image_height), Depth::U8);
    const bool inks = codec.num_components == 4;
    job.run([&] {
        codec.out_color_space = inks ? JCS_CMYK : JCS_EXT_RGBA;
        jpeg_start_decompress(&codec);
        while (codec.output_scanline < codec.output_height) {
            auto* row = reinterpret_cast<JSAMPROW>(image.row(static_cast<int>(codec.output_scanline)));
            jpeg_read_scanlines(&codec, &row, 1);
        }
    });
    Stored stored{.pixels = std::move(image).finish(),
                  .icc = bytes_at(job.allocated, profile_bytes),
                  .metadata = metadata_of(codec)};
    if (inks) {
        // Adobe's programs, which write nearly all of these, store 255 for no ink.
        for (std::byte& value : stored.pixels.bytes()) value = ~value;
        inks_to_srgb(stored.pixels, std::exchange(stored.icc, {}));
    }
    return stored;
}

std::string encode_jpeg(const Image& image, const Writing& writing) {
    const auto [width, height] = image.size();
    if (std::max(width, height) > JPEG_MAX_DIMENSION) throw Error("a JPEG's sides end at 65500 pixels");
    // Restart markers count to 8 and a row of blocks has up to 16 lines, so bands of this many join into the
    // file that one thread would have written.
    constexpr int unit = 128;
    const int threads = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
    const int band = (height / threads / unit + 1) * unit;
    std::vector<std::future<std::string>> others;
    for (int top = band; top < height; top += band)
        others.push_back(std::async(std::launch::async, encode_band, std::cref(image), top,
                                    std::min(band, height - top), Writing{writing.quality, writing.gray}));
    std::string file = encode_band(image, 0, std::min(band, height), writing);
    const std::size_t stated_height = find_segment(file, '\xc0') + 5;
    file.at(stated_height) = static_cast<char>(height / 256);
    file.at(stated_height + 1) = static_cast<char>(height % 256);
    for (std::future<std::string>& other : others) {
        const std::string part = other.get();
        file.back() = '\xd7';  // The end marker becomes the eighth restart.
        file.append(part, after_segment(part, find_segment(part, '\xda')));
    }
    return file;
}

}  // namespace klens::formats
