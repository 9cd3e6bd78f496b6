#include <fmt/format.h>

#include <numeric>

#include "model/edits.hpp"
#include "model/panes.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

void draw_tuning_controls(Ui& ui) {
    Study& study = ui.model.results.study;
    if (button(ui, "Find the fastest")) start_tuning(ui.model);
    tooltip(ui,
            "Try the selected stage's work-group shapes and tunable constants, and remember the winner "
            "(Shift+N)");
    ImGui::SameLine(0, ui.points(2));
    if (!begin_dropdown(ui, "budget", fmt::format("in {} s", study.budget_seconds), ui.points(78))) return;
    for (const int seconds : {10, 30, 120, 600}) {
        if (list_row(ui, fmt::format("in {} s", seconds), seconds == study.budget_seconds))
            study.budget_seconds = seconds;
    }
    ImGui::EndPopup();
}

void draw_sweep_controls(Ui& ui, const Stage& stage) {
    Model& model = ui.model;
    if (std::ranges::none_of(stage.filter->parameters, can_sweep)) return;
    ImGui::SameLine(0, ui.points(16));
    const Parameter* swept = swept_parameter(model);
    if (begin_dropdown(ui, "study", swept != nullptr ? "Sweep " + swept->name : "Sweep...", ui.points(140))) {
        for (std::size_t i = 0; i < stage.values.size(); ++i) {
            const Parameter& parameter = stage.filter->parameters[i];
            if (!can_sweep(parameter) || !list_row(ui, parameter.name, &parameter == swept)) continue;
            const Mode mode = model.view.mode;
            sweep_parameter(model, i);
            model.view.mode = mode;
            start_sweep(model);
        }
        ImGui::EndPopup();
    }
    if (swept == nullptr || swept->kind != ParameterKind::Number || ImGui::GetWindowWidth() < ui.points(760))
        return;
    const Grid before = model.view.grid;
    ImGui::SameLine();
    draw_sweep_range(ui, *swept);
    const Grid& grid = model.view.grid;
    if (grid.count != before.count || grid.range.min != before.range.min ||
        grid.range.max != before.range.max)
        start_sweep(model);
}

void draw_study_state(Ui& ui) {
    Model& model = ui.model;
    const Study& study = model.results.study;
    if (study.is_running()) {
        const float stop = button_width("Stop") + ImGui::GetStyle().ItemSpacing.x;
        ImGui::PushStyleColor(ImGuiCol_PlotHistogram, colour::selected);
        ImGui::ProgressBar(static_cast<float>(study.progress.share),
                           {std::max(ImGui::GetContentRegionAvail().x - stop, 1.0F), 0});
        ImGui::PopStyleColor();
        ImGui::SameLine();
        if (button(ui, "Stop", study.stopping)) model.results.study.stopping = true;
        return;
    }
    const ImU32 tint = study.progress.best != 0 ? colour::good : colour::dim;
    wrapped(fmt::format("{}: {}", study.spec->stage.filter->name, study.progress.conclusion.value_or("")),
            study.progress.failed ? colour::error : tint);
    const std::optional<std::size_t> viewed = viewed_trial(model);
    if (viewed && !study.spec->sweep.empty() && button(ui, "Adopt these settings"))
        adopt_trial(model, *viewed);
}

void draw_trial_list(Ui& ui) {
    const StudyProgress& progress = ui.model.results.study.progress;
    std::vector<std::size_t> order(progress.trials.size());
    std::iota(order.begin(), order.end(), 0);
    const auto rank = [&](std::size_t i) {
        return std::tuple(i != progress.best, progress.trials[i].rejected, progress.trials[i].time);
    };
    if (ui.model.results.study.spec->sweep.empty()) std::ranges::stable_sort(order, {}, rank);
    for (const std::size_t i : order) {
        const Trial& trial = progress.trials[i];
        const std::string time = trial.error.empty() ? format_time(trial.time) : "fails";
        ImGui::PushID(static_cast<int>(i));
        const std::string label =
            elided(trial.label, ImGui::GetContentRegionAvail().x - text_width(time) - ui.points(12));
        if (list_row(ui, label, viewed_trial(ui.model) == i, 0, trial_tint(progress, i)))
            toggle_trial_view(ui.model, i);
        tooltip(ui, fmt::format("{}\n{}{}", trial.label, trial.rejected ? "Rejected: " : "",
                                trial.error.empty() ? trial.difference.text() : trial.error));
        same_line_right(text_width(time));
        text(time, colour::dim);
        ImGui::PopID();
    }
}

}  // namespace

void draw_tune(Ui& ui) {
    const Model& model = ui.model;
    if (model.selected_stage() == nullptr) {
        wrapped("Add a filter to tune.", colour::dim);
        return;
    }
    draw_tuning_controls(ui);
    draw_sweep_controls(ui, *model.selected_stage());
    if (!model.results.study.spec) {
        wrapped(
            "Find the fastest way to get the same pixels from the selected stage, or sweep a parameter to "
            "see "
            "what time buys.",
            colour::dim);
        return;
    }
    const ImVec2 room = ImGui::GetContentRegionAvail();
    if (!model.results.study.progress.trials.empty()) {
        draw_trial_plot(ui, {std::round(room.x * 0.58F), std::max(room.y, 1.0F)});
        ImGui::SameLine();
    }
    if (ImGui::BeginChild("trials")) {
        draw_study_state(ui);
        draw_trial_list(ui);
    }
    ImGui::EndChild();
}

}  // namespace klens
