#include <fmt/format.h>

#include "gui/imgui_compat.hpp"
#include "image/encode.hpp"
#include "model/panes.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

/// True if a file was double-clicked.
bool draw_entries(Ui& ui, FileDialog& dialog) {
    std::optional<std::filesystem::path> folder;
    bool opened = false;
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Left) && !ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left))
        ui.just_entered = false;
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(dialog.entries().size()));
    while (clipper.Step()) {
        for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
            const FolderEntry& entry = dialog.entries()[i];
            const std::string name = entry.path.filename().string();
            const ImGuiSelectableFlags flags =
                imgui::keep_popup_open | (entry.is_folder ? 0 : ImGuiSelectableFlags_AllowDoubleClick);
            if (!list_row(ui, entry.is_folder ? name + "/" : name, name == dialog.name, flags,
                          entry.is_folder ? colour::accent : colour::text) ||
                ui.just_entered)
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
        ui.just_entered = true;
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
    // The box takes the keyboard back after any click, so that typing and Enter always reach it.
    const bool is_idle = !ImGui::IsAnyItemActive() && !ImGui::IsAnyMouseDown() &&
                         !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopupId);
    if (std::exchange(ui.refocus, false) || ImGui::IsWindowAppearing() || is_idle)
        ImGui::SetKeyboardFocusHere();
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

/// The name's extension is what says the format.
void draw_save_choices(Ui& ui, FileDialog& dialog) {
    static constexpr std::array<std::pair<const char*, const char*>, 10> formats{{{".png", "PNG"},
                                                                                  {".jpg", "JPEG"},
                                                                                  {".tif", "TIFF"},
                                                                                  {".webp", "WebP"},
                                                                                  {".exr", "OpenEXR"},
                                                                                  {".bmp", "BMP"},
                                                                                  {".hdr", "Radiance"},
                                                                                  {".ppm", "PPM"},
                                                                                  {".pfm", "PFM"},
                                                                                  {".npy", "NumPy"}}};
    SaveChoice& choice = ui.model.view.saving;
    std::filesystem::path name = dialog.name;
    if (!names_picture_format(name)) name += name.has_filename() ? ".png" : "result.png";
    const std::string extension = lowercase(name.extension().string());
    const auto is_chosen = [&](const auto& format) {
        return extension.starts_with(std::string_view(format.first, 3));
    };
    const auto* chosen = std::ranges::find_if(formats, is_chosen);
    if (begin_dropdown(ui, "format", chosen != formats.end() ? chosen->second : extension, ui.points(104))) {
        for (const auto& format : formats) {
            if (list_row(ui, format.second, is_chosen(format)))
                dialog.name = name.replace_extension(format.first).string();
        }
        ImGui::EndPopup();
    }
    const std::vector<Depth> depths = depths_of_format(name);
    ImGui::SameLine();
    const std::string_view automatic = depths.size() == 1 ? depth_name(depths[0]) : "As the result";
    const bool has_depth = std::ranges::count(depths, choice.depth) != 0;
    if (begin_dropdown(ui, "depth", has_depth ? depth_name(choice.depth.value()) : automatic,
                       ui.points(124))) {
        if (depths.size() > 1 && list_row(ui, automatic, !has_depth)) choice.depth.reset();
        for (const Depth depth : depths) {
            if (list_row(ui, depth_name(depth), choice.depth == depth)) choice.depth = depth;
        }
        ImGui::EndPopup();
    }
    if (!is_chosen(formats[1]) && extension != ".webp") return;
    ImGui::SameLine();
    double position = (choice.options.quality - 1) / 99.0;
    if (slider(ui, "quality", position, ui.points(150), ImGui::GetFrameHeight()))
        choice.options.quality = 1 + static_cast<int>(std::lround(99 * position));
    ImGui::SameLine();
    text(fmt::format("Quality {}", choice.options.quality));
}

DialogResult draw_dialog_body(Ui& ui, FileDialog& dialog) {
    const bool of_result =
        dialog.purpose() == FilePurpose::SavePicture || dialog.purpose() == FilePurpose::ExportClip;
    const bool of_chain = of_result || dialog.purpose() == FilePurpose::SavePreset;
    heading(ui, dialog.title());
    const Side& right = ui.model.view.sides[1];
    if (of_result && saves_right_side(ui.model)) {
        ImGui::SameLine();
        fitted(ui, side_label(ui.model, right), colour::warning);
    } else if (of_chain) {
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
    const bool has_choices = dialog.purpose() == FilePurpose::SavePicture;
    const float error_height =
        dialog.error.empty()
            ? 0
            : ImGui::CalcTextSize(dialog.error.c_str(), nullptr, false, ImGui::GetContentRegionAvail().x).y +
                  ImGui::GetStyle().ItemSpacing.y;
    ImGui::PushStyleColor(ImGuiCol_ChildBg, colour::canvas);
    const bool opened =
        imgui::begin_padded_child(
            "entries",
            {0, (has_choices ? -2.0F : -1.0F) * ImGui::GetFrameHeightWithSpacing() - error_height}) &&
        draw_entries(ui, dialog);
    ImGui::EndChild();
    ImGui::PopStyleColor();
    if (!dialog.error.empty()) wrapped(dialog.error, colour::error);
    if (has_choices) draw_save_choices(ui, dialog);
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
