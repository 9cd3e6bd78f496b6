#pragma once

#include "analysis/stage_benchmark.hpp"
#include "image/difference.hpp"

namespace klens {

/// One version of a stage, measured.
struct Trial {
    std::string label;
    Stage stage;
    Milliseconds time{};
    std::vector<PassTiming> passes;
    Difference difference;          ///< In a tuning, from the first trial's result.
    std::optional<Metrics> scores;  ///< Against a reference, where there is one.
    std::string error;              ///< Why it could not run.
    bool rejected = false;          ///< For that, or for its pixels or its time.
};

/// Calls `measure` to fill the trial in. A failure goes into the trial, unless the device is lost. Throws
/// Cancelled.
Trial make_trial(StageBenchmark& benchmark, std::string label, const Stage& stage,
                 const std::function<void(Trial&)>& measure);

/// Where a stage stands, and what the chain's result is compared with.
struct ScoringSetup {
    std::shared_ptr<const Image> picture;
    Chain before;
    Chain after;
    std::optional<View> reference;  ///< Unset: trials are only timed.
    std::optional<Rect> region;
    Moment moment;

    bool operator==(const ScoringSetup&) const = default;
};

/// A version of the stage to be scored and timed.
struct Candidate {
    std::string label;
    Stage stage;
    bool flip = true;    ///< FLIP takes longer than most filters.
    bool quick = false;  ///< A few runs are enough for its time.
};

class Scorer {
public:
    Scorer(std::shared_ptr<const ScoringSetup> setup, const std::shared_ptr<KernelCache>& kernels,
           std::function<bool()> cancelled = {});

    [[nodiscard]] const std::shared_ptr<const ScoringSetup>& setup() const { return setup_; }
    /// As make_trial().
    Trial score(const Candidate& candidate);

private:
    std::shared_ptr<const ScoringSetup> setup_;
    StageBenchmark benchmark_;
};

}  // namespace klens
