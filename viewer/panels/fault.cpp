#include "gui/imgui_compat.hpp"
#include "panels/widgets.hpp"

namespace klens {

void draw_fault(Ui& ui, ImVec2 corner, ImVec2 size) {
    const std::string message = ui.model.fault();
    if (message.empty()) return;
    const std::vector<std::string_view> lines = lines_of(message);
    // A line of source and the caret under it must not wrap.
    const auto is_caret = [&](std::size_t i) {
        return i < lines.size() && lines[i].find('^') != std::string_view::npos &&
               lines[i].find_first_not_of(" \t^~|") == std::string_view::npos;
    };
    const auto is_source = [&](std::size_t i) { return is_caret(i) || is_caret(i + 1); };
    const ImGuiStyle& style = ImGui::GetStyle();
    const float width = size.x - 2 * style.WindowPadding.x - style.ScrollbarSize;
    const FontScope font(ui.fonts.code);
    float height = 2 * style.WindowPadding.y + style.ScrollbarSize;
    for (std::size_t i = 0; i < lines.size() && height < size.y; ++i)
        height += ImGui::CalcTextSize((std::string(lines[i]) + ' ').c_str(), nullptr, false,
                                      is_source(i) ? -1 : width)
                      .y +
                  ui.points(2);
    height = std::min(height, std::round(size.y / 2));

    const ImVec2 top{corner.x, corner.y + size.y - height};
    ImGui::GetWindowDrawList()->AddRectFilled({top.x, top.y - ui.points(2)}, {top.x + size.x, top.y},
                                              colour::error);
    ImGui::SetCursorScreenPos(top);
    ImGui::PushStyleColor(ImGuiCol_ChildBg, colour::panel);
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, ui.points(2)});
    if (imgui::begin_padded_child("error", {size.x, height}, ImGuiWindowFlags_HorizontalScrollbar)) {
        for (std::size_t i = 0; i < lines.size(); ++i) {
            ImGui::PushTextWrapPos(is_source(i) ? -1 : style.WindowPadding.x + width);
            text(lines[i], is_caret(i) ? colour::warning : colour::text);
            ImGui::PopTextWrapPos();
        }
        const FontScope regular(ui.fonts.regular);
        if (begin_context_menu(ui, "menu", ImGui::IsWindowHovered())) {
            if (menu_item(ui, "Copy the message"))
                ui.model.view.intents.emplace_back(intent::CopyText{message});
            ImGui::EndPopup();
        }
    }
    ImGui::EndChild();
    ImGui::PopStyleVar();
    ImGui::PopStyleColor();
}

}  // namespace klens
