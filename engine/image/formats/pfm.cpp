// Three lines of text and an array of floats, which none of the other libraries reads.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "support/text.hpp"

namespace klens::formats {

Stored decode_pfm(std::string_view content) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t count = content.starts_with("PF") ? 3 : 1;
    std::string_view rest = content.substr(2);
    const auto next_number = [&] {
        rest.remove_prefix(std::min(rest.find_first_not_of(blanks), rest.size()));
        const std::size_t end = rest.find_first_of(blanks);
        const std::optional<double> number =
            end == std::string_view::npos ? std::nullopt : parse_number(rest.substr(0, end));
        if (!number) throw damaged("its header cannot be read");
        rest.remove_prefix(
            end + (rest.substr(end).starts_with("\r\n") && rest.size() % 4 == (end + 2) % 4 ? 2 : 1));
        return std::clamp(*number, -1e15, 1e15);
    };
    const auto width = static_cast<std::int64_t>(next_number());
    const Size size = checked_size(width, static_cast<std::int64_t>(next_number()));
    const bool swapped = (next_number() < 0) != (std::endian::native == std::endian::little);
    if (rest.size() < size.area() * count * sizeof(float)) throw damaged("the file ends early");

    Image image(size, Depth::F32);
    const std::span<float> out = channels<float>(image);
    for (std::size_t i = 0; i < out.size(); ++i) {
        std::array<char, sizeof(float)> bytes{};
        rest.copy(bytes.data(), bytes.size(), (i / 4 * count + i % 4 % count) * sizeof(float));
        if (swapped) std::ranges::reverse(bytes);
        out[i] = i % 4 == 3 ? 1.0F : std::bit_cast<float>(bytes);
    }
    // The bottom row comes first.
    return {.pixels = std::move(image), .orientation = 4, .metadata = {.is_gray = count == 1}};
}

std::string encode_pfm(const Image& image, const Writing& writing) {
    std::string file =
        fmt::format("P{}\n{} {}\n{}1.0\n", writing.gray ? 'f' : 'F', image.size().width, image.size().height,
                    std::endian::native == std::endian::little ? "-" : "");
    for (int y = image.size().height; y-- > 0;) file += packed_samples(image, writing.gray ? 1 : 3, y, 1);
    return file;
}

}  // namespace klens::formats
