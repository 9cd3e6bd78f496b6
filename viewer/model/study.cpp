#include "model/study.hpp"

#include "model/panes.hpp"

namespace klens {
namespace {

void stop_viewing_trials(Model& model) {
    if (model.view.sides[0].kind == Side::Kind::Trial) model.view.sides[0] = {};
    if (model.view.sides[1].kind == Side::Kind::Trial)
        model.view.sides[1] = {Side::Kind::Result, model.view.edited};
}

void start_study(Model& model, std::vector<std::pair<std::string, Stage>> sweep) {
    model.view.drawer = Drawer::Tune;
    if (model.selected_stage() == nullptr) return;
    stop_viewing_trials(model);
    const Chain& chain = model.chain();
    StudySpec spec{model.document.picture.image,
                   applied_stages({chain.begin(),
                                   chain.begin() + static_cast<std::ptrdiff_t>(model.view.selection.stage)}),
                   *model.selected_stage(),
                   std::move(sweep),
                   {std::chrono::seconds(model.results.study.budget_seconds)}};
    spec.stage.bypassed = false;
    model.results.study = {
        std::make_shared<const StudySpec>(std::move(spec)), {}, false, model.results.study.budget_seconds};
}

}  // namespace

void start_tuning(Model& model) {
    start_study(model, {});
}

void start_sweep(Model& model) {
    if (swept_parameter(model) == nullptr) return;
    std::vector<std::pair<std::string, Stage>> sweep;
    for (const GridTile& tile : grid_variations(model))
        sweep.emplace_back(tile.label, tile.chain[model.view.selection.stage]);
    start_study(model, std::move(sweep));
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
