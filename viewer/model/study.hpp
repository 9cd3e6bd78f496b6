#pragma once

#include "analysis/tuner.hpp"

namespace klens {

struct Model;

/// Asks for versions of one stage to be measured: a tuning, or a sweep of one parameter.
struct StudyOrder {
    std::shared_ptr<const Image> picture;
    Chain before;
    Stage stage;
    std::vector<std::pair<std::string, Stage>> sweep;  ///< With labels. Empty for a tuning.
    TunerOptions options;
};

struct StudyProgress {
    std::vector<Trial> trials;  ///< The first is what the others are compared with.
    std::size_t best = 0;
    double share = 0;
    std::string conclusion;  ///< Set at the end.
    bool failed = false;
};

struct Study {
    std::shared_ptr<const StudyOrder> order;
    StudyProgress progress;
    bool stopping = false;  ///< Conclude with what has been found.
    int budget_seconds = 30;

    [[nodiscard]] bool is_running() const { return order && progress.conclusion.empty(); }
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
