#pragma once

#include "analysis/tuning_job.hpp"

namespace klens {

struct Model;

/// Versions of one stage that the Tune panel measures: a tuning, or a sweep of one parameter.
struct Study {
    std::shared_ptr<const ScoringSetup> setup;
    std::shared_ptr<const TuningSpec> tuning;  ///< Null for a sweep.
    std::vector<Candidate> sweep;              ///< The present settings, and then each step.
    TuningProgress progress;
    bool failed = false;
    bool stopping = false;  ///< Conclude with what has been found.
    int device = 0;         ///< That the trials ran on.

    [[nodiscard]] bool is_running() const { return setup && !progress.conclusion; }
    [[nodiscard]] const Stage& stage() const { return tuning ? tuning->stage : sweep.front().stage; }
};

void forget_study(Model& model);
/// Replaces the last study by one of the selected stage.
void start_tuning(Model& model);
/// The same for the grid's sweep, unless that is the last study already. Without a reference it is scored
/// against the present settings.
void start_sweep(Model& model);
void record_sweep_trial(Model& model, Trial trial);

/// Shows the trial on the right and the first one on the left; or the chain again, if that is on show.
void toggle_trial_view(Model& model, std::size_t trial);
/// The one on the right.
std::optional<std::size_t> viewed_trial(const Model& model);
/// Gives the stage the values of a sweep's trial.
void adopt_trial(Model& model, std::size_t trial);

}  // namespace klens
