#include "video/y4m.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "image/formats/formats.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view range_tag = "XCOLORRANGE=";

std::int64_t side_in(std::string_view tag) {
    const double side = parse_number(tag.substr(1)).value_or(0);
    if (side < 1 || side > 1e9 || side != std::floor(side)) throw Error(fmt::format("'{}' is no size", tag));
    return static_cast<std::int64_t>(side);
}

const RawLayout& layout_in(std::string_view tag) {
    if (tag == "C422") return raw_layout("i422");
    if (tag == "C420" || tag == "C420jpeg" || tag == "C420mpeg2" || tag == "C420paldv")
        return raw_layout("i420");
    throw Error(fmt::format(
        "its frames are {}, and klens reads 8-bit 4:2:0 and 4:2:2. Give FFmpeg -pix_fmt yuv420p or yuv422p",
        tag));
}

}  // namespace

std::string Y4mHeader::line() const {
    std::vector<std::string> words{fmt::format("{} W{} H{}", y4m_signature, size.width, size.height)};
    words.insert(words.end(), tags.begin(), tags.end());
    words.push_back(fmt::format("{}{}", range_tag, range == ColourRange::Full ? "FULL" : "LIMITED"));
    return join(words, " ");
}

Y4mHeader parse_y4m_header(std::string_view line) {
    const std::vector<std::string_view> words = words_of(line, " ");
    if (words.empty() || words[0] != y4m_signature) throw Error("it is not Y4M");
    Y4mHeader header;
    header.tags.clear();
    std::int64_t width = 0;
    std::int64_t height = 0;
    for (const std::string_view tag : std::span(words).subspan(1)) {
        if (tag[0] == 'W' || tag[0] == 'H') {
            (tag[0] == 'W' ? width : height) = side_in(tag);
        } else if (tag.starts_with(range_tag)) {
            header.range = tag.ends_with("FULL") ? ColourRange::Full : ColourRange::Limited;
        } else {
            header.tags.emplace_back(tag);
        }
        if (tag[0] == 'C') header.layout = layout_in(tag);
        if (tag[0] == 'F') header.rate = parse_ratio(tag.substr(1), ':').value_or(header.rate);
    }
    if (width == 0 || height == 0) throw Error("its header lacks the width or height");
    header.size = formats::checked_size(width, height);
    return header;
}

}  // namespace klens
