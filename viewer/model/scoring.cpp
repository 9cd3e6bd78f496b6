#include "model/scoring.hpp"

#include <fmt/format.h>

#include "model/edits.hpp"
#include "model/panes.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

void start_fits(Model& model, const std::vector<Stage>& stages) {
    model.view.panels.show(Drawer::Fit);
    const Scoring& scoring = model.view.scoring;
    if (!scoring.reference) model.view.notice = {"Choose a reference to fit to", true};
    if (!scoring.reference || stages.empty() || !model.is_linked()) return;
    model.view.playback.playing = false;
    Fitting fitting{.setup = std::make_shared<const ScoringSetup>(scoring_setup(model)),
                    .chain = model.view.edited,
                    .stage = model.selected_stage() != nullptr ? model.selected_stage()->id : StageId{},
                    .metric = scoring.metric,
                    .device = model.results.frame->link.device.index};
    for (Stage stage : stages) {
        std::set<std::string> fixed;
        for (const auto& [filter, parameter] : scoring.held) {
            if (filter == stage.filter->name) fixed.insert(parameter);
        }
        stage.bypassed = false;
        fitting.fits.emplace_back(
            stage, fixed,
            FitOptions{scoring.metric, std::chrono::seconds(scoring.budget_seconds), scoring.most_time});
    }
    model.results.fitting = std::move(fitting);
}

Stage* fitted_stage(Model& model) {
    Chain& chain = model.document.chains.at(model.results.fitting.chain);
    const std::optional<std::size_t> index = find_stage(chain, model.results.fitting.stage);
    return index ? &chain[*index] : nullptr;
}

void apply_fit(Model& model, const Fit& fit) {
    const Trial* best = fit.best();
    if (best == nullptr) {
        model.view.notice = {capitalised(fit.failure()), true};
        return;
    }
    remember_settings(model, best->stage);
    // Settings that the user has changed meanwhile stay.
    Stage* stage = fitted_stage(model);
    if (stage != nullptr && stage->filter->source_digest == best->stage.filter->source_digest &&
        stage->values == fit.start().values)
        stage->values = best->stage.values;
    const Fitting& fitting = model.results.fitting;
    if (is_current(model, fitting.setup, fitting.device)) {
        next_tile_to_score(model);
        record_tile_score(model, *best);
    }
}

}  // namespace

ScoringSetup scoring_setup(const Model& model) {
    const Picture& picture = model.document.picture;
    // Wires may start at bypassed stages, so those stay.
    const Chain chain = at_frame(runnable(model.chain()), picture.time());
    const auto middle =
        chain.begin() + std::min(std::ssize(chain), static_cast<std::ptrdiff_t>(model.view.selection.stage));
    ScoringSetup setup{
        picture.image, {chain.begin(), middle}, {middle == chain.end() ? middle : middle + 1, chain.end()}};
    for (Stage& stage : setup.before) stage.shown.reset();
    if (model.view.scoring.reference)
        setup.reference = runnable_view(side_content(model, *model.view.scoring.reference));
    setup.region = model.view.scoring.region;
    setup.moment = edited_moment(model);
    return setup;
}

bool is_current(const Model& model, const std::shared_ptr<const ScoringSetup>& setup, int device) {
    return setup && model.is_linked() && device == model.results.frame->link.device.index &&
           *setup == scoring_setup(model);
}

void set_reference(Model& model, const std::optional<Side>& side) {
    model.view.scoring.reference = side;
    pin_moving_reference(model);
}

void pin_moving_reference(Model& model) {
    const std::optional<Side> side = model.view.scoring.reference;
    if (!side || side->kind == Side::Kind::Original || side->kind == Side::Kind::File ||
        side->kind == Side::Kind::Snapshot)
        return;

    const std::optional<std::size_t> last =
        side->kind == Side::Kind::Result ? stage_shown(model, *side) : std::nullopt;
    if (side->kind == Side::Kind::Result &&
        (side->index != model.view.edited || (last && *last < model.view.selection.stage)))
        return;
    model.document.snapshots.push_back(side_content(model, *side));
    model.view.scoring.reference = {Side::Kind::Snapshot, model.document.snapshots.size() - 1};
    model.view.notice = {
        fmt::format("The reference is pinned as snapshot {}", model.document.snapshots.size())};
}

void toggle_region(Model& model) {
    Scoring& scoring = model.view.scoring;
    scoring.choosing_region = !std::exchange(scoring.region, std::nullopt) && !scoring.choosing_region;
    model.view.notice = {scoring.choosing_region ? "Drag over the part of the picture that is to be scored"
                                                 : ""};
}

std::vector<const Trial*> tile_scores(const Model& model) {
    const Scoreboard& board = model.results.scoreboard;
    const bool current = is_current(model, board.setup, board.device);
    std::vector<const Trial*> scores;
    for (const GridTile& tile : grid_variations(model)) {
        const auto found = std::ranges::find(board.trials, tile.stage, &Trial::stage);
        scores.push_back(current && found != board.trials.end() ? &*found : nullptr);
    }
    return scores;
}

std::optional<std::size_t> best_tile(const Model& model, std::span<const Trial* const> scores) {
    const auto merit = [&](const Trial* trial) {
        return trial != nullptr ? merit_of(trial->scores, model.view.scoring.metric) : -HUGE_VAL;
    };
    if (std::ranges::count_if(scores, [&](const Trial* trial) { return merit(trial) > -HUGE_VAL; }) < 2)
        return std::nullopt;
    return std::ranges::max_element(scores, {}, merit) - scores.begin();
}

bool can_score_tiles(const Model& model) {
    return model.is_linked() && model.results.frame->pyramids.empty() && !model.view.playback.playing;
}

std::optional<Candidate> next_tile_to_score(Model& model) {
    Scoreboard& board = model.results.scoreboard;
    if (!is_current(model, board.setup, board.device))
        board = {std::make_shared<const ScoringSetup>(scoring_setup(model)),
                 model.results.frame->link.device.index};
    for (const GridTile& tile : grid_variations(model)) {
        if (std::ranges::count(board.trials, tile.stage, &Trial::stage) != 0) continue;
        // A kernel that has just crashed or hung would do so again.
        if (!model.has_failed(tile.stage)) return Candidate{tile.label, tile.stage};
    }
    return std::nullopt;
}

void record_tile_score(Model& model, Trial trial) {
    constexpr std::size_t most_kept = 200;
    std::vector<Trial>& trials = model.results.scoreboard.trials;
    std::erase_if(trials, [&](const Trial& earlier) { return earlier.stage == trial.stage; });
    if (trials.size() == most_kept) trials.erase(trials.begin());
    trials.push_back(std::move(trial));
}

const Fit* Fitting::running() const {
    const auto found = std::ranges::find_if(fits, [](const Fit& fit) { return fit.wanted().has_value(); });
    return found == fits.end() ? nullptr : &*found;
}

double Fitting::progress() const {
    double sum = 0;
    for (const Fit& fit : fits) sum += fit.progress();
    return sum / static_cast<double>(fits.size());
}

void fit_selected_stage(Model& model) {
    const Stage* stage = model.selected_stage();
    start_fits(model,
               stage != nullptr && !model.has_failed(*stage) ? std::vector{*stage} : std::vector<Stage>());
}

void fit_grid(Model& model) {
    model.view.mode = Mode::Grid;
    model.view.grid.parameter.clear();
    std::vector<Stage> stages;
    for (const GridTile& tile : grid_variations(model)) {
        if (!model.has_failed(tile.stage)) stages.push_back(tile.stage);
    }
    start_fits(model, stages);
}

void stop_fitting(Model& model) {
    std::vector<Fit>& fits = model.results.fitting.fits;
    const Fit* running = model.results.fitting.running();
    if (running == nullptr) return;
    fits.erase(fits.begin() + (running - fits.data()) + 1, fits.end());
    fits.back().stop();
}

void record_fit_trial(Model& model, Trial trial, Milliseconds took) {
    Fitting& fitting = model.results.fitting;
    Fit& fit = fitting.fits.at(fitting.running() - fitting.fits.data());
    fitting.trials.resize(fitting.trials.size() - fit.trials().size());
    fit.add(std::move(trial), took);
    fitting.trials.insert(fitting.trials.end(), fit.trials().begin(), fit.trials().end());
    if (!fit.wanted()) apply_fit(model, fit);
}

bool awaits_scores(const Model& model) {
    if (model.results.fitting.running() != nullptr) return true;
    if (model.view.mode != Mode::Grid || !can_score_tiles(model)) return false;
    const auto is_settled = [&](const GridTile& tile, const Trial* score) {
        return score != nullptr || model.has_failed(tile.stage);
    };
    return !std::ranges::equal(grid_variations(model), tile_scores(model), is_settled);
}

}  // namespace klens
