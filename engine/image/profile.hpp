#pragma once

#include <string_view>
#include <vector>

#include "klens/image.hpp"

// ICC profiles, through Little CMS. One that cannot be read counts as none.
namespace klens {

/// Gives the picture its file's profile. A gray one becomes the RGB profile with the same curve.
void adopt_profile(Image& image, std::string_view icc);

/// Turns 8-bit C, M, Y and K, where 0 is no ink, into opaque sRGB. Without a profile the inks count as ideal.
void inks_to_srgb(Image& image, std::string_view icc);

/// The same colours with no profile, for a format that cannot hold one.
Image without_profile(const Image& image);

inline constexpr int display_table_side = 52;

/// The sRGB values of a cube of the profile's own, red running fastest. Empty if they are the same anyway.
/// For `floats` the cube's steps follow sRGB's curve, so that linear values get enough of them near black.
std::vector<std::uint16_t> display_table(std::string_view icc, bool floats);

}  // namespace klens
