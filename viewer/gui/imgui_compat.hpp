#pragma once

#include <imgui.h>
#if __has_include(<imgui_impl_opengl3.h>)
#include <imgui_impl_opengl3.h>
#else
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

/// For a new context. The clipboard is reached through these two.
template <const char* (*Paste)(), void (*Copy)(const char*)>
void connect_input() {
#if IMGUI_VERSION_NUM >= 19110
    ImGui::GetPlatformIO().Platform_GetClipboardTextFn = [](ImGuiContext*) { return Paste(); };
    ImGui::GetPlatformIO().Platform_SetClipboardTextFn = [](ImGuiContext*, const char* text) { Copy(text); };
#else
    ImGui::GetIO().GetClipboardTextFn = [](void*) { return Paste(); };
    ImGui::GetIO().SetClipboardTextFn = [](void*, const char* text) { Copy(text); };
#endif
#if IMGUI_VERSION_NUM < 18700
    for (int key = 0; key < ImGuiKey_COUNT; ++key) ImGui::GetIO().KeyMap[key] = key;
#endif
}

inline void set_key(ImGuiKey key, bool down) {
#if IMGUI_VERSION_NUM >= 18700
    ImGui::GetIO().AddKeyEvent(key, down);
#else
    ImGui::GetIO().KeysDown[key] = down;
#endif
}

inline void set_modifiers(bool control, bool shift) {
#if IMGUI_VERSION_NUM >= 18900
    set_key(ImGuiMod_Ctrl, control);
    set_key(ImGuiMod_Shift, shift);
#elif IMGUI_VERSION_NUM >= 18700
    set_key(ImGuiKey_ModCtrl, control);
    set_key(ImGuiKey_ModShift, shift);
#else
    ImGui::GetIO().KeyCtrl = control;
    ImGui::GetIO().KeyShift = shift;
#endif
}

inline void add_scroll(float across, float down) {
#if IMGUI_VERSION_NUM >= 18700
    ImGui::GetIO().AddMouseWheelEvent(across, down);
#else
    ImGui::GetIO().MouseWheelH += across;
    ImGui::GetIO().MouseWheel += down;
#endif
}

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
