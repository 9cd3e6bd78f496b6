// Radiance's RGBE. stb_image and the other libraries take its first kind of run for a colour.
#include <cmath>

#include "image/formats/formats.hpp"
#include "support/text.hpp"

namespace klens::formats {
namespace {

using Rgbe = std::array<std::uint8_t, 4>;

std::uint8_t next_byte(std::string_view& rest) {
    if (rest.empty()) throw damaged("the file ends early");
    const auto byte = static_cast<std::uint8_t>(rest.front());
    rest.remove_prefix(1);
    return byte;
}

/// Each channel in turn, as runs and literal stretches.
void read_channel_runs(std::string_view& rest, std::span<Rgbe> row) {
    for (std::size_t c = 0; c < 4; ++c) {
        for (std::size_t x = 0; x < row.size();) {
            const std::size_t code = next_byte(rest);
            const std::size_t count = code > 128 ? code - 128 : code;
            if (count == 0 || count > row.size() - x) throw damaged("a run does not fit its row");
            for (std::size_t i = 0; i < count; ++i, ++x)
                row[x][c] = code > 128 && i > 0 ? row[x - 1][c] : next_byte(rest);
        }
    }
}

/// Whole pixels, among which (1, 1, 1, count) repeats the last.
void read_pixel_runs(std::string_view& rest, std::size_t width, std::vector<Rgbe>& row) {
    for (unsigned shift = 0; row.size() < width;) {
        const Rgbe pixel{next_byte(rest), next_byte(rest), next_byte(rest), next_byte(rest)};
        const bool repeats = !row.empty() && shift < 32 && pixel[0] == 1 && pixel[1] == 1 && pixel[2] == 1;
        row.resize(std::min(width, row.size() + (repeats ? std::size_t{pixel[3]} << shift : 1)),
                   repeats ? Rgbe(row.back()) : pixel);
        shift = repeats ? shift + 8 : 0;
    }
}

}  // namespace

Stored decode_hdr(std::string_view content) {
    const std::size_t header_end = content.find("\n\n");
    const std::size_t start = content.find('\n', std::min(header_end, content.size()) + 2);
    if (start == std::string_view::npos) throw damaged("its header cannot be read");
    if (content.substr(0, header_end).find("FORMAT=32-bit_rle_xyze") != std::string_view::npos)
        throw damaged("XYZE pixels");
    const std::vector<std::string_view> words =
        words_of(content.substr(header_end, start - header_end), " \n");
    // In the order of EXIF's orientations.
    constexpr std::array<std::string_view, 8> axes{"-Y+X", "-Y-X", "+Y-X", "+Y+X",
                                                   "+X-Y", "-X-Y", "-X+Y", "+X+Y"};
    const auto* order =
        words.size() == 4 ? std::ranges::find(axes, std::string(words[0]).append(words[2])) : axes.end();
    if (order == axes.end()) throw damaged("its size cannot be read");
    const auto side = [&](std::size_t i) {
        return std::llround(std::clamp(parse_number(words[i]).value_or(0), 0.0, 1e15));
    };
    const Size size = checked_size(side(3), side(1));

    GrowingImage image(size, Depth::F32);
    const std::string marker{2, 2, static_cast<char>(size.width >> 8), static_cast<char>(size.width)};
    std::string_view rest = content.substr(start + 1);
    std::vector<Rgbe> row;
    for (int y = 0; y < size.height; ++y, row.clear()) {
        if (size.width >= 8 && size.width < 0x8000 && rest.starts_with(marker)) {
            rest.remove_prefix(marker.size());
            row.resize(size.width);
            read_channel_runs(rest, row);
        } else {
            read_pixel_runs(rest, size.width, row);
        }
        auto* out = reinterpret_cast<float*>(image.row(y));
        for (const Rgbe& pixel : row) {
            const float unit = pixel[3] == 0 ? 0 : std::ldexp(1.0F, pixel[3] - 136);
            for (std::size_t c = 0; c < 4; ++c) *out++ = c == 3 ? 1 : unit * static_cast<float>(pixel[c]);
        }
    }
    return {.pixels = std::move(image).finish(), .orientation = 1 + order - axes.begin()};
}

}  // namespace klens::formats
