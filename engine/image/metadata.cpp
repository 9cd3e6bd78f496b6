#include "image/metadata.hpp"

#include <cmath>

namespace klens {

Windows Windows::scaled_to(Size size) const {
    const auto scaled = [](int length, int to, int from) {
        return static_cast<int>(std::clamp(std::round(static_cast<double>(length) * to / from), -1e9, 1e9));
    };
    const auto across = [&](int length) { return scaled(length, size.width, data.width); };
    const auto down = [&](int length) { return scaled(length, size.height, data.height); };
    return {{across(data.x), down(data.y), size.width, size.height},
            {across(display.x), down(display.y), std::max(across(display.width), 1),
             std::max(down(display.height), 1)}};
}

Metadata Metadata::stripped() const {
    Metadata rest{is_gray, gray_profile, windows};
    rest.unread_channels = unread_channels;
    std::ranges::copy_if(fields, std::back_inserter(rest.fields), &FormatField::describes_pixels);
    return rest;
}

}  // namespace klens
