#pragma once

#include "analysis/trial.hpp"
#include "analysis/verdict.hpp"

namespace klens {

struct TunerOptions {
    /// No trial starts after this much work.
    std::chrono::duration<double> budget{30};
    /// On the 0 to 1 scale.
    double tolerated = 0;
    /// Of the mean FLIP against the stage as written.
    std::optional<double> max_flip;
};

/// Searches for a stage's fastest tunable constants and work-group shapes. It changes one at a time, keeps
/// what beats the best so far, and goes round again while that finds anything.
class Tuner {
public:
    /// `earlier` is tried first.
    Tuner(Stage stage, TunerOptions options, const std::optional<Tuning>& earlier = {});

    /// Makes the next trial, and returns false once there is a verdict. After Cancelled it may be called
    /// again. Throws Error if the stage does not run as written.
    bool step(StageBenchmark& benchmark);

    /// Takes over from another tuner of the same stage, before the first step.
    void resume(std::vector<Trial> trials, std::size_t best, Milliseconds spent);
    /// Makes the next step the last.
    void stop() { options_.budget = {}; }

    /// The first is the stage as written.
    [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
    [[nodiscard]] std::size_t best() const { return best_; }
    [[nodiscard]] Milliseconds spent() const { return spent_; }
    /// From 0 to 1.
    [[nodiscard]] double progress() const { return verdict_ ? 1 : progress_; }
    /// The best against the first, by runs of their own.
    [[nodiscard]] const std::optional<Verdict>& verdict() const { return verdict_; }
    /// Remembers a winner, or forgets an earlier one if a whole search found none. Returns a sentence that
    /// says which.
    std::string conclude(const TuningBook& book) const;

private:
    /// Puts its constants and groups into the best tuning.
    using Move = Tuning;

    void begin(StageBenchmark& benchmark);
    Trial measure(StageBenchmark& benchmark, const Stage& stage) const;
    [[nodiscard]] Stage moved(const Move& move) const;
    void try_stage(StageBenchmark& benchmark, const Stage& stage);

    Stage stage_;
    TunerOptions options_;
    Image reference_;
    bool begun_ = false;
    std::vector<Move> moves_;
    bool has_earlier_ = false;  ///< It is the first move.
    std::size_t next_ = 0;
    std::size_t moves_since_gain_ = 0;
    std::vector<Trial> trials_;
    std::size_t best_ = 0;
    Milliseconds spent_{};
    double progress_ = 0;
    std::optional<Verdict> verdict_;
};

}  // namespace klens
