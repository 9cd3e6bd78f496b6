#include "model/report.hpp"

#include "model/panes.hpp"

namespace klens {
namespace {

request::PaneJob job_for_side(const Model& model, const Side& side) {
    const Snapshot content = side_content(model, side);
    return {runnable_view(content), content.other_device};
}

void add_tiles(request::Report& job, const Model& model) {
    const std::vector<GridTile> tiles = grid_variations(model);
    const std::vector<const Trial*> scores = tile_scores(model);
    for (std::size_t i = 0; i < tiles.size(); ++i) {
        const std::string settings = chain_summary({tiles[i].stage});
        ScoreRow row{tiles[i].label == settings ? tiles[i].stage.filter->name : tiles[i].label, settings};
        if (model.has_failed(tiles[i].stage)) row.error = "It does not run.";
        if (scores[i] != nullptr) row.error = scores[i]->error;
        if (scores[i] != nullptr && row.error.empty())
            std::tie(row.scores, row.time) = std::tie(scores[i]->scores, scores[i]->time);
        job.report.rows.push_back(std::move(row));
        job.views.push_back(
            {runnable_view({model.document.picture, tiles[i].chain, std::nullopt, model.view.edited})});
    }
    const ScoringSetup setup = scoring_setup(model);
    job.report.rows.push_back({"The input"});
    job.views.push_back({{setup.picture, applied_stages(setup.before), setup.moment}});
    const Fitting& fitting = model.results.fitting;
    if (is_current(model, fitting.setup, fitting.device)) job.report.candidates = fitting.trials;
}

void add_sides(request::Report& job, const Model& model, const Side& reference) {
    for (const Side& side : model.view.sides) {
        if (side == reference) continue;
        const Chain& chain = job.views.emplace_back(job_for_side(model, side)).view.chain;
        job.report.rows.push_back({side_label(model, side), chain.empty() ? "" : chain_summary(chain)});
    }
}

}  // namespace

bool can_report(const Model& model) {
    if (model.view.mode == Mode::Grid) return model.view.scoring.reference.has_value();
    const auto& [left, right] = model.view.sides;
    return left != right || model.view.scoring.reference.value_or(left) != left;
}

request::Report report_request(const Model& model) {
    if (!can_report(model))
        throw Error("there is nothing to score; choose a reference, or two different sides");
    const Scoring& scoring = model.view.scoring;
    const Side reference = scoring.reference.value_or(model.view.sides[0]);
    request::Report job{{.title = "Filters on " + model.document.picture.name(),
                         .reference = side_label(model, reference),
                         .region = scoring.region,
                         .metric = scoring.metric},
                        job_for_side(model, reference)};
    if (model.view.mode == Mode::Grid) {
        add_tiles(job, model);
    } else {
        add_sides(job, model, reference);
    }
    return job;
}

}  // namespace klens
