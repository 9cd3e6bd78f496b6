#include "image/pixels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace klens {
namespace {

template <typename T>
constexpr T full_scale = std::is_integral_v<T> ? std::numeric_limits<T>::max() : T{1};

template <typename T>
double to_unit(T channel) {
    return static_cast<double>(channel) / full_scale<T>;
}

template <typename T>
T from_unit(double value) {
    if constexpr (std::is_integral_v<T>) {
        return value > 0 ? static_cast<T>(std::lround(std::min(value, 1.0) * full_scale<T>)) : T{0};
    } else {
        return static_cast<T>(value);
    }
}

std::size_t first_channel(const Image& image, int x, int y) {
    return (static_cast<std::size_t>(y) * image.size().width + x) * 4;
}

/// `holds` gets a pointer to a pixel's channels.
template <typename T, typename Holds>
bool holds_for_all(const Image& image, const Holds& holds) {
    const std::span<const T> all = channels<T>(image);
    constexpr std::size_t block = 4096;  // Without a branch inside, it vectorises.
    for (std::size_t start = 0; start < all.size(); start += block) {
        unsigned others = 0;
        for (std::size_t i = start, end = std::min(start + block, all.size()); i < end; i += 4)
            others |= holds(&all[i]) ? 0U : 1U;
        if (others != 0) return false;
    }
    return true;
}

bool has_only_alpha(const Image& image, double alpha) {
    return with_channel_type(image.depth(), [&]<typename T>(T) {
        return holds_for_all<T>(image, [wanted = from_unit<T>(alpha)](const T* p) { return p[3] == wanted; });
    });
}

}  // namespace

Rgba get_pixel(const Image& image, int x, int y) {
    return with_channel_type(image.depth(), [&]<typename T>(T) {
        const T* p = &channels<T>(image)[first_channel(image, x, y)];
        return Rgba{to_unit(p[0]), to_unit(p[1]), to_unit(p[2]), to_unit(p[3])};
    });
}

void set_pixel(Image& image, int x, int y, const Rgba& pixel) {
    with_channel_type(image.depth(), [&]<typename T>(T) {
        std::ranges::transform(pixel, &channels<T>(image)[first_channel(image, x, y)], from_unit<T>);
    });
}

Image convert_depth(const Image& image, Depth depth) {
    if (image.depth() == depth) return image;
    Image result(image.size(), depth);
    result.set_profile(image.profile());
    with_channel_type(image.depth(), [&]<typename From>(From) {
        with_channel_type(depth, [&]<typename To>(To) {
            std::ranges::transform(channels<From>(image), channels<To>(result).begin(),
                                   [](From channel) { return from_unit<To>(to_unit(channel)); });
        });
    });
    return result;
}

void copy_part(const Image& from, int left, int top, Image& to, int x, int y, Size size) {
    const std::size_t channel = pixel_bytes(from.depth()) / 4;
    for (int row = 0; row < size.height; ++row) {
        std::copy_n(&from.bytes()[first_channel(from, left, top + row) * channel], 4 * channel * size.width,
                    &to.bytes()[first_channel(to, x, y + row) * channel]);
    }
}

Image upright(Image image, int orientation) {
    if (orientation < 2 || orientation > 8) return image;
    const Size stored = image.size();
    const bool turned = orientation >= 5;
    const bool mirror_x = orientation == 2 || orientation == 3 || orientation >= 7;
    const bool mirror_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    Image result(turned ? Size{stored.height, stored.width} : stored, image.depth());
    result.set_profile(image.profile());
    const auto place_of = [&](int x, int y) {
        const int u = mirror_x ? stored.width - 1 - x : x;
        const int v = mirror_y ? stored.height - 1 - y : y;
        return turned ? first_channel(result, v, u) : first_channel(result, u, v);
    };
    with_channel_type(image.depth(), [&]<typename T>(T) {
        const int band =
            turned ? 16 : stored.width;  // Columns at a time, so that a turn fills whole cache lines.
        const T* in = channels<T>(image).data();
        T* out = channels<T>(result).data();
        for (int left = 0; left < stored.width; left += band) {
            for (int y = 0; y < stored.height; ++y) {
                for (int x = left; x < std::min(left + band, stored.width); ++x)
                    std::memcpy(out + place_of(x, y), in + first_channel(image, x, y), 4 * sizeof(T));
            }
        }
    });
    return result;
}

void divide_by_alpha(Image& image) {
    with_channel_type(image.depth(), [&]<typename T>(T) {
        const std::span<T> all = channels<T>(image);
        for (std::size_t i = 0; i < all.size(); i += 4) {
            const double alpha = to_unit(all[i + 3]);
            for (std::size_t c = 0; alpha > 0 && alpha != 1 && c < 3; ++c)
                all[i + c] = from_unit<T>(to_unit(all[i + c]) / alpha);
            if (alpha == 0 && (all[i] != 0 || all[i + 1] != 0 || all[i + 2] != 0))
                all[i + 3] = from_unit<T>(-0.0);
        }
    });
}

bool is_opaque(const Image& image) {
    return has_only_alpha(image, 1);
}

bool is_gray(const Image& image) {
    return with_channel_type(image.depth(), [&]<typename T>(T) {
        return holds_for_all<T>(image, [](const T* p) { return (p[0] == p[1] ? p[2] : p[1]) == p[0]; });
    });
}

bool is_invisible(const Image& image) {
    return has_only_alpha(image, 0);
}

std::string format_pixel(const Rgba& pixel, Depth depth) {
    if (depth == Depth::F32)
        return fmt::format("{:.4g} {:.4g} {:.4g} {:.4g}", pixel[0], pixel[1], pixel[2], pixel[3]);
    const double full = depth == Depth::U8 ? full_scale<std::uint8_t> : full_scale<std::uint16_t>;
    return fmt::format("{:.0f} {:.0f} {:.0f} {:.0f}", pixel[0] * full, pixel[1] * full, pixel[2] * full,
                       pixel[3] * full);
}

std::string_view depth_name(Depth depth) {
    if (depth == Depth::U8) return "8-bit";
    return depth == Depth::U16 ? "16-bit" : "float";
}

Image cropped(const Image& image, const Rect& part) {
    Image result(part.size(), image.depth());
    result.set_profile(image.profile());
    copy_part(image, part.x, part.y, result, 0, 0, part.size());
    return result;
}

}  // namespace klens
