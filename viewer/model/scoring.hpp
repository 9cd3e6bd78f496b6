#pragma once

#include "analysis/fit.hpp"

// Which filter is best: the reference, the scores of the grid's tiles, and fits.
namespace klens {

struct Model;
struct Side;

/// For the selected stage, or for one added to an empty chain.
ScoringSetup scoring_setup(const Model& model);

/// Whether what was measured in that setup, on that device, still holds.
bool is_current(const Model& model, const std::shared_ptr<const ScoringSetup>& setup, int device);

void set_reference(Model& model, const std::optional<Side>& side);
/// Makes the reference a snapshot once it depends on the selected stage. It would move with each setting that
/// is scored against it.
void pin_moving_reference(Model& model);
/// Clears the region, or else has the next drag choose one.
void toggle_region(Model& model);

/// The stages that have been scored in one setup, on one device.
struct Scoreboard {
    std::shared_ptr<const ScoringSetup> setup;
    int device = 0;
    std::vector<Trial> trials;
};

/// One for each of the grid's variations; null where it has yet to be scored.
std::vector<const Trial*> tile_scores(const Model& model);
/// The one with the best score by the chosen metric, of two or more.
std::optional<std::size_t> best_tile(const Model& model, std::span<const Trial* const> scores);
/// Not those of a playing video, nor of a picture that is shown in tiles.
bool can_score_tiles(const Model& model);
/// The first tile that lacks its score. It starts a new scoreboard if the setup has changed.
std::optional<Candidate> next_tile_to_score(Model& model);
void record_tile_score(Model& model, Trial trial);

/// Searches for the best settings of one or several filters, one after the other.
struct Fitting {
    std::shared_ptr<const ScoringSetup> setup;
    std::vector<Fit> fits;
    std::size_t chain = 0;  ///< These two name the stage whose place they take.
    StageId stage{};
    Metric metric = Metric::Psnr;
    int device = 0;
    std::vector<Trial> trials;  ///< Of all the fits.

    /// Null at the end.
    [[nodiscard]] const Fit* running() const;
    [[nodiscard]] double progress() const;
};

/// Without a reference these ask for one instead.
void fit_selected_stage(Model& model);
void fit_grid(Model& model);
void stop_fitting(Model& model);
/// Takes in what the running fit wanted. A fit that ends gives its settings to its filter.
void record_fit_trial(Model& model, Trial trial, Milliseconds took);

/// Whether a fit is running, or a tile of the grid on show will yet be scored.
bool awaits_scores(const Model& model);

}  // namespace klens
