#include "plan/device_description.hpp"

#include <fmt/format.h>

namespace klens {

Channels DeviceDescription::channels_for(Traits picture) const {
    if (!picture.gray) return Channels::Colour;
    if (picture.opaque && (form != Form::Gpu || has_gray_images)) return Channels::Gray;
    return form != Form::Gpu || has_gray_alpha_images ? Channels::GrayAlpha : Channels::Colour;
}

void check_fits(const DeviceDescription& device, const Layout& layout) {
    const auto refusal = [&](const std::string& why) {
        return TooLarge(fmt::format("a {}x{} picture does not fit {}: {}", layout.size.width,
                                    layout.size.height, device.name, why));
    };
    if (layout.form == Form::Gpu) {
        if (!device.largest_image)
            throw Error(fmt::format(
                "{} does not support image2d_t; kernels there take arrays, or klens.h's Input and Output",
                device.name));
        const auto [width, height] = *device.largest_image;
        if (layout.size.width > width || layout.size.height > height)
            throw refusal(fmt::format("its images end at {}x{}", width, height));
    }
    if (layout.bytes() > device.largest_buffer_bytes) {
        throw refusal(fmt::format("it takes {} MiB, and the limit is {} MiB", layout.bytes() >> 20U,
                                  device.largest_buffer_bytes >> 20U));
    }
}

void check_fits(const DeviceDescription& device, std::size_t buffer_bytes) {
    if (buffer_bytes <= device.largest_buffer_bytes) return;
    throw TooLarge(fmt::format("this needs a buffer of {} MiB, and those of {} end at {} MiB",
                               buffer_bytes >> 20U, device.name, device.largest_buffer_bytes >> 20U));
}

Size shrink_group(Size group, std::size_t most_items, Size largest) {
    const auto shrink = [](int& side) {
        int factor = 2;
        while (side % factor != 0) ++factor;
        side /= factor;
    };
    while (group.width > std::max(largest.width, 1)) shrink(group.width);
    while (group.height > std::max(largest.height, 1)) shrink(group.height);
    while (group.area() > std::max<std::size_t>(most_items, 1))
        shrink(group.height > 1 ? group.height : group.width);
    return group;
}

}  // namespace klens
