#include <fmt/format.h>

#include <numeric>

#include "model/edits.hpp"
#include "model/panes.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

ImU32 trial_tint(const TuningProgress& progress, std::size_t index) {
    if (progress.trials[index].rejected) return colour::error;
    if (index == 0) return colour::text;
    return index == progress.best ? colour::good : colour::accent;
}

void draw_tuning_controls(Ui& ui) {
    if (button(ui, "Find the fastest")) start_tuning(ui.model);
    tooltip(ui,
            "Try the selected stage's work-group shapes and tunable constants, and remember the winner "
            "(Shift+N)");
    ImGui::SameLine(0, ui.points(2));
    draw_budget_choice(ui, "budget");
}

void draw_sweep_controls(Ui& ui, const Stage& stage) {
    Model& model = ui.model;
    if (std::ranges::none_of(stage.filter->parameters, can_sweep)) return;
    ImGui::SameLine();
    const Parameter* swept = swept_parameter(model);
    if (begin_dropdown(ui, "study", swept != nullptr ? "Sweep " + swept->name : "Sweep...",
                       std::min(ImGui::GetContentRegionAvail().x, ui.points(170)))) {
        for (std::size_t i = 0; i < stage.values.size(); ++i) {
            const Parameter& parameter = stage.filter->parameters[i];
            if (!can_sweep(parameter) || !list_row(ui, parameter.name, &parameter == swept)) continue;
            const Mode mode = model.view.mode;
            sweep_parameter(model, i);
            model.view.mode = mode;
            forget_study(model);
            start_sweep(model);
        }
        ImGui::EndPopup();
    }
    if (swept == nullptr || model.results.study.tuning || ImGui::GetWindowWidth() < ui.points(500)) return;
    ImGui::SameLine();
    draw_metric_choice(ui, "sweep metric");
    if (swept->kind != ParameterKind::Number || ImGui::GetWindowWidth() < ui.points(760)) return;
    ImGui::SameLine();
    draw_sweep_range(ui, *swept, "sweep ");
}

void draw_study_state(Ui& ui) {
    Model& model = ui.model;
    const Study& study = model.results.study;
    if (study.is_running()) {
        if (draw_progress(ui, study.progress.share, fmt::format("{:.0f}%", 100 * study.progress.share),
                          study.stopping))
            model.results.study.stopping = true;
        return;
    }
    const ImU32 tint = study.progress.best != 0 ? colour::good : colour::dim;
    wrapped(fmt::format("{}: {}", study.stage().filter->name, study.progress.conclusion.value_or("")),
            study.failed ? colour::error : tint);
    const std::optional<std::size_t> viewed = viewed_trial(model);
    if (viewed && !study.tuning && button(ui, "Adopt these settings")) adopt_trial(model, *viewed);
}

void draw_trial_list(Ui& ui) {
    const TuningProgress& progress = ui.model.results.study.progress;
    std::vector<std::size_t> order(progress.trials.size());
    std::iota(order.begin(), order.end(), 0);
    const auto rank = [&](std::size_t i) {
        return std::tuple(i != progress.best, progress.trials[i].rejected, progress.trials[i].time);
    };
    if (ui.model.results.study.tuning) std::ranges::stable_sort(order, {}, rank);
    for (const std::size_t i : order) {
        const Trial& trial = progress.trials[i];
        const bool has_room = trial.scores && ImGui::GetContentRegionAvail().x > ui.points(260);
        const std::string score =
            has_room ? format_score(*trial.scores, ui.model.view.scoring.metric) + "    " : "";
        const std::string time = trial.error.empty() ? score + format_time(trial.time) : "fails";
        ImGui::PushID(static_cast<int>(i));
        const std::string label =
            elided(trial.label, ImGui::GetContentRegionAvail().x - text_width(time) - ui.points(12));
        if (list_row(ui, label, viewed_trial(ui.model) == i, 0, trial_tint(progress, i)))
            toggle_trial_view(ui.model, i);
        tooltip(ui,
                fmt::format("{}\n{}{}", trial.label, trial.rejected ? "Rejected: " : "",
                            trial.error.empty() && !trial.scores ? trial.difference.text() : trial.error));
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
    const Study& study = model.results.study;
    if (!study.setup) {
        wrapped(
            "Find the fastest way to get the same pixels from the selected stage, or sweep a parameter to "
            "see "
            "what time buys.",
            colour::dim);
        return;
    }
    const ImVec2 room = ImGui::GetContentRegionAvail();
    if (!study.progress.trials.empty()) {
        TrialPlot plot{study.progress.trials,
                       std::nullopt,
                       [&](std::size_t i) { return trial_tint(study.progress, i); },
                       {},
                       viewed_trial(model)};
        if (!study.tuning) plot.metric = model.view.scoring.metric;
        for (std::size_t i = 0; i < plot.trials.size() && !study.tuning; ++i) {
            const std::string& label = plot.trials[i].label;
            plot.labels.emplace_back(i, i == 0 ? "now" : label.substr(label.find("= ") + 2));
        }
        const auto clicked = draw_trial_plot(ui, {std::round(room.x * 0.55F), std::max(room.y, 1.0F)}, plot);
        if (clicked) toggle_trial_view(ui.model, *clicked);
        ImGui::SameLine();
    }
    if (ImGui::BeginChild("trials")) {
        draw_study_state(ui);
        draw_trial_list(ui);
    }
    ImGui::EndChild();
}

}  // namespace klens
