#include <fmt/format.h>

#include "panels/widgets.hpp"

namespace klens {
namespace {

ImU32 tint_of_line(std::string_view line, bool of_changes) {
    if (line.starts_with("// Kernel ") || (of_changes && line.starts_with('@'))) return colour::accent;
    if (!of_changes) return colour::text;
    if (line.starts_with('+')) return colour::good;
    return line.starts_with('-') ? colour::error : colour::dim;
}

}  // namespace

void draw_code(Ui& ui) {
    Model& model = ui.model;
    const std::optional<CodeSubject> subject = code_subject(model);
    const std::optional<CodeListing>& code = model.results.code;
    if (!subject || !code || (code->subject != subject && code->subject.stage.id != subject->stage.id) ||
        !code->error.empty()) {
        const std::string waiting = code && code->subject == subject ? code->error : "Asking the driver...";
        wrapped(subject ? waiting : "Select a stage that runs, to see its compiled code.", colour::dim);
        return;
    }
    const bool of_changes = model.view.shows_code_changes && code->changes;
    const std::vector<std::string>& lines = of_changes ? *code->changes : code->lines;
    if (button(ui, "Listing", !of_changes)) model.view.shows_code_changes = false;
    ImGui::SameLine(0, ui.points(2));
    ImGui::BeginDisabled(!code->changes);
    if (button(ui, "Changes", of_changes)) model.view.shows_code_changes = true;
    ImGui::EndDisabled();
    tooltip(ui, "From the build before, or the pinned one");
    ImGui::SameLine();
    fitted(ui, fmt::format("{}, {} lines", code->subject.stage.filter->name, code->lines.size()), colour::dim,
           ImGui::GetContentRegionAvail().x - button_width("Copy code") - ui.points(8));
    same_line_right(button_width("Copy code"));
    if (button(ui, "Copy code")) model.view.intents.emplace_back(intent::CopyText{join(lines, "\n")});
    if (lines.empty()) wrapped("The compiled code is the same.", colour::good);

    const FontScope font(ui.fonts.code);
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, ui.points(1)});
    if (ImGui::BeginChild("lines", {0, 0}, {}, ImGuiWindowFlags_HorizontalScrollbar)) {
        ImGuiListClipper clipper;
        clipper.Begin(static_cast<int>(lines.size()));
        while (clipper.Step()) {
            for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i)
                text(lines[i], tint_of_line(lines[i], of_changes));
        }
    }
    ImGui::EndChild();
    ImGui::PopStyleVar();
}

}  // namespace klens
