// libnetpbm, the formats' own library. The others misread PAM, or a maximum that is not 255 or 65535.
#include <fmt/format.h>
#include <pam.h>

#include <bit>
#include <csetjmp>
#include <memory>
#include <mutex>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"

namespace klens::formats {
namespace {

/// The library has one place for its errors, and leaves by longjmp. `work` may hold nothing with a
/// destructor.
template <typename Work>
void in_netpbm(const Work& work) {
    static std::mutex mutex;
    static std::string message;
    const std::lock_guard lock(mutex);
    std::jmp_buf escape;
    pm_setusererrormsgfn([](const char* text) { message = text; });
    pm_setjmpbuf(&escape);
    if (setjmp(escape) != 0) throw damaged(message.substr(0, message.find_last_not_of(".\n ") + 1));
    work();
}

template <typename T>
void place_row(const pam& header, const tuple* from, T* to) {
    constexpr sample full = std::numeric_limits<T>::max();
    const unsigned colours = header.depth < 3 ? 1 : 3;
    const bool has_alpha = header.depth > colours && std::string_view(header.tuple_type).ends_with("_ALPHA");
    const auto scaled = [&](sample value) {
        return static_cast<T>(header.maxval == full ? value
                                                    : (value * full + header.maxval / 2) / header.maxval);
    };
    for (int x = 0; x < header.width; ++x, to += 4) {
        for (unsigned c = 0; c < 3; ++c) to[c] = scaled(from[x][colours == 1 ? 0 : c]);
        to[3] = has_alpha ? scaled(from[x][colours]) : full;
    }
}

std::string encode_pnm(const Image& image, int count) {
    const bool deep = image.depth() == Depth::U16;
    std::string samples = packed_samples(image, count, 0, image.size().height);
    for (std::size_t i = 0; deep && std::endian::native == std::endian::little && i < samples.size(); i += 2)
        std::swap(samples[i], samples[i + 1]);
    return samples.insert(0, fmt::format("P{}\n{} {}\n{}\n", count == 1 ? 5 : 6, image.size().width,
                                         image.size().height, deep ? 65535 : 255));
}

}  // namespace

Stored decode_pnm(std::string_view content) {
    // The plain kinds are text, whose last line may lack its end.
    const std::string text = content[1] <= '3' ? std::string(content) + '\n' : "";
    const std::string_view bytes = text.empty() ? content : text;
    const auto close = [](std::FILE* file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(
        fmemopen(const_cast<char*>(bytes.data()), bytes.size(), "r"));
    if (!file) throw std::bad_alloc();
    pam header{};
    in_netpbm(
        [&] { pnm_readpaminit(file.get(), &header, offsetof(pam, tuple_type) + sizeof(pam::tuple_type)); });
    const Size size = checked_size(header.width, header.height);
    if (std::string_view(header.tuple_type).starts_with("CMYK")) throw damaged("CMYK in a PAM file");
    if (std::size_t{header.depth} * size.width > 8 * content.size()) throw damaged("the file ends early");

    const bool deep = header.maxval > 255;
    GrowingImage image(size, deep ? Depth::U16 : Depth::U8);
    std::vector<sample> samples(std::size_t{header.depth} * size.width);
    std::vector<tuple> row(size.width);
    for (std::size_t x = 0; x < row.size(); ++x) row[x] = &samples[x * header.depth];
    for (int y = 0; y < size.height; ++y) {
        in_netpbm([&] { pnm_readpamrow(&header, row.data()); });
        deep ? place_row(header, row.data(), reinterpret_cast<std::uint16_t*>(image.row(y)))
             : place_row(header, row.data(), reinterpret_cast<std::uint8_t*>(image.row(y)));
    }
    return {.pixels = std::move(image).finish(), .metadata = {.is_gray = header.depth < 3}};
}

std::string encode_ppm(const Image& image, const Writing& /*writing*/) {
    return encode_pnm(image, 3);
}

std::string encode_pgm(const Image& image, const Writing& /*writing*/) {
    if (!is_gray(image))
        throw Error("the picture has colour, which PGM cannot hold. Write .ppm, or add -f gray");
    return encode_pnm(image, 1);
}

}  // namespace klens::formats
