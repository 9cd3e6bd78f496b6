#include <fmt/format.h>

#include "analysis/plot_axis.hpp"
#include "model/opening.hpp"
#include "model/panes.hpp"
#include "panels/widgets.hpp"

namespace klens {

void draw_reference_choice(Ui& ui, float width, const std::string& id) {
    Model& model = ui.model;
    const std::optional<Side> reference = model.view.scoring.reference;
    if (!begin_dropdown(ui, id, reference ? "Against " + side_label(model, *reference) : "Score against...",
                        width))
        return;
    if (list_row(ui, "A file...", false)) open_dialog(model, FilePurpose::SetReference);
    for (const Side& choice : side_choices(model)) {
        if (choice.kind != Side::Kind::OtherDevice &&
            list_row(ui, side_label(model, choice), choice == reference))
            set_reference(model, choice);
    }
    if (list_row(ui, "Nothing", !reference)) set_reference(model, std::nullopt);
    ImGui::EndPopup();
}

void draw_metric_choice(Ui& ui, const std::string& id) {
    Metric& chosen = ui.model.view.scoring.metric;
    if (!begin_dropdown(ui, id, metric_name(chosen), ui.points(72))) return;
    for (const Metric metric : all_metrics) {
        if (list_row(ui, metric_name(metric), metric == chosen)) chosen = metric;
        tooltip(ui, axis_title(metric));
    }
    ImGui::EndPopup();
}

void draw_budget_choice(Ui& ui, const std::string& id) {
    int& budget = ui.model.view.scoring.budget_seconds;
    if (!begin_dropdown(ui, id, fmt::format("in {} s", budget), ui.points(84))) return;
    for (const int seconds : {3, 10, 30, 120, 600}) {
        if (list_row(ui, fmt::format("in {} s", seconds), seconds == budget)) budget = seconds;
    }
    ImGui::EndPopup();
}

void draw_region_button(Ui& ui) {
    const Scoring& scoring = ui.model.view.scoring;
    if (button(ui, "Region", scoring.region || scoring.choosing_region)) toggle_region(ui.model);
    tooltip(ui, scoring.region ? "Score the whole picture again (Shift+M)"
                               : "Score only a part of the picture, which you then drag over (Shift+M)");
}

bool draw_progress(Ui& ui, double share, const std::string& words, bool stopping) {
    const float width = std::max(
        ImGui::GetContentRegionAvail().x - button_width("Stop") - ImGui::GetStyle().ItemSpacing.x, 1.0F);
    ImGui::PushStyleColor(ImGuiCol_PlotHistogram, colour::selected);
    ImGui::ProgressBar(static_cast<float>(share), {width, 0}, "");
    ImGui::PopStyleColor();
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 padding = ImGui::GetStyle().FramePadding;
    ImGui::GetWindowDrawList()->AddText({corner.x + padding.x, corner.y + padding.y}, colour::text,
                                        elided(words, width - 2 * padding.x).c_str());
    mark(ui, "progress:" + words);
    ImGui::SameLine();
    return button(ui, "Stop", stopping);
}

}  // namespace klens
