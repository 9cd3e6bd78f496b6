#include "model/commands.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

/// A heading if `key` is empty.
struct HelpLine {
    std::string_view key;
    std::string_view label;
};

std::vector<HelpLine> help_lines(const Model& model) {
    std::vector<HelpLine> lines;
    for (const std::string_view group : command_groups) {
        lines.push_back({"", group});
        for (const Command& command : commands(model)) {
            if (command.group == group) lines.push_back({command.key, command.label});
        }
        if (model.shows_capture()) continue;
        if (group == "Compare")
            lines.insert(lines.end(),
                         {{flip_key, "Hold for the left side"}, {"Shift+1 to 9", "Adopt a grid tile"}});
        if (group == "View")
            lines.insert(lines.end(), {{"Shift+arrows", "Pan (or drag)"},
                                       {"Wheel", "Zoom at the pointer"},
                                       {"Escape", "Close or go back"}});
    }
    return lines;
}

}  // namespace

void draw_help(Ui& ui) {
    if (!ui.model.view.help_open) return;
    const std::vector<HelpLine> lines = help_lines(ui.model);
    const ImVec2 room = ImGui::GetIO().DisplaySize;
    const float margin = ui.points(14);
    const float column_width = ui.points(245);
    const float line_height = ImGui::GetTextLineHeight() + ui.points(4);
    const auto columns =
        static_cast<std::size_t>(std::clamp((room.x - 2 * margin) / column_width, 1.0F, 4.0F));
    const std::size_t rows = (lines.size() + columns - 1) / columns + 1;
    ImGui::SetNextWindowPos({room.x / 2, room.y / 2}, ImGuiCond_Always, {0.5, 0.5});
    ImGui::SetNextWindowSize(
        {static_cast<float>(columns) * column_width + 2 * margin,
         std::min(static_cast<float>(rows) * line_height + 2 * margin, room.y - margin)});
    begin_overlay_style(ui);
    if (ImGui::Begin("help", nullptr,
                     ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove)) {
        std::size_t slot = 0;
        const auto next_slot = [&] {
            const std::size_t column = slot / rows;
            const float x = margin + static_cast<float>(column) * column_width;
            ImGui::SetCursorPos({x, margin + static_cast<float>(slot++ % rows) * line_height});
            return x;
        };
        std::string_view group;
        for (const HelpLine& line : lines) {
            if (line.key.empty() && slot % rows == rows - 1) ++slot;  // No heading at the foot of a column.
            if (line.key.empty() || slot % rows == 0) {
                next_slot();
                heading(ui, line.key.empty() ? std::string(line.label) : std::string(group) + ", continued");
            }
            if (line.key.empty()) {
                group = line.label;
                continue;
            }
            const float x = next_slot();
            text(line.key, colour::accent);
            ImGui::SameLine(x + ui.points(92));
            fitted(ui, line.label.substr(0, line.label.find("...")), colour::text,
                   column_width - ui.points(94));
        }
        if (ImGui::IsMouseClicked(ImGuiMouseButton_Left) && !ImGui::IsWindowHovered() &&
            !ImGui::IsAnyItemActive())
            ui.model.view.help_open = false;
    }
    ImGui::End();
    end_overlay_style();
}

}  // namespace klens
