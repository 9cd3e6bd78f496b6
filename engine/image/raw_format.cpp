#include "image/raw_format.hpp"

#include <fmt/format.h>

#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {

// A new layout needs a row here and nothing else.
std::span<const RawLayout> raw_layouts() {
    static constexpr std::array layouts{
        RawLayout{.name = "uyvy", .planes = {"uyvY"}},
        RawLayout{.name = "yuyv", .planes = {"yuYv"}},
        RawLayout{.name = "nv12", .planes = {"yY", "uv"}, .chroma_rows = 2},
        RawLayout{.name = "i420", .planes = {"yY", "u", "v"}, .chroma_rows = 2},
        RawLayout{.name = "i422", .planes = {"yY", "u", "v"}},
        RawLayout{.name = "rgba", .planes = {"rgba"}},
        RawLayout{.name = "bgra", .planes = {"bgra"}},
        RawLayout{.name = "bgra-premultiplied", .planes = {"bgra"}, .premultiplied = true},
    };
    return layouts;
}

const RawLayout& raw_layout(std::string_view name) {
    std::vector<std::string> names;
    for (const RawLayout& layout : raw_layouts()) {
        if (layout.name == lowercase(name)) return layout;
        names.emplace_back(layout.name);
    }
    throw UsageError(fmt::format("no raw layout is called '{}'; there are {}", name, join(names)));
}

Size RawLayout::plane_size(std::size_t plane, Size picture) const {
    const std::string_view samples = planes.at(plane);
    const int group = static_cast<int>(samples.size());
    if (!is_yuv()) return {picture.width * group, picture.height};
    if (samples == "yY") return picture;
    return {(picture.width + 1) / 2 * group, (picture.height + chroma_rows - 1) / chroma_rows};
}

std::size_t RawLayout::frame_bytes(Size picture) const {
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < planes.size(); ++i) bytes += plane_size(i, picture).area();
    return bytes;
}

bool RawLayout::is_opaque(std::string_view frame) const {
    for (std::size_t i = planes[0].find('a'); i < frame.size(); i += planes[0].size()) {
        if (frame[i] != '\xff') return false;
    }
    return true;
}

}  // namespace klens
