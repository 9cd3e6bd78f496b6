#pragma once

#include <filesystem>
#include <string_view>

#include "klens/image.hpp"

namespace klens {

/// Names that stand for the samples wherever a picture's path is expected.
inline constexpr std::string_view portrait_sample = "sample:portrait";
inline constexpr std::string_view chart_sample = "sample:chart";

inline bool is_sample(const std::filesystem::path& path) {
    return path == portrait_sample || path == chart_sample;
}

/// The photograph credited in assets/README.md.
Image portrait();

/// An opaque 8-bit chart: colour bars, ramps, a zone plate, a star, fine lines and noisy steps.
Image test_chart(Size size);

}  // namespace klens
