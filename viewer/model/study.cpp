#include "model/study.hpp"

#include "model/panes.hpp"

namespace klens {
namespace {

void stop_viewing_trials(Model& model) {
    if (model.sides[0].kind == Side::Kind::Trial) model.sides[0] = {};
    if (model.sides[1].kind == Side::Kind::Trial) model.sides[1] = {Side::Kind::Result, model.edited};
}

void start_study(Model& model, std::vector<std::pair<std::string, Stage>> sweep) {
    model.drawer = Drawer::Tune;
    if (model.selected_stage() == nullptr) return;
    stop_viewing_trials(model);
    const Chain& chain = model.chain();
    StudyOrder order{
        model.picture.image,
        applied_stages({chain.begin(), chain.begin() + static_cast<std::ptrdiff_t>(model.selection.stage)}),
        *model.selected_stage(),
        std::move(sweep),
        {std::chrono::seconds(model.study.budget_seconds)}};
    order.stage.bypassed = false;
    model.study = {
        std::make_shared<const StudyOrder>(std::move(order)), {}, false, model.study.budget_seconds};
}

}  // namespace

void start_tuning(Model& model) {
    start_study(model, {});
}

void start_sweep(Model& model) {
    if (swept_parameter(model) == nullptr) return;
    std::vector<std::pair<std::string, Stage>> sweep;
    for (const GridTile& tile : grid_variations(model))
        sweep.emplace_back(tile.label, tile.chain[model.selection.stage]);
    start_study(model, std::move(sweep));
}

std::optional<std::size_t> viewed_trial(const Model& model) {
    return model.sides[1].kind == Side::Kind::Trial ? std::optional(model.sides[1].index) : std::nullopt;
}

void toggle_trial_view(Model& model, std::size_t trial) {
    if (viewed_trial(model) == trial) {
        stop_viewing_trials(model);
        return;
    }
    model.sides = {Side{Side::Kind::Trial, 0}, Side{Side::Kind::Trial, trial}};
    if (model.mode == Mode::Grid) model.mode = Mode::Wipe;
}

void adopt_trial(Model& model, std::size_t trial) {
    const Stage& tried = model.study.progress.trials.at(trial).stage;
    Stage* stage = model.selected_stage();
    if (stage == nullptr || stage->filter->name != tried.filter->name ||
        stage->filter->path != tried.filter->path) {
        model.notice = {"Select the stage of " + tried.filter->name + " first", true};
        return;
    }
    *stage = tried.with_filter(stage->filter);
    stop_viewing_trials(model);
}

}  // namespace klens
