#include "gui/theme.hpp"

#include <array>
#include <cmath>

#include "gui/imgui_compat.hpp"
#include "support/embedded.hpp"

namespace klens {
namespace {

ImFont* add_font(std::string_view role, float pixels, bool latin_only = false) {
    // Latin, Greek, Cyrillic and punctuation.
    static constexpr std::array<ImWchar, 9> ranges{0x20,   0x24F,  0x370,  0x52F, 0x1E00,
                                                   0x1EFF, 0x2010, 0x2027, 0};
    const std::string_view file = find_embedded(embedded_fonts(), role).value();
    ImFontConfig config;
    config.OversampleH = role == "code" ? 1 : 2;
    config.PixelSnapH = role == "code";
    config.FontDataOwnedByAtlas = false;
    return ImGui::GetIO().Fonts->AddFontFromMemoryTTF(const_cast<char*>(file.data()),
                                                      static_cast<int>(file.size()), std::round(pixels),
                                                      &config, latin_only ? nullptr : ranges.data());
}

void set_colours(ImGuiStyle& style) {
    const auto set = [&](ImU32 value, std::initializer_list<ImGuiCol> slots) {
        for (const ImGuiCol slot : slots) style.Colors[slot] = ImGui::ColorConvertU32ToFloat4(value);
    };
    set(colour::text, {ImGuiCol_Text});
    set(colour::dim, {ImGuiCol_TextDisabled});
    set(colour::panel, {ImGuiCol_WindowBg, ImGuiCol_MenuBarBg});
    set(colour::card, {ImGuiCol_PopupBg, ImGuiCol_TableHeaderBg});
    set(colour::control, {ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_Border, ImGuiCol_Separator,
                          ImGuiCol_TableBorderLight, ImGuiCol_TableBorderStrong});
    set(colour::hovered, {ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_ButtonHovered,
                          ImGuiCol_HeaderHovered, ImGuiCol_ScrollbarGrab});
    set(colour::selected,
        {ImGuiCol_ButtonActive, ImGuiCol_Header, ImGuiCol_HeaderActive, ImGuiCol_TextSelectedBg});
    set(colour::accent,
        {ImGuiCol_CheckMark, ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive, ImGuiCol_DragDropTarget});
    set(IM_COL32(255, 255, 255, 8), {ImGuiCol_TableRowBgAlt});
    // A dimmed backdrop fades in over many frames, which a viewer that sleeps does not draw.
    set(0, {ImGuiCol_ScrollbarBg, ImGuiCol_ModalWindowDimBg});
}

}  // namespace

Fonts apply_theme(float scale, float pixel_ratio) {
    ImGuiStyle& style = ImGui::GetStyle();
    set_colours(style);
    style.WindowPadding = {10, 8};
    style.FramePadding = {8, 4};
    style.ItemSpacing = {6, 5};
    style.CellPadding = {6, 2};
    style.FrameRounding = style.PopupRounding = style.ScrollbarRounding = 4;
    style.ScrollbarSize = 10;
    style.WindowBorderSize = 0;
    style.ScaleAllSizes(scale);

    const float point = scale * pixel_ratio;
    imgui::scale_fonts(1 / pixel_ratio);
    return {add_font("regular", 16 * point), add_font("bold", 16 * point),
            add_font("regular", 13 * point, true), add_font("code", 14 * point)};
}

}  // namespace klens
