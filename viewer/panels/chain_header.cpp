#include "model/edits.hpp"
#include "model/filter_search.hpp"
#include "model/opening.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

void draw_filter_list(Ui& ui, float width) {
    if (ImGui::IsWindowAppearing()) {
        ui.filter_search.clear();
        ImGui::SetKeyboardFocusHere();
    }
    ImGui::SetNextItemWidth(width);
    const bool entered = text_box("##search", ui.filter_search, "Search; Enter adds the first",
                                  ImGuiInputTextFlags_EnterReturnsTrue);
    const auto matches = search_filters(ui.model.document.library, ui.filter_search);
    std::optional<std::string> category;
    for (const auto& filter : matches) {
        const std::string group = filter->is_built_in() ? filter->category : "Your files";
        if (ui.filter_search.empty() && std::exchange(category, group) != group) heading(ui, group);
        const bool first = filter == matches.front();
        const float left = ImGui::GetCursorPosX();
        const float name_width = ui.points(110);
        if (list_row(ui, elided(filter->name, name_width), first && !ui.filter_search.empty()) ||
            (entered && first)) {
            add_stage(ui.model, filter);
            ImGui::CloseCurrentPopup();
        }
        tooltip(ui, filter_help(*filter));
        ImGui::SameLine(left + name_width);
        text(elided(filter->description.empty() ? filter->spec_name() : filter->description,
                    width - name_width),
             colour::dim);
    }
    if (matches.empty()) text("No filter matches", colour::dim);
    ImGui::Separator();
    if (list_row(ui, "A .cl file...", false)) open_dialog(ui.model, FilePurpose::AddFilter);
    if (list_row(ui, "New filter...", false)) open_dialog(ui.model, FilePurpose::NewFilter);
    close_on_escape(ui);
}

void draw_preset_list(Ui& ui) {
    if (ImGui::IsWindowAppearing()) ui.presets = known_presets(ui.model);
    for (const std::filesystem::path& preset : ui.presets) {
        if (list_row(ui, preset.stem().string(), false))
            ui.model.view.intents.emplace_back(intent::UseFile{
                ImGui::GetIO().KeyShift ? FilePurpose::AddPreset : FilePurpose::LoadPreset, preset});
        tooltip(ui, (preset.has_extension() ? preset.string() : "Built in") +
                        "\nWith Shift, it is added to the chain");
    }
    ImGui::Separator();
    command_item(ui, "Ctrl+L");
    command_item(ui, "Ctrl+Shift+L");
    command_item(ui, "Ctrl+P");
    close_on_escape(ui);
}

/// Under the last widget, and flush with its right edge.
bool begin_list(const Ui& ui, const char* id) {
    if (!ImGui::IsPopupOpen(id)) return false;
    const ImVec2 below = ImGui::GetItemRectMax();
    ImGui::SetNextWindowPos(below, ImGuiCond_Always, {1, 0});
    ImGui::SetNextWindowSizeConstraints({0, 0},
                                        {FLT_MAX, ImGui::GetIO().DisplaySize.y - below.y - ui.points(8)});
    return ImGui::BeginPopup(id, ImGuiWindowFlags_NoMove);
}

}  // namespace

std::string filter_help(const Filter& filter) {
    std::vector parts{filter.description, filter.details, filter.file.value_or("").string()};
    std::erase(parts, "");
    return join(parts, "\n\n");
}

void draw_chain_header(Ui& ui) {
    Model& model = ui.model;
    ImGui::AlignTextToFramePadding();
    heading(ui, "Chain");
    for (const std::size_t index : {0, 1}) {
        ImGui::SameLine(0, ui.points(index == 0 ? 6 : 2));
        if (button(ui, index == 0 ? "A" : "B", model.view.edited == index)) edit_chain(model, index);
        tooltip(ui, "Two chains to compare; B starts as a copy of A (Tab)");
    }
    same_line_right(button_width("Presets") + button_width("Add filter") + ui.points(2));
    if (button(ui, "Presets")) ImGui::OpenPopup("presets");
    if (begin_list(ui, "presets")) {
        draw_preset_list(ui);
        ImGui::EndPopup();
    }
    ImGui::SameLine(0, ui.points(2));
    if (button(ui, "Add filter") || std::exchange(model.view.wants_filter_list, false))
        ImGui::OpenPopup("filters");
    tooltip(ui, "Append a filter to the chain (A)");
    const float width = std::min(ui.points(620), ImGui::GetItemRectMax().x - ui.points(40));
    if (begin_list(ui, "filters")) {
        draw_filter_list(ui, width);
        ImGui::EndPopup();
    }
}

}  // namespace klens
