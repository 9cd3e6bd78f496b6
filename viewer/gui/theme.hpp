#pragma once

#include <imgui.h>

namespace klens {

/// Neutral greys, so that nothing tints the picture, and one accent.
namespace colour {
inline constexpr ImU32 canvas = IM_COL32(20, 20, 20, 255);
inline constexpr ImU32 panel = IM_COL32(33, 34, 36, 255);
inline constexpr ImU32 card = IM_COL32(43, 44, 47, 255);
inline constexpr ImU32 control = IM_COL32(58, 60, 64, 255);
inline constexpr ImU32 hovered = IM_COL32(74, 77, 83, 255);
inline constexpr ImU32 text = IM_COL32(232, 233, 235, 255);
inline constexpr ImU32 dim = IM_COL32(158, 161, 168, 255);
inline constexpr ImU32 accent = IM_COL32(96, 168, 255, 255);
inline constexpr ImU32 selected = IM_COL32(46, 96, 160, 255);
inline constexpr ImU32 good = IM_COL32(110, 208, 140, 255);
inline constexpr ImU32 warning = IM_COL32(240, 190, 90, 255);
inline constexpr ImU32 error = IM_COL32(255, 138, 128, 255);
inline constexpr ImU32 shade = IM_COL32(0, 0, 0, 185);
}  // namespace colour

struct Fonts {
    ImFont* regular = nullptr;
    ImFont* bold = nullptr;
    ImFont* small = nullptr;  ///< For numbers and our own words: it has only Latin-1.
    ImFont* code = nullptr;
};

/// Sets up the current ImGui context. `scale` is window units to a point, and `pixel_ratio` framebuffer
/// pixels to a window unit.
Fonts apply_theme(float scale, float pixel_ratio);

}  // namespace klens
