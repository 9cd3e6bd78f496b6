// libjpeg-turbo, which is several times as quick as stb_image, and knows arithmetic coding and profiles.
#include <cstdio>
// jpeglib.h needs FILE.
#include <jpeglib.h>
// jerror.h needs jpeglib.h's configuration.
#include <jerror.h>

#include <array>
#include <csetjmp>
#include <cstdlib>
#include <future>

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

JSAMPROW row_of(const Image& image, JDIMENSION y) {
    // The library's type is the same for rows that it only reads.
    return reinterpret_cast<JSAMPROW>(
        const_cast<std::byte*>(&image.bytes()[std::size_t{4} * y * image.size().width]));
}

int orientation_of(const jpeg_decompress_struct& codec) {
    for (jpeg_saved_marker_ptr marker = codec.marker_list; marker != nullptr; marker = marker->next) {
        const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
        if (marker->marker == JPEG_APP0 + 1 && data.starts_with("Exif")) return exif_orientation(data);
    }
    return 1;
}

/// A whole JPEG of those rows, with a restart marker after each row of blocks.
std::string encode_band(const Image& image, int top, int height, const SaveOptions& options) {
    JpegJob<jpeg_compress_struct> job;
    jpeg_compress_struct& codec = job.codec;
    unsigned long length = 0;
    job.run([&] {
        jpeg_create_compress(&codec);
        jpeg_mem_dest(&codec, &job.allocated, &length);
        codec.image_width = image.size().width;
        codec.image_height = height;
        codec.input_components = 4;
        codec.in_color_space = JCS_EXT_RGBA;
        jpeg_set_defaults(&codec);
        jpeg_set_quality(&codec, options.quality, TRUE);
        // From here up, halving the chroma would be the larger loss.
        if (options.quality >= 90) codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
        codec.restart_in_rows = 1;
        jpeg_start_compress(&codec, TRUE);
        if (const std::string& profile = image.profile(); !profile.empty())
            jpeg_write_icc_profile(&codec, reinterpret_cast<const JOCTET*>(profile.data()),
                                   static_cast<unsigned>(profile.size()));
        while (codec.next_scanline < codec.image_height) {
            JSAMPROW row = row_of(image, top + codec.next_scanline);
            jpeg_write_scanlines(&codec, &row, 1);
        }
        jpeg_finish_compress(&codec);
    });
    return {reinterpret_cast<const char*>(job.allocated), length};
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

Image decode_jpeg(std::string_view content) {
    JpegJob<jpeg_decompress_struct> job;
    jpeg_decompress_struct& codec = job.codec;
    unsigned profile_bytes = 0;
    job.run([&] {
        jpeg_create_decompress(&codec);
        jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(content.data()), content.size());
        for (const int marker : {1, 2}) jpeg_save_markers(&codec, JPEG_APP0 + marker, 0xffff);
        jpeg_read_header(&codec, TRUE);
        jpeg_read_icc_profile(&codec, &job.allocated, &profile_bytes);
    });
    Image image(checked_size(codec.image_width, codec.image_height), Depth::U8);
    const bool inks = codec.num_components == 4;
    job.run([&] {
        codec.out_color_space = inks ? JCS_CMYK : JCS_EXT_RGBA;
        jpeg_start_decompress(&codec);
        while (codec.output_scanline < codec.output_height) {
            JSAMPROW row = row_of(image, codec.output_scanline);
            jpeg_read_scanlines(&codec, &row, 1);
        }
    });
    const std::string_view profile(reinterpret_cast<const char*>(job.allocated), profile_bytes);
    if (inks) {
        // Adobe's programs, which write nearly all of these, store 255 for no ink.
        for (std::byte& value : image.bytes()) value = ~value;
        inks_to_srgb(image, profile);
    } else {
        adopt_profile(image, profile);
    }
    return upright(std::move(image), orientation_of(codec));
}

std::string encode_jpeg(const Image& image, const SaveOptions& options) {
    if (image.depth() != Depth::U8) return encode_jpeg(convert_depth(image, Depth::U8), options);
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
                                    std::min(band, height - top), options));
    std::string file = encode_band(image, 0, std::min(band, height), options);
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
