#pragma once

#include <array>
#include <string>
#include <string_view>

#include "image/rect.hpp"

namespace klens {

/// R, G, B and A on the 0 to 1 scale.
using Rgba = std::array<double, 4>;

Rgba get_pixel(const Image& image, int x, int y);
/// Integer depths clamp and round to nearest; NaN becomes 0 there.
void set_pixel(Image& image, int x, int y, const Rgba& pixel);

/// The same values at another depth, with no change of encoding.
Image convert_depth(const Image& image, Depth depth);

/// Copies `size` pixels from (left, top) to (x, y). Both pictures must hold them, at one depth.
void copy_part(const Image& from, int left, int top, Image& to, int x, int y, Size size);

/// With the picture's profile. `part` must lie inside it.
Image cropped(const Image& image, const Rect& part);

/// Applies an EXIF orientation. Those outside 1 to 8 change nothing.
Image upright(Image image, int orientation);

/// From premultiplied to straight. A colour with no alpha is light that covers nothing, such as a glow. It
/// stays as it is, and in floats gets an alpha of -0, by which kernels tell it from a hidden colour.
void divide_by_alpha(Image& image);

bool is_opaque(const Image& image);
/// Whether R, G and B are equal in every pixel.
bool is_gray(const Image& image);

/// What holds for all of a picture's pixels, and saves work.
struct Traits {
    bool opaque = false;
    bool gray = false;
};

inline Traits traits_of(const Image& image) {
    return {is_opaque(image), is_gray(image)};
}

/// Whether every alpha is 0.
bool is_invisible(const Image& image);

/// The four channels in the depth's own units, as in "255 128 0 255".
std::string format_pixel(const Rgba& pixel, Depth depth);

constexpr int channel_bits(Depth depth) {
    return 2 * static_cast<int>(pixel_bytes(depth));
}

/// "8-bit", "16-bit" or "float".
std::string_view depth_name(Depth depth);

/// Calls `function` with a zero of the depth's channel type.
template <typename Function>
decltype(auto) with_channel_type(Depth depth, Function&& function) {
    if (depth == Depth::U8) return function(std::uint8_t{});
    if (depth == Depth::U16) return function(std::uint16_t{});
    return function(float{});
}

template <typename T>
std::span<T> channels(Image& image) {
    return {reinterpret_cast<T*>(image.bytes().data()), image.size().area() * 4};
}

template <typename T>
std::span<const T> channels(const Image& image) {
    return {reinterpret_cast<const T*>(image.bytes().data()), image.size().area() * 4};
}

}  // namespace klens
