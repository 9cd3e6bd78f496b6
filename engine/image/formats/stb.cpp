// The formats that stb_image reads, with its known faults mended.
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"

namespace klens::formats {
namespace {

/// stb_image reads zeros beyond the end of a file, and says nothing. This notices.
struct StbSource {
    std::string_view rest;
    char filler = 0;  ///< What it gets beyond the end.
    bool overrun = false;

    static int read(void* source, char* into, int wanted) {
        constexpr int its_buffer = 128;  // Which it fills whether or not it needs so much.
        auto& self = *static_cast<StbSource*>(source);
        const auto count = static_cast<int>(self.rest.copy(into, wanted));
        self.rest.remove_prefix(count);
        self.overrun = self.overrun || (count < wanted && (count == 0 || wanted != its_buffer));
        if (count == 0 && wanted == its_buffer) std::memset(into, self.filler, wanted);
        return count == 0 && wanted == its_buffer ? wanted : count;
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

Image decode_by_stb(std::string_view content, Depth depth) {
    const std::optional<Size> stated = size_by_stb(content);
    if (!stated) throw damaged("its header cannot be read");
    Size size =
        checked_size(stated->width, std::abs(std::int64_t{stated->height}));  // A top-down BMP's is negative.
    const stbi_io_callbacks callbacks{StbSource::read, StbSource::skip, StbSource::has_ended};
    // Zeros would keep it for ever in a Radiance run of no length, and ones in a GIF's blocks.
    StbSource source{content, depth == Depth::F32 ? '\1' : '\0'};
    int stored = 0;
    std::unique_ptr<void, decltype(&stbi_image_free)> pixels(nullptr, stbi_image_free);
    if (depth == Depth::F32)
        pixels.reset(stbi_loadf_from_callbacks(&callbacks, &source, &size.width, &size.height, &stored, 4));
    if (depth == Depth::U8)
        pixels.reset(stbi_load_from_callbacks(&callbacks, &source, &size.width, &size.height, &stored, 4));
    if (source.overrun) throw damaged("the file ends early");
    if (!pixels) throw damaged(stbi_failure_reason() != nullptr ? stbi_failure_reason() : "no detail");
    Image image(size, depth);
    std::memcpy(image.bytes().data(), pixels.get(), image.bytes().size());
    return image;
}

/// Radiance's first kind of run is the pixel (1, 1, 1, count), which stb_image takes for a colour.
std::string without_old_runs(std::string_view content, std::size_t start, std::size_t pixels) {
    std::string flat(content.substr(0, start));
    unsigned shift = 0;
    for (std::size_t i = start, done = 0; i + 4 <= content.size() && done < pixels; i += 4) {
        const bool repeats = done != 0 && shift < 32 && content.substr(i, 3) == "\1\1\1";
        const std::string pixel = repeats ? flat.substr(flat.size() - 4) : std::string(content.substr(i, 4));
        std::size_t count = repeats ? std::size_t{static_cast<std::uint8_t>(content[i + 3])} << shift : 1;
        for (; count != 0 && done < pixels; --count, ++done) flat += pixel;
        shift = repeats ? shift + 8 : 0;
    }
    return flat;
}

std::size_t little_endian(std::string_view content, std::size_t at, std::size_t bytes) {
    std::size_t number = 0;
    for (std::size_t i = std::min(at + bytes, content.size()); i-- > at;)
        number = 256 * number + static_cast<std::uint8_t>(content[i]);
    return number;
}

/// A BMP with colours of its own may have a palette as well, which stb_image cannot skip. Empty if it has
/// none.
std::string without_needless_palette(std::string_view content) {
    const std::size_t header = little_endian(content, 14, 4);
    const std::size_t end = 14 + header + (header == 40 && little_endian(content, 30, 4) == 3 ? 12 : 0);
    const std::size_t pixels = little_endian(content, 10, 4);
    if (header < 40 || end > 255 || little_endian(content, 28, 2) <= 8 || pixels <= end ||
        pixels > content.size())
        return "";
    std::string plain = std::string(content).erase(end, pixels - end);
    for (std::size_t i = 0; i < 4; ++i) plain.at(10 + i) = static_cast<char>(i == 0 ? end : 0);
    return plain;
}

void append_bytes(void* out, void* data, int size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), static_cast<std::size_t>(size));
}

}  // namespace

Image decode_bmp(std::string_view content) {
    Image image;
    try {
        const std::string plain = without_needless_palette(content);
        image = decode_by_stb(plain.empty() ? content : plain, Depth::U8);
    } catch (const Error&) {
        if (const auto size = size_by_stb(content))
            checked_size(size->width, std::abs(std::int64_t{size->height}));
        return decode_rare_bmp(content);
    }
    // Without masks the fourth byte is padding, whatever it holds.
    if (little_endian(content, 28, 2) == 32 && little_endian(content, 30, 4) == 0) {
        for (std::size_t i = 3; i < image.bytes().size(); i += 4) image.bytes()[i] = std::byte{255};
    }
    return image;
}

Image decode_gif(std::string_view content) {
    return decode_by_stb(content, Depth::U8);
}

Image decode_hdr(std::string_view content) {
    const std::optional<Size> size = size_by_stb(content);
    const std::size_t start = content.find('\n', content.find("\n\n") + 2) + 1;
    if (!size || content.substr(start).starts_with("\2\2")) return decode_by_stb(content, Depth::F32);
    return decode_by_stb(without_old_runs(content, start, checked_size(size->width, size->height).area()),
                         Depth::F32);
}

bool has_gray_header(std::string_view content) {
    int channels = 0;
    Size size;
    const int length =
        static_cast<int>(std::min<std::size_t>(content.size(), std::numeric_limits<int>::max()));
    return stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(content.data()), length, &size.width,
                                 &size.height, &channels) != 0 &&
           channels <= 2;
}

bool is_tga(std::string_view content) {
    return content.size() >= 18 && (content[1] == 0 || content[1] == 1) && size_by_stb(content);
}

Image decode_tga(std::string_view content) {
    const bool right_to_left = (content.at(17) & 0x10) != 0;
    return upright(decode_by_stb(content, Depth::U8), right_to_left ? 2 : 1);
}

std::string encode_bmp(const Image& image, const SaveOptions& options) {
    if (image.depth() != Depth::U8) return encode_bmp(convert_depth(image, Depth::U8), options);
    std::string out;
    stbi_write_bmp_to_func(append_bytes, &out, image.size().width, image.size().height, 4,
                           image.bytes().data());
    return out;
}

std::string encode_hdr(const Image& image, const SaveOptions& /*options*/) {
    Image pixels = convert_depth(image, Depth::F32);
    // RGBE has no sign, NaN or infinity.
    for (float& value : channels<float>(pixels)) value = value > 0 ? std::min(value, 1e38F) : 0.0F;
    std::string out;
    stbi_write_hdr_to_func(append_bytes, &out, image.size().width, image.size().height, 4,
                           channels<float>(pixels).data());
    return out;
}

}  // namespace klens::formats
