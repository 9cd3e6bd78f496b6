#include <fmt/format.h>

#include "gui/imgui_compat.hpp"
#include "model/panes.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

/// True if a file was double-clicked.
bool draw_entries(Ui& ui, FileDialog& dialog) {
    std::optional<std::filesystem::path> folder;
    bool opened = false;
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(dialog.entries().size()));
    while (clipper.Step()) {
        for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
            const FolderEntry& entry = dialog.entries()[i];
            const std::string name = entry.path.filename().string();
            const ImGuiSelectableFlags flags =
                imgui::keep_popup_open | (entry.is_folder ? 0 : ImGuiSelectableFlags_AllowDoubleClick);
            if (!list_row(ui, entry.is_folder ? name + "/" : name, name == dialog.name, flags,
                          entry.is_folder ? colour::accent : colour::text))
                continue;
            if (entry.is_folder) {
                folder = entry.path;
            } else {
                opened = name == dialog.name && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
                dialog.name = name;
            }
        }
    }
    if (dialog.entries().empty()) text("Nothing of this kind here", colour::dim);
    if (folder) {
        dialog.enter(*folder);
        ImGui::SetScrollY(0);
    }
    return opened;
}

struct DialogResult {
    bool closed = false;
    std::optional<std::filesystem::path> chosen;
};

DialogResult draw_question(Ui& ui, FileDialog& dialog, const std::filesystem::path& existing) {
    ImGui::AlignTextToFramePadding();
    const float buttons = button_width("Replace") + button_width("Keep it") + ImGui::GetStyle().ItemSpacing.x;
    fitted(ui, fmt::format("Replace {}? (Y or N)", existing.filename().string()), colour::warning,
           ImGui::GetContentRegionAvail().x - buttons - ui.points(8));
    same_line_right(buttons);
    if (button(ui, "Replace") || ui.key == "Y") return {true, existing};
    ImGui::SameLine();
    if (button(ui, "Keep it") || ui.key == "N" || ui.key == "Escape") {
        dialog.to_replace.reset();
        ui.refocus = true;
    }
    return {};
}

DialogResult draw_name_row(Ui& ui, FileDialog& dialog, bool submitted) {
    const char* verb = dialog.saves() ? "Save" : "Open";
    if (std::exchange(ui.refocus, false) || ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
    ImGui::SetNextItemWidth(
        -(button_width(verb) + button_width("Cancel") + 2 * ImGui::GetStyle().ItemSpacing.x));
    submitted = text_box("##name", dialog.name, "A name, or any path",
                         ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll) ||
                submitted;
    mark(ui, "name");
    ImGui::SameLine();
    submitted = button(ui, verb, true) || submitted;
    ImGui::SameLine();
    if (button(ui, "Cancel") || ui.key == "Escape") return {true};
    if (!submitted) return {};
    std::optional<std::filesystem::path> chosen = dialog.submit();
    ui.refocus = !chosen && !dialog.to_replace;
    return {chosen.has_value(), std::move(chosen)};
}

DialogResult draw_dialog_body(Ui& ui, FileDialog& dialog) {
    const bool of_chain =
        dialog.purpose() == FilePurpose::SavePicture || dialog.purpose() == FilePurpose::SavePreset;
    heading(ui, dialog.title());
    if (of_chain) {
        ImGui::SameLine();
        fitted(ui,
               fmt::format("Chain {}: {}", ui.model.view.edited == 0 ? 'A' : 'B',
                           chain_summary(applied_stages(ui.model.chain()))),
               colour::dim);
    }
    if (icon_button(ui, "parent", Icon::Up, "The folder above")) dialog.enter(dialog.folder().parent_path());
    ImGui::SameLine();
    ImGui::AlignTextToFramePadding();
    fitted(ui, dialog.folder().string(), colour::dim);
    const float error_height = dialog.error.empty() ? 0 : ImGui::GetTextLineHeightWithSpacing();
    ImGui::PushStyleColor(ImGuiCol_ChildBg, colour::canvas);
    const bool opened =
        imgui::begin_padded_child("entries", {0, -ImGui::GetFrameHeightWithSpacing() - error_height}) &&
        draw_entries(ui, dialog);
    ImGui::EndChild();
    ImGui::PopStyleColor();
    if (!dialog.error.empty()) fitted(ui, dialog.error, colour::error);
    if (const std::optional<std::filesystem::path> existing = dialog.to_replace)
        return draw_question(ui, dialog, *existing);
    return draw_name_row(ui, dialog, opened);
}

}  // namespace

void draw_file_dialog(Ui& ui) {
    Model& model = ui.model;
    if (!model.view.dialog) return;
    FileDialog& dialog = *model.view.dialog;
    if (!ImGui::IsPopupOpen("file")) ImGui::OpenPopup("file");
    const ImVec2 room = ImGui::GetIO().DisplaySize;
    ImGui::SetNextWindowPos({room.x / 2, room.y / 2}, ImGuiCond_Always, {0.5, 0.5});
    ImGui::SetNextWindowSize(
        {std::min(ui.points(620), room.x * 0.9F), std::min(ui.points(460), room.y * 0.9F)});
    begin_overlay_style(ui);
    const bool open =
        ImGui::BeginPopupModal("file", nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove);
    end_overlay_style();
    if (!open) return;
    const DialogResult outcome = draw_dialog_body(ui, dialog);
    if (outcome.chosen) model.view.intents.emplace_back(intent::UseFile{dialog.purpose(), *outcome.chosen});
    if (outcome.closed) {
        model.view.dialog.reset();
        ImGui::CloseCurrentPopup();
    }
    ImGui::EndPopup();
}

}  // namespace klens
