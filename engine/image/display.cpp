#include "image/display.hpp"

#include <cmath>

#include "image/profile.hpp"

namespace klens {
namespace {

template <typename T>
void average_fours(const Image& from, Image& to) {
    const auto [width, height] = from.size();
    const T* source = channels<T>(from).data();
    T* out = channels<T>(to).data();
    constexpr float rounding = std::is_integral_v<T> ? 0.5F : 0;
    for (int y = 0; y < height; y += 2) {
        const T* top = source + std::size_t{4} * y * width;
        const T* bottom = y + 1 < height ? top + std::size_t{4} * width : top;
        for (int x = 0; x < width; x += 2, out += 4) {
            const std::size_t left = std::size_t{4} * x;
            const std::size_t right = x + 1 < width ? left + 4 : left;
            std::array<float, 4> sum{};
            for (const T* pixel : {top + left, top + right, bottom + left, bottom + right}) {
                const auto alpha = static_cast<float>(pixel[3]);
                for (int c = 0; c < 3; ++c) sum[c] += alpha * static_cast<float>(pixel[c]);
                sum[3] += alpha;
            }
            for (int c = 0; c < 3; ++c) out[c] = static_cast<T>(sum[3] > 0 ? sum[c] / sum[3] + rounding : 0);
            out[3] = static_cast<T>(sum[3] / 4 + rounding);
        }
    }
}

}  // namespace

Rgba heat_colour(double amount) {
    if (amount <= 0) return {0, 0, 0, 1};
    const auto unit = [](double value) { return std::clamp(value, 0.0, 1.0); };
    return {unit(0.1 + 2 * amount), unit(2 * amount - 0.6),
            unit(std::max(0.35 - 0.5 * amount, 4 * amount - 3)), 1};
}

Image in_heat_colours(const Image& map) {
    Image result(map.size(), Depth::U8);
    for (int y = 0; y < map.size().height; ++y) {
        for (int x = 0; x < map.size().width; ++x)
            set_pixel(result, x, y, heat_colour(get_pixel(map, x, y)[0]));
    }
    return result;
}

Image encoded_for_display(const Image& image, Depth depth) {
    if (image.depth() != Depth::F32) return convert_depth(image, depth);
    Image curved = image.profile().empty() ? image : without_profile(image);
    const std::span<float> values = channels<float>(curved);
    for (std::size_t i = 0; i < values.size(); ++i) {
        float& value = values[i];
        if (i % 4 != 3)
            value = value > 0.0031308F ? 1.055F * std::pow(value, 1 / 2.4F) - 0.055F : 12.92F * value;
    }
    return convert_depth(curved, depth);
}

Image halved(const Image& image) {
    Image result({(image.size().width + 1) / 2, (image.size().height + 1) / 2}, image.depth());
    result.set_profile(image.profile());
    with_channel_type(image.depth(), [&]<typename T>(T) { average_fours<T>(image, result); });
    return result;
}

}  // namespace klens
