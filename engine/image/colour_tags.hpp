#pragma once

#include <array>
#include <cstdint>

namespace klens {

/// What values mean, in the code points of ITU-T H.273, which video, PNG's cICP, AVIF and ICC all use.
struct ColourTags {
    static constexpr int unspecified = 2;

    int primaries = unspecified;
    int transfer = unspecified;

    bool operator==(const ColourTags&) const = default;
};

/// CIE x and y of white, red, green and blue.
using Chromaticities = std::array<double, 8>;

inline constexpr Chromaticities srgb_chromaticities{0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06};

/// Unknown ones count as sRGB's.
Chromaticities chromaticities_of(const ColourTags& tags);

/// From a picture's values to linear light, in which 1 is diffuse white: for PQ and HLG, BT.2408's 203 cd/m2.
/// kernels/internal/light.cl has the same curves.
struct Transfer {
    enum class Curve : std::uint8_t { Srgb, Power, Pq, Hlg };

    Curve curve = Curve::Srgb;
    double gamma = 1;  ///< Of Power.

    [[nodiscard]] bool is_hdr() const { return curve == Curve::Pq || curve == Curve::Hlg; }
    [[nodiscard]] double to_light(double value) const;
    bool operator==(const Transfer&) const = default;
};

/// Ordinary video counts as sRGB, since that is how a computer's screen shows it.
Transfer transfer_of(const ColourTags& tags);

/// Fits HDR light into 0 to 1, by BT.2390's curve from a peak of 1000 cd/m2.
double tone_mapped(double light);

}  // namespace klens
