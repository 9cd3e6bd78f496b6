#pragma once

#include <imgui.h>
#if __has_include(<imgui_impl_glfw.h>)
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>
#else
#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>
#endif

#include <array>

// The differences between Dear ImGui 1.86 and later versions.
namespace klens::imgui {

#if IMGUI_VERSION_NUM >= 19100
inline constexpr ImGuiSelectableFlags keep_popup_open = ImGuiSelectableFlags_NoAutoClosePopups;
#else
inline constexpr ImGuiSelectableFlags keep_popup_open = ImGuiSelectableFlags_DontClosePopups;
#endif

inline void push_font(ImFont* font) {
#if IMGUI_VERSION_NUM >= 19200
    ImGui::PushFont(font, font->LegacySize);
#else
    ImGui::PushFont(font);
#endif
}

inline void scale_fonts(float factor) {
#if IMGUI_VERSION_NUM >= 19200
    ImGui::GetStyle().FontScaleMain = factor;
#else
    ImGui::GetIO().FontGlobalScale = factor;
#endif
}

/// A child region with the window's padding and no border.
inline bool begin_padded_child(const char* id, ImVec2 size, ImGuiWindowFlags flags = 0) {
#if IMGUI_VERSION_NUM >= 19000
    return ImGui::BeginChild(id, size, ImGuiChildFlags_AlwaysUseWindowPadding, flags);
#else
    return ImGui::BeginChild(id, size, false, flags | ImGuiWindowFlags_AlwaysUseWindowPadding);
#endif
}

/// Call it after the back end's NewFrame, which would otherwise report the mouse as it is now rather than
/// as it was at the event being replayed.
inline void set_mouse(ImVec2 position, const std::array<bool, 3>& buttons) {
    ImGuiIO& io = ImGui::GetIO();
#if IMGUI_VERSION_NUM >= 18700
    io.ConfigInputTrickleEventQueue = false;
    io.AddMousePosEvent(position.x, position.y);
    for (int i = 0; i < 3; ++i) io.AddMouseButtonEvent(i, buttons.at(i));
#else
    io.MousePos = position;
    for (int i = 0; i < 3; ++i) io.MouseDown[i] = buttons.at(i);
#endif
}

}  // namespace klens::imgui
