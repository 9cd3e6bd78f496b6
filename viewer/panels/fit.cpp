#include <fmt/format.h>

#include "model/commands.hpp"
#include "model/edits.hpp"
#include "model/panes.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

void draw_time_limit(Ui& ui) {
    std::optional<Milliseconds>& limit = ui.model.view.scoring.most_time;
    text("Slowest kernels to accept, ms", colour::dim);
    std::string content = limit ? fmt::format("{:g}", limit->count()) : "";
    ImGui::SetNextItemWidth(ui.points(100));
    if (text_box("##limit", content, "any")) {
        const double number = parse_number(trim(content)).value_or(0);
        limit = number > 0 ? std::optional(Milliseconds(number)) : std::nullopt;
    }
    mark(ui, "limit");
}

void draw_fit_controls(Ui& ui) {
    Model& model = ui.model;
    const float gap = ui.points(3);
    if (button(ui, "Fit stage")) fit_selected_stage(model);
    tooltip(ui,
            "Search the selected stage's settings for the best score. A parameter's menu can keep it as it "
            "is (Shift+F)");
    ImGui::SameLine(0, gap);
    if (button(ui, "Fit grid")) fit_grid(model);
    tooltip(ui, "Do so for each filter in the grid (Shift+G)");
    ImGui::SameLine(0, gap);
    draw_metric_choice(ui, "metric");
    ImGui::SameLine(0, gap);
    const float more = button_width("More");
    const float room = std::min(ImGui::GetContentRegionAvail().x - more - gap, ui.points(240));
    const bool has_room = room > ui.points(120);
    if (has_room) draw_reference_choice(ui, room, "fit reference");
    if (has_room) ImGui::SameLine(0, gap);
    if (button(ui, "More", model.view.scoring.most_time.has_value())) ImGui::OpenPopup("more");
    if (!ImGui::BeginPopup("more")) return;
    if (!has_room) draw_reference_choice(ui, ui.points(220), "fit reference");
    text("Search each filter", colour::dim);
    draw_budget_choice(ui, "fit budget");
    draw_time_limit(ui);
    ImGui::Separator();
    for (const char* key : {"Shift+M", "Ctrl+R", "Ctrl+Shift+E"}) command_item(ui, key);
    close_on_escape(ui);
    ImGui::EndPopup();
}

/// The grid's tiles while that is on show, or else each fit's best.
std::vector<const Trial*> ranked_trials(const Model& model) {
    std::vector<const Trial*> ranked;
    if (model.view.mode == Mode::Grid) ranked = tile_scores(model);
    const Fitting& fitting = model.results.fitting;
    if (model.view.mode != Mode::Grid && is_current(model, fitting.setup, fitting.device))
        std::ranges::transform(fitting.fits, std::back_inserter(ranked), &Fit::best);
    std::erase_if(ranked, [](const Trial* trial) { return trial == nullptr || !trial->scores; });
    std::ranges::stable_sort(ranked, std::greater(), [&](const Trial* trial) {
        return merit_of(trial->scores, model.view.scoring.metric);
    });
    return ranked;
}

void draw_ranking(Ui& ui, const std::vector<const Trial*>& ranked) {
    const Metric chosen = ui.model.view.scoring.metric;
    std::vector<Column> columns{{"Best first"}};
    for (const Metric metric : all_metrics)
        columns.push_back({metric_name(metric).data(), metric == Metric::Psnr ? 66.0F : 50.0F, true,
                           metric == chosen ? 0 : 1});
    columns.push_back({"Time", 66, true});
    if (!begin_table(ui, "ranking", columns)) return;
    for (const Trial* trial : ranked) {
        const ImU32 tint = trial == ranked.front() && ranked.size() > 1 ? colour::good : colour::text;
        ImGui::TableNextColumn();
        fitted(ui, trial->label, tint);
        for (const Metric metric : all_metrics)
            number_cell(ui, format_score(trial->scores.value(), metric), tint);
        number_cell(ui, format_time(trial->time), tint);
    }
    ImGui::EndTable();
}

/// Every setting that the fits have tried, in a colour for each filter.
void draw_candidates(Ui& ui, ImVec2 size, const std::vector<const Trial*>& ranked) {
    static constexpr std::array tints{
        IM_COL32(96, 168, 255, 255),  IM_COL32(240, 190, 90, 255),  IM_COL32(214, 140, 255, 255),
        IM_COL32(90, 215, 215, 255),  IM_COL32(255, 140, 170, 255), IM_COL32(200, 215, 110, 255),
        IM_COL32(255, 150, 100, 255), IM_COL32(170, 170, 255, 255), IM_COL32(205, 208, 214, 255)};
    Model& model = ui.model;
    const Fitting& fitting = model.results.fitting;
    const Metric metric = model.view.scoring.metric;
    std::vector<Trial> trials;
    TrialPlot plot{.metric = metric};
    for (const Trial* trial : ranked) {
        plot.labels.emplace_back(trials.size(),
                                 trial->stage.filter->name == trial->label.substr(0, trial->label.find(':'))
                                     ? trial->stage.filter->name
                                     : trial->label);
        trials.push_back(*trial);
    }
    if (is_current(model, fitting.setup, fitting.device))
        std::ranges::copy_if(fitting.trials, std::back_inserter(trials), [&](const Trial& trial) {
            return trial.scores && score_of(*trial.scores, metric);
        });
    std::map<std::string, std::size_t> filters;
    for (const auto& filter : grid_filters(model)) filters.emplace(filter->name, filters.size());
    plot.trials = trials;
    plot.tint = [&](std::size_t i) {
        return trials[i].rejected ? colour::hovered
                                  : tints.at(filters[trials[i].stage.filter->name] % tints.size());
    };
    if (const std::optional<std::size_t> clicked = draw_trial_plot(ui, size, plot))
        adopt_settings(model, trials[*clicked].stage);
}

}  // namespace

void draw_fit(Ui& ui) {
    Model& model = ui.model;
    const Fitting& fitting = model.results.fitting;
    if (const Fit* fit = fitting.running()) {
        const std::string words =
            fmt::format("Fitting {} ({} of {}): {} runs", fit->start().filter->name,
                        fit - fitting.fits.data() + 1, fitting.fits.size(), fit->trials().size());
        if (draw_progress(ui, fitting.progress(), words)) stop_fitting(model);
    } else {
        draw_fit_controls(ui);
    }
    const std::vector<const Trial*> ranked = ranked_trials(model);
    if (ranked.empty() && !is_current(model, fitting.setup, fitting.device)) {
        wrapped(model.view.scoring.reference ? "Fit the selected stage, or all the filters of the grid, to "
                                               "find the settings that come closest to the reference."
                                             : "Choose a reference: what the result should look like. The "
                                               "grid's tiles are then ranked here.",
                colour::dim);
        return;
    }
    const ImVec2 room = ImGui::GetContentRegionAvail();
    const bool has_table = room.x > ui.points(600);
    if (has_table) {
        if (ImGui::BeginChild("table", {std::round(std::min(0.45F * room.x, ui.points(620))), 0}))
            draw_ranking(ui, ranked);
        ImGui::EndChild();
        ImGui::SameLine();
    }
    draw_candidates(ui, {ImGui::GetContentRegionAvail().x, std::max(room.y, 1.0F)}, ranked);
}

}  // namespace klens
