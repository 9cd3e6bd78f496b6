#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/raw_format.hpp"

namespace klens {

inline constexpr std::string_view y4m_signature = "YUV4MPEG2";

/// The first line of a YUV4MPEG2 stream.
struct Y4mHeader {
    Size size;
    RawLayout layout = raw_layout("i420");
    ColourRange range = ColourRange::Limited;
    double rate = 25;  ///< Frames a second.
    std::vector<std::string> tags{"F25:1", "Ip", "A1:1",
                                  "C420jpeg"};  ///< Those that are passed on: all but the size and range.

    /// Without its newline.
    [[nodiscard]] std::string line() const;
};

/// Throws Error with a bare cause.
Y4mHeader parse_y4m_header(std::string_view line);

}  // namespace klens
