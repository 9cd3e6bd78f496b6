#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "klens/frame.hpp"

// Frames of 8-bit samples with no header and no padding between rows.
namespace klens {

struct RawLayout {
    std::string_view name;
    /// Each plane's repeating group of 1, 2 or 4 bytes. For a pixel: r, g, b, a. For a pair of pixels:
    /// y and Y, the left and right luma, and their shared u (Cb) and v (Cr).
    std::array<std::string_view, 3> planes;
    int chroma_rows = 1;  ///< The rows that share their chroma: 1 or 2.
    bool premultiplied = false;

    [[nodiscard]] bool is_yuv() const { return planes[0].find('r') == std::string_view::npos; }
    /// Bytes in a row, and rows. An odd size is rounded up wherever chroma is stored.
    [[nodiscard]] Size plane_size(std::size_t plane, Size picture) const;
    [[nodiscard]] std::size_t frame_bytes(Size picture) const;
    [[nodiscard]] bool is_opaque(std::string_view frame) const;
    bool operator==(const RawLayout&) const = default;
};

std::span<const RawLayout> raw_layouts();
/// Throws UsageError, listing the names.
const RawLayout& raw_layout(std::string_view name);

struct RawFormat {
    RawLayout layout;
    ColourMatrix matrix = ColourMatrix::Bt601;  ///< This and the range matter to YUV alone.
    ColourRange range = ColourRange::Full;

    bool operator==(const RawFormat&) const = default;
};

}  // namespace klens
