#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "klens/image.hpp"

namespace klens {

enum class ColourMatrix : std::uint8_t { Bt601, Bt709, Bt2020 };
enum class ColourRange : std::uint8_t { Full, Limited };

/// How a frame of 8-bit samples lies in the caller's memory: top row first, and one plane after another.
struct KLENS_API FrameFormat {
    Size size;
    /// "rgba" or "bgra" with straight alpha, "bgra-premultiplied", "uyvy", "yuyv", "nv12", "i420" or "i422".
    std::string layout = "rgba";
    /// Bytes from one row of the first plane to the next; 0 for no padding. As in Video4Linux, the chroma
    /// planes of "nv12" have the same pitch, and those of "i420" and "i422" half of it.
    std::size_t pitch = 0;
    ColourMatrix matrix = ColourMatrix::Bt601;  ///< This and the range matter to YUV alone.
    ColourRange range = ColourRange::Full;      ///< Most video is Limited.

    /// The room that such a frame takes. Throws UsageError for a wrong size, layout or pitch.
    [[nodiscard]] std::size_t bytes() const;
};

}  // namespace klens
