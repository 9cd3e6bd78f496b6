// stb_image, for BMP, TGA and GIF.
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "support/libexec.hpp"

namespace klens::formats {
namespace {

/// stb_image reads zeros beyond the end of a file, and says nothing. This notices.
struct StbSource {
    std::string_view rest;
    bool overrun = false;

    static int read(void* source, char* into, int wanted) {
        constexpr int its_buffer = 128;  // Which it fills whether or not it needs so much.
        auto& self = *static_cast<StbSource*>(source);
        const auto count = static_cast<int>(self.rest.copy(into, wanted));
        self.rest.remove_prefix(count);
        self.overrun = self.overrun || (count < wanted && (count == 0 || wanted != its_buffer));
        return count;
    }
    static void skip(void* source, int count) {
        std::string_view& rest = static_cast<StbSource*>(source)->rest;
        rest.remove_prefix(std::min<std::size_t>(std::max(count, 0), rest.size()));
    }
    static int has_ended(void* source) {
        return static_cast<int>(static_cast<StbSource*>(source)->rest.empty());
    }
};

std::optional<Size> size_by_stb(std::string_view content) {
    Size size;
    const int length = static_cast<int>(std::min<std::size_t>(content.size(), 1U << 20U));
    if (stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(content.data()), length, &size.width,
                              &size.height, nullptr) == 0)
        return std::nullopt;
    return size;
}

Stored decode_by_stb(std::string_view content) {
    const std::optional<Size> stated = size_by_stb(content);
    if (!stated) throw damaged("its header cannot be read");
    Size size =
        checked_size(stated->width, std::abs(std::int64_t{stated->height}));  // A top-down BMP's is negative.
    const stbi_io_callbacks callbacks{StbSource::read, StbSource::skip, StbSource::has_ended};
    StbSource source{content};
    int count = 0;
    const std::unique_ptr<void, decltype(&stbi_image_free)> pixels(
        stbi_load_from_callbacks(&callbacks, &source, &size.width, &size.height, &count, 4), stbi_image_free);
    if (source.overrun) throw damaged("the file ends early");
    if (!pixels) throw damaged(stbi_failure_reason() != nullptr ? stbi_failure_reason() : "no detail");
    Stored stored{.pixels = Image(size, Depth::U8), .metadata = {.is_gray = count <= 2}};
    std::memcpy(stored.pixels.bytes().data(), pixels.get(), stored.pixels.bytes().size());
    return stored;
}

std::uint32_t little_endian(std::string_view content, std::size_t at, std::size_t bytes) {
    std::uint32_t number = 0;
    for (std::size_t i = std::min(at + bytes, content.size()); i-- > at;)
        number = 256 * number + static_cast<std::uint8_t>(content[i]);
    return number;
}

/// The library would fill all that the header claims before it is seen to have run out.
void check_length(std::string_view content, double least_bytes_a_pixel) {
    const Size size = size_by_stb(content).value_or(Size{});
    if (std::abs(least_bytes_a_pixel * size.width * size.height) > static_cast<double>(content.size()))
        throw damaged("the file ends early");
}

void append_bytes(void* out, void* data, int size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), static_cast<std::size_t>(size));
}

}  // namespace

Stored decode_bmp(std::string_view content) {
    const std::uint32_t header = little_endian(content, 14, 4);
    const std::uint32_t bits = little_endian(content, header < 40 ? 24 : 28, 2);
    const std::uint32_t compression = header < 40 ? 0 : little_endian(content, 30, 4);
    const std::uint32_t masks = header == 40 && compression == 3 ? 12 : 0;
    // No library reads every kind right. stb_image lacks runs, and pixels that do not follow the header at
    // once.
    const bool has_runs = compression == 1 || compression == 2;
    const bool has_gap = bits > 8 && little_endian(content, 10, 4) > 14 + header + masks;
    if (has_runs && little_endian(content, 2, 4) > content.size()) throw damaged("the file ends early");
    if (!has_runs) check_length(content, bits / 8.0);
    Stored stored = has_runs || has_gap ? from_module<Decoder>("ffmpeg", "klens_bmp_decoder",
                                                               "this kind of BMP cannot be read")(content)
                                        : decode_by_stb(content);
    // Without masks the fourth byte is padding, whatever it holds.
    for (std::size_t i = 3; bits == 32 && compression == 0 && i < stored.pixels.bytes().size(); i += 4)
        stored.pixels.bytes()[i] = std::byte{255};
    if (header >= 40)
        stored.metadata.resolution =
            from_metric(little_endian(content, 38, 4), little_endian(content, 42, 4), 0.0254);
    return stored;
}

Stored decode_gif(std::string_view content) {
    const Size size = size_by_stb(content).value_or(Size{});
    if (size.area() > credible_pixels(content.size(), std::size_t{3840} * 2160))
        throw damaged("the file is too short for its size");
    return decode_by_stb(content);
}

bool is_tga(std::string_view content) {
    return content.size() >= 18 && (content[1] == 0 || content[1] == 1) && size_by_stb(content);
}

Stored decode_tga(std::string_view content) {
    check_length(content, 1.0 / 64);  // A run has up to 128 pixels.
    Stored stored = decode_by_stb(content);
    const bool right_to_left = (content.at(17) & 0x10) != 0;
    stored.orientation = right_to_left ? 2 : 1;
    return stored;
}

std::string encode_bmp(const Image& image, const Writing& /*writing*/) {
    std::string out;
    stbi_write_bmp_to_func(append_bytes, &out, image.size().width, image.size().height, 4,
                           image.bytes().data());
    return out;
}

std::string encode_hdr(const Image& image, const Writing& /*writing*/) {
    Image pixels = image;
    // RGBE has no sign, NaN or infinity.
    for (float& value : channels<float>(pixels)) value = value > 0 ? std::min(value, 1e38F) : 0.0F;
    std::string out;
    stbi_write_hdr_to_func(append_bytes, &out, image.size().width, image.size().height, 4,
                           channels<float>(pixels).data());
    return out;
}

}  // namespace klens::formats
