#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/rect.hpp"

namespace klens {

struct Resolution {
    double x = 0;
    double y = 0;
    bool per_inch = true;  ///< Otherwise only their ratio counts.

    bool operator==(const Resolution&) const = default;
};

/// Where a picture lies on a larger or smaller canvas.
struct Windows {
    Rect data;
    Rect display;

    /// For the same picture after a resize.
    [[nodiscard]] Windows scaled_to(Size size) const;
};

/// Something that only its own format can hold, as the file had it.
struct FormatField {
    enum class Format : std::uint8_t { Png, Jpeg, Exr };

    Format format = Format::Png;
    std::string name;  ///< Of a PNG chunk or an EXR attribute. For JPEG, the marker's byte.
    std::string data;
    bool describes_pixels = false;  ///< Without it they would look different.
    std::string type;               ///< Of an EXR attribute.
};

/// What a file holds besides its pixels and their profile.
struct Metadata {
    bool is_gray = false;      ///< It has one colour channel.
    std::string gray_profile;  ///< The picture's own is the RGB profile with the same curve.
    std::optional<Windows> windows;
    std::optional<Resolution> resolution;
    std::string exif;  ///< From its TIFF header on.
    std::string xmp;
    std::vector<FormatField> fields;
    std::size_t unread_channels = 0;  ///< Such as depth, or further bands.

    /// Only what says how the pixels look, and where they lie.
    [[nodiscard]] Metadata stripped() const;
};

}  // namespace klens
