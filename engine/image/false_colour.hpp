#pragma once

#include <span>

#include "image/pixels.hpp"

// Floats that are no colours: signed values, those beyond 1, and fields of vectors.
namespace klens {

/// Of a picture's finite values.
struct Extremes {
    Rgba most{};
    Rgba least{};
    double chroma = 0;  ///< The furthest that green or blue is from red.
    double length = 0;  ///< The longest vector of red and green.

    bool operator==(const Extremes&) const = default;
};

Extremes extremes_of(const Image& picture);
/// From the rows that kernels/internal/extremes.cl gives.
Extremes extremes_from_rows(std::span<const double> numbers);

/// Whether red, green and blue all lie from black to white.
bool are_colours(const Extremes& values);

/// How values from `low` to `high` are shown. shaders/picture.frag has the same colours.
struct FalseColour {
    enum class Kind : std::uint8_t {
        Stretched,  ///< Each channel goes from black to white.
        Heat,       ///< Of the first channel, as heat_colour().
        Signed,     ///< Of the first channel: blue below zero, white at it, and red above.
        Wheel,      ///< The first two are a vector. Hue is its direction, and white is none.
    };

    Kind kind = Kind::Stretched;
    double low = 0;
    double high = 1;

    /// Whether it shows each value as it is.
    [[nodiscard]] bool is_plain() const { return *this == FalseColour{}; }
    /// For a legend or a message.
    [[nodiscard]] std::string text() const;
    /// It is opaque.
    [[nodiscard]] Rgba operator()(const Rgba& value) const;
    bool operator==(const FalseColour&) const = default;
};

/// What suits such values, or those of one channel alone.
FalseColour false_colour_for(const Extremes& values, std::optional<std::size_t> channel = std::nullopt);

/// At 8 bits, with magenta for NaN and cyan for infinity.
Image in_false_colour(const Image& picture, const FalseColour& colours);

}  // namespace klens
