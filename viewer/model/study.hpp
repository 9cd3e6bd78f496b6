#pragma once

#include "analysis/study.hpp"

namespace klens {

struct Model;

struct Study {
    std::shared_ptr<const StudySpec> spec;
    StudyProgress progress;
    bool stopping = false;  ///< Conclude with what has been found.
    int budget_seconds = 30;
    int device = 0;  ///< That the trials ran on.

    [[nodiscard]] bool is_running() const { return spec && !progress.conclusion; }
};

/// These two replace the last study by one of the selected stage. The sweep is the grid's.
void start_tuning(Model& model);
void start_sweep(Model& model);

/// Shows the trial on the right and the first one on the left; or the chain again, if that is on show.
void toggle_trial_view(Model& model, std::size_t trial);
/// The one on the right.
std::optional<std::size_t> viewed_trial(const Model& model);
/// Gives the stage the values of a sweep's trial.
void adopt_trial(Model& model, std::size_t trial);

}  // namespace klens
