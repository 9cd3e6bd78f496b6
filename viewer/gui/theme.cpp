#include "gui/theme.hpp"

#include <fontconfig/fontconfig.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <memory>
#include <string>

#include "gui/imgui_compat.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// The best installed file for a fontconfig pattern, among the formats that ImGui reads. Empty if none.
std::string find_font_file(FcConfig* config, const char* description) {
    const std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)> pattern(
        FcNameParse(reinterpret_cast<const FcChar8*>(description)), FcPatternDestroy);
    FcConfigSubstitute(config, pattern.get(), FcMatchPattern);
    FcDefaultSubstitute(pattern.get());
    FcResult result = FcResultNoMatch;
    const std::unique_ptr<FcFontSet, decltype(&FcFontSetDestroy)> fonts(
        FcFontSort(config, pattern.get(), FcFalse, nullptr, &result), FcFontSetDestroy);
    for (int i = 0; fonts && i < fonts->nfont; ++i) {
        FcChar8* file = nullptr;
        if (FcPatternGetString(fonts->fonts[i], FC_FILE, 0, &file) != FcResultMatch) continue;
        const std::filesystem::path path(reinterpret_cast<const char*>(file));
        const std::string extension = lowercase(path.extension().string());
        std::error_code ignored;
        if ((extension == ".ttf" || extension == ".otf") && std::filesystem::exists(path, ignored))
            return path.string();
    }
    return "";
}

ImFont* add_font(const std::string& file, float pixels) {
    // Latin, Greek, Cyrillic and punctuation.
    static constexpr std::array<ImWchar, 9> ranges{0x20,   0x24F,  0x370,  0x52F, 0x1E00,
                                                   0x1EFF, 0x2010, 0x2027, 0};
    ImFontConfig config;
    config.SizePixels = pixels;
    config.OversampleH = 2;
    ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
    return file.empty() ? atlas.AddFontDefault(&config)
                        : atlas.AddFontFromFileTTF(file.c_str(), pixels, &config, ranges.data());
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

    const float pixels = std::round(16 * scale * pixel_ratio);
    imgui::scale_fonts(1 / pixel_ratio);
    const std::unique_ptr<FcConfig, decltype(&FcConfigDestroy)> config(FcInitLoadConfigAndFonts(),
                                                                       FcConfigDestroy);
    ImFont* regular = add_font(find_font_file(config.get(), "Inter,sans\\-serif:regular"), pixels);
    return {regular, add_font(find_font_file(config.get(), "Inter,sans\\-serif:semibold"), pixels)};
}

}  // namespace klens
