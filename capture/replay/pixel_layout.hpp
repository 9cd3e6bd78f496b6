#pragma once

#include "format/records.hpp"
#include "image/false_colour.hpp"
#include "syntax/record.hpp"

// Recorded memory, seen as a picture.
namespace klens::capture {

struct PixelLayout {
    NumberType element;       ///< Of one channel.
    std::string order = "l";  ///< A letter for each channel; `l` is gray, and `x` unused.
    Size size;
    std::uint64_t pitch = 0;  ///< In bytes.
    std::uint64_t offset = 0;

    [[nodiscard]] std::size_t pixel_bytes() const { return element.bytes * order.size(); }
    /// Whether it is sound, and lies within that many bytes.
    [[nodiscard]] bool fits(std::uint64_t bytes) const;
    /// For example "640x360 rgba uchar".
    [[nodiscard]] std::string text() const;
    /// The channels of one pixel, as they are stored.
    [[nodiscard]] std::vector<double> pixel(std::string_view bytes, int x, int y) const;
    bool operator==(const PixelLayout&) const = default;
};

/// Its layers lie one below the other. Unset for a format that has no plain channels.
std::optional<PixelLayout> image_layout(const argument::Memory& memory);

/// As a kernel reads it, but with gray in all three colours. Numbers other than unsigned ones of 8 and 16
/// bits become floats as they are. Only every `step`th pixel is taken.
Image picture_of(std::string_view bytes, const PixelLayout& layout, int step = 1);

/// At 8 bits and opaque, for the screen.
struct ShownPicture {
    Image image;
    std::string legend;  ///< If it is in false colour.
};

ShownPicture shown_picture(std::string_view bytes, const PixelLayout& layout, int step = 1);
/// The largest difference of any channel, as heat.
ShownPicture shown_difference(std::string_view a, std::string_view b, const PixelLayout& layout,
                              int step = 1);

}  // namespace klens::capture
