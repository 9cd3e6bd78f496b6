#pragma once

#include "analysis/stage_benchmark.hpp"
#include "image/difference.hpp"

namespace klens {

/// How a candidate's speed compares with a baseline's.
struct Speedup {
    double ratio = 1;      ///< Above 1 is faster.
    double margin = 0;     ///< As a share of `ratio`; 99% confidence, given 8 pairs of runs.
    bool is_noise = true;  ///< The runs do not show that either is faster.
    Milliseconds baseline{};
    Milliseconds candidate{};
    std::size_t pairs = 0;

    [[nodiscard]] bool is_faster() const { return !is_noise && ratio > 1; }
    /// For example "1.8x faster (±3%)".
    [[nodiscard]] std::string text() const;
};

/// From runs that were made in pairs. Each pair's ratio counts, so a machine whose pace drifts misleads
/// little.
Speedup speedup_from(const std::vector<Milliseconds>& baseline, const std::vector<Milliseconds>& candidate);

/// Runs the two in turn for `budget`, or up to six times as long while the margin is wide. Each runs 8 times
/// if that takes under 10 s, and 3 times anyway. Both must have run before.
Speedup time_in_turn(StageBenchmark& benchmark, const Stage& baseline, const Stage& candidate,
                     Milliseconds budget);

/// The same for any two things that can be timed.
Speedup time_in_turn(const std::function<Milliseconds()>& baseline,
                     const std::function<Milliseconds()>& candidate, Milliseconds budget);

struct Verdict {
    Speedup speedup;
    Difference difference;
    std::optional<double> flip;  ///< Its mean, if it was asked for.

    [[nodiscard]] std::string text() const { return speedup.text() + ", " + difference.text(); }
};

/// All that a verdict needs.
struct ComparisonJob {
    std::shared_ptr<const Image> picture;
    Chain before;
    Stage baseline;
    Stage candidate;
    Moment moment;
};

/// Remembered tunings do not apply: an edit loses its own, and would seem slower for that alone.
Verdict compare_versions(StageBenchmark& benchmark, Stage baseline, Stage candidate, bool with_flip = false);

}  // namespace klens
