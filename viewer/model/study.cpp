#include "model/study.hpp"

#include "model/panes.hpp"

namespace klens {
namespace {

void stop_viewing_trials(Model& model) {
    if (model.view.sides[0].kind == Side::Kind::Trial) model.view.sides[0] = {};
    if (model.view.sides[1].kind == Side::Kind::Trial)
        model.view.sides[1] = {Side::Kind::Result, model.view.edited};
}

Stage studied_stage(const Model& model) {
    Stage stage = *model.selected_stage();
    stage.bypassed = false;
    return stage;
}

}  // namespace

void forget_study(Model& model) {
    stop_viewing_trials(model);
    model.results.study = {};
}

void start_tuning(Model& model) {
    model.view.panels.show(Drawer::Tune);
    if (model.selected_stage() == nullptr) return;
    stop_viewing_trials(model);
    const ScoringSetup setup{model.document.picture.image, scoring_setup(model).before};
    const TuningSpec spec{setup.picture,
                          setup.before,
                          studied_stage(model),
                          {std::chrono::seconds(model.view.scoring.budget_seconds)},
                          edited_moment(model)};
    model.results.study = {std::make_shared<const ScoringSetup>(setup),
                           std::make_shared<const TuningSpec>(spec)};
}

void start_sweep(Model& model) {
    if (swept_parameter(model) == nullptr || model.has_failed(*model.selected_stage())) return;
    std::vector<Candidate> sweep{{"the present settings", studied_stage(model)}};
    for (const GridTile& tile : grid_variations(model)) sweep.push_back({tile.label, tile.stage});
    ScoringSetup setup = scoring_setup(model);
    if (!setup.reference) {
        setup.after.clear();
        setup.reference = {setup.picture, setup.before, setup.moment};
        setup.reference->chain.push_back(sweep.front().stage);
    }
    const Study& last = model.results.study;
    const bool same_device = last.progress.trials.empty() ||
                             (model.is_linked() && last.device == model.results.frame->link.device.index);
    if (same_device && std::ranges::equal(last.sweep, sweep, {}, &Candidate::stage, &Candidate::stage) &&
        *last.setup == setup)
        return;
    stop_viewing_trials(model);
    model.results.study = {std::make_shared<const ScoringSetup>(std::move(setup)), nullptr, std::move(sweep)};
}

void record_sweep_trial(Model& model, Trial trial) {
    Study& study = model.results.study;
    TuningProgress& progress = study.progress;
    progress.trials.push_back(std::move(trial));
    progress.share = static_cast<double>(progress.trials.size()) / static_cast<double>(study.sweep.size());
    if (!study.stopping && progress.trials.size() < study.sweep.size()) return;
    const std::optional<Side>& reference = model.view.scoring.reference;
    progress.conclusion = "scored against " +
                          (reference ? side_label(model, *reference) : "the present settings") +
                          ". Click a point to see it.";
}

std::optional<std::size_t> viewed_trial(const Model& model) {
    return model.view.sides[1].kind == Side::Kind::Trial ? std::optional(model.view.sides[1].index)
                                                         : std::nullopt;
}

void toggle_trial_view(Model& model, std::size_t trial) {
    if (viewed_trial(model) == trial) {
        stop_viewing_trials(model);
        return;
    }
    model.view.sides = {Side{Side::Kind::Trial, 0}, Side{Side::Kind::Trial, trial}};
    if (model.view.mode == Mode::Grid) model.view.mode = Mode::Wipe;
}

void adopt_trial(Model& model, std::size_t trial) {
    const Stage& tried = model.results.study.progress.trials.at(trial).stage;
    Stage* stage = model.selected_stage();
    if (stage == nullptr || stage->filter->name != tried.filter->name ||
        stage->filter->file != tried.filter->file) {
        model.view.notice = {"Select the stage of " + tried.filter->name + " first", true};
        return;
    }
    stage->values = tried.with_filter(stage->filter).values;
    stage->bypassed = false;
    stop_viewing_trials(model);
}

}  // namespace klens
