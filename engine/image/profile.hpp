#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "image/colour_tags.hpp"
#include "klens/image.hpp"

// ICC profiles, through Little CMS. One that cannot be read counts as none.
namespace klens {

/// Gives the picture its file's profile. A gray one becomes the RGB profile with the same curve.
void adopt_profile(Image& image, std::string_view icc);

bool is_gray_profile(std::string_view icc);

/// Empty for sRGB. Otherwise it holds the tags too. For PQ and HLG its curves are tone-mapped, so whatever
/// applies it shows the picture properly.
std::string profile_for(const ColourTags& tags);
/// Empty for what is sRGB in all but name, and for nonsense.
std::string profile_for(const Chromaticities& chromaticities, const Transfer& transfer);
/// Unset unless it holds them.
std::optional<ColourTags> tags_in(std::string_view icc);
/// A curve that is neither tagged nor sRGB's is taken as the nearest power.
Transfer transfer_of(std::string_view icc);

/// Turns whole-number C, M, Y and K, where 0 is no ink, into opaque sRGB. Without a profile the inks count as
/// ideal.
void inks_to_srgb(Image& image, std::string_view icc);
/// The same for CIELAB in ICC's encoding. Alpha is kept.
void lab_to_srgb(Image& image);

/// The same colours with no profile, for a format that cannot hold one.
Image without_profile(const Image& image);
/// A PQ or HLG picture as floats in linear sRGB, with its highlights above 1.
Image as_linear_light(const Image& image);

inline constexpr int display_table_side = 52;

/// The sRGB values of a cube of the profile's own, red running fastest. Empty if they are the same anyway.
/// For `floats` the cube's steps follow sRGB's curve, so that linear values get enough of them near black.
std::vector<std::uint16_t> display_table(std::string_view icc, bool floats);

}  // namespace klens
