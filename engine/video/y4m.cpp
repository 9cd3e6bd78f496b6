#include "video/y4m.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "image/allocation.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view range_tag = "XCOLORRANGE=";

std::int64_t side_in(std::string_view tag) {
    const double side = parse_number(tag.substr(1)).value_or(0);
    if (side < 1 || side > 1e9 || side != std::floor(side)) throw Error(fmt::format("'{}' is no size", tag));
    return static_cast<std::int64_t>(side);
}

std::optional<Ratio> ratio_in(std::string_view tag) {
    const std::vector<std::string_view> parts = words_of(tag.substr(1), ":");
    const auto part = [&](std::size_t i) {
        return static_cast<int>(std::clamp(parse_number(parts[i]).value_or(0), 0.0, 2e9));
    };
    if (parts.size() != 2 || part(0) == 0 || part(1) == 0) return std::nullopt;
    return Ratio{part(0), part(1)};
}

std::string layout_tag(const VideoFormat& format) {
    if (format.gray) return format.bits == 8 ? "Cmono" : fmt::format("Cmono{}", format.bits);
    const char* sampling =
        std::array{"C444", "C422", "C420"}.at((format.half_width ? 1 : 0) + (format.half_height ? 1 : 0));
    if (format.bits > 8) return fmt::format("{}p{}", sampling, format.bits);
    if (!format.half_height) return std::string(sampling) + (format.alpha ? "alpha" : "");
    if (format.siting == VideoFormat::Siting::Left) return "C420mpeg2";
    return format.siting == VideoFormat::Siting::TopLeft ? "C420paldv" : "C420jpeg";
}

VideoFormat layout_in(std::string_view tag) {
    using Siting = VideoFormat::Siting;
    for (VideoFormat format : {VideoFormat{.siting = Siting::Left},
                               {.siting = Siting::Centre},
                               {.siting = Siting::TopLeft},
                               {.half_height = false},
                               {.half_width = false, .half_height = false},
                               {.alpha = true, .half_width = false, .half_height = false},
                               {.gray = true, .half_width = false, .half_height = false}}) {
        for (; format.bits <= 16; ++format.bits) {
            if (layout_tag(format) == (tag == "C420" ? "C420jpeg" : tag)) return format;
        }
    }
    throw Error(fmt::format(
        "its frames are {}, and klens reads 4:2:0, 4:2:2, 4:4:4 and gray. Give FFmpeg -pix_fmt yuv422p",
        tag));
}

VideoFormat layout_among(const std::vector<std::string>& tags) {
    const auto tag = std::ranges::find(tags, 'C', [](const std::string& text) { return text[0]; });
    return layout_in(tag == tags.end() ? "C420" : *tag);
}

}  // namespace

ClipInfo parse_y4m_header(std::string_view line) {
    const std::vector<std::string_view> words = words_of(line, " ");
    if (words.empty() || words[0] != y4m_signature) throw Error("it is not Y4M");
    ClipInfo clip;
    std::vector<std::string>& tags = clip.y4m_tags.emplace();
    std::int64_t width = 0;
    std::int64_t height = 0;
    bool is_full = false;
    for (const std::string_view tag : std::span(words).subspan(1)) {
        if (tag[0] == 'W' || tag[0] == 'H') {
            (tag[0] == 'W' ? width : height) = side_in(tag);
        } else if (tag.starts_with(range_tag)) {
            clip.states_range = true;
            is_full = tag.ends_with("FULL");
        } else {
            tags.emplace_back(tag);
        }
        if (tag[0] == 'F') clip.rate = ratio_in(tag).value_or(clip.rate);
        if (tag[0] == 'A') clip.pixel_aspect = ratio_in(tag).value_or(Ratio{});
        if (tag == "It" || tag == "Ib") clip.scan = tag == "It" ? Scan::TopFirst : Scan::BottomFirst;
    }
    if (width == 0 || height == 0) throw Error("its header lacks the width or height");
    clip.size = checked_size(width, height);
    clip.tick = clip.rate.inverse();
    VideoFormat format = layout_among(tags);
    format.matrix = inferred_matrix(clip.size);
    format.range = (clip.states_range ? is_full : format.gray) ? ColourRange::Full : ColourRange::Limited;
    clip.encoding = format;
    return clip;
}

VideoFormat for_y4m(VideoFormat format) {
    format.alpha = format.alpha && format.bits == 8 && !format.half_width;
    format.orientation = 1;
    return format;
}

std::string y4m_header(const ClipInfo& clip, const VideoFormat& format) {
    std::vector<std::string> tags = clip.y4m_tags.value_or(std::vector{
        fmt::format("F{}:{}", clip.rate.top, clip.rate.bottom),
        fmt::format("I{}", "ptb"[static_cast<int>(clip.scan)]),
        clip.pixel_aspect.top == 0 ? "A1:1"
                                   : fmt::format("A{}:{}", clip.pixel_aspect.top, clip.pixel_aspect.bottom)});
    if (!clip.y4m_tags || layout_tag(layout_among(tags)) != layout_tag(format)) {
        std::erase_if(tags,
                      [](const std::string& tag) { return tag[0] == 'C' || tag.starts_with("XYSCSS="); });
        tags.push_back(layout_tag(format));
    }
    tags.push_back(fmt::format("{}{}", range_tag, format.range == ColourRange::Full ? "FULL" : "LIMITED"));
    return fmt::format("{} W{} H{} {}", y4m_signature, clip.size.width, clip.size.height, join(tags, " "));
}

}  // namespace klens
