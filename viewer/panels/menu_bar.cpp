#include <fmt/format.h>

#include "model/commands.hpp"
#include "panels/capture_panels.hpp"

namespace klens {
namespace {

void draw_recent_pictures(Ui& ui) {
    const std::vector<std::filesystem::path>& recent = ui.model.view.recent_pictures;
    if (recent.empty()) return;
    ImGui::Separator();
    text("Recent", colour::dim);
    for (const std::filesystem::path& path : recent) {
        if (list_row(ui, path.filename().string(), false))
            ui.model.view.intents.emplace_back(intent::UseFile{FilePurpose::OpenPicture, path});
        tooltip(ui, path.string());
    }
}

void draw_menu(Ui& ui, std::string_view group) {
    const std::string name(group);
    ImGui::PushStyleColor(ImGuiCol_Button, ImGui::IsPopupOpen(name.c_str()) ? colour::control : 0);
    if (ImGui::Button(name.c_str())) ImGui::OpenPopup(name.c_str());
    ImGui::PopStyleColor();
    mark(ui, "menu:" + name);
    if (!ImGui::IsPopupOpen(name.c_str())) return;
    const ImVec2 below{ImGui::GetItemRectMin().x, ImGui::GetItemRectMax().y};
    ImGui::SetNextWindowPos(below);
    ImGui::SetNextWindowSizeConstraints({0, 0},
                                        {FLT_MAX, ImGui::GetIO().DisplaySize.y - below.y - ui.points(4)});
    if (!ImGui::BeginPopup(name.c_str(), ImGuiWindowFlags_NoMove)) return;
    for (const Command& command : commands(ui.model)) {
        if (command.group == group) command_item(ui, command.key);
    }
    if (group == "File") draw_recent_pictures(ui);
    close_on_escape(ui);
    ImGui::EndPopup();
}

void draw_modes(Ui& ui) {
    static constexpr std::array help{
        "The right side; hold Space for the left (1)", "Drag the line between the two sides (2)",
        "Both sides, zoomed and panned together (3)", "Where the sides differ, amplified (4)",
        "Several filters, or one value swept; click a tile to adopt it (5)"};
    for (std::size_t i = 0; i < mode_names.size(); ++i) {
        if (i != 0) ImGui::SameLine(0, ui.points(2));
        if (button(ui, std::string(mode_names.at(i)), ui.model.view.mode == static_cast<Mode>(i))) {
            ui.model.view.mode = static_cast<Mode>(i);
            ui.model.view.inspector_open = false;
        }
        tooltip(ui, help.at(i));
    }
}

void draw_display_settings(Ui& ui) {
    Display& display = ui.model.view.display;
    text("Channel", colour::dim);
    for (std::size_t i = 0; i < channel_names.size(); ++i) {
        if (i != 0) ImGui::SameLine(0, ui.points(2));
        if (button(ui, std::string(channel_names.at(i)), display.channel == static_cast<Channel>(i)))
            display.channel = static_cast<Channel>(i);
    }
    text(fmt::format("Exposure {:+.1f} stops", display.exposure_stops), colour::dim);
    double position = 0.5 + display.exposure_stops / (2 * most_stops);
    if (slider(ui, "exposure", position, ui.points(200)))
        display.exposure_stops = std::round((position - 0.5) * 4 * most_stops) / 2 + 0.0;
    ImGui::Checkbox("Pixel grid and values when close", &display.pixel_grid);
}

}  // namespace

void draw_menu_bar(Ui& ui) {
    Model& model = ui.model;
    for (const std::string_view group : command_groups) {
        draw_menu(ui, group);
        ImGui::SameLine(0, 0);
    }
    ImGui::SameLine(0, ui.points(12));
    if (model.captured) {
        if (button(ui, "Capture", model.captured->is_shown)) model.captured->is_shown = true;
        ImGui::SameLine(0, ui.points(2));
        if (button(ui, "Filters", !model.captured->is_shown)) model.captured->is_shown = false;
        if (model.captured->is_shown) return draw_replay_controls(ui);
        ImGui::SameLine(0, ui.points(12));
    }
    draw_modes(ui);

    const Display& display = model.view.display;
    std::string shown(channel_names.at(static_cast<std::size_t>(display.channel)));
    if (display.exposure_stops != 0) shown += fmt::format(" {:+.1f}", display.exposure_stops);
    const std::string zoom =
        fmt::format("{:.0f}%", 100 * display.viewport.place(model.shown_size(), display.tile).scale);
    const float dropdown = button_width(shown) + ui.points(18);
    const float gap = ImGui::GetStyle().ItemSpacing.x;
    same_line_right(text_width(zoom) + button_width("Fit") + button_width("1:1") + dropdown + 2 * gap +
                    ui.points(2));
    text(zoom, colour::dim);
    ImGui::SameLine();
    if (button(ui, "Fit", !display.viewport.zoom)) press_key(model, "F");
    tooltip(ui, "Fit the picture to the window (F)");
    ImGui::SameLine(0, ui.points(2));
    if (button(ui, "1:1", display.viewport.zoom == 1.0)) press_key(model, "0");
    tooltip(ui, "One picture pixel to a screen pixel (0)");
    ImGui::SameLine();
    if (begin_dropdown(ui, "display", shown, dropdown)) {
        draw_display_settings(ui);
        ImGui::EndPopup();
    }
}

}  // namespace klens
