#pragma once

#include "analysis/analyzer.hpp"
#include "pipeline/runner.hpp"

namespace klens {

/// Times and scores versions of one stage on the same input, and in the same memory. It always runs the plain
/// kernel.
class StageBenchmark {
public:
    /// The stages `before` prepare the input, once. A run throws Cancelled instead of starting, if
    /// `cancelled` says so. Each run is of the same `moment`, from the same history.
    StageBenchmark(const std::shared_ptr<KernelCache>& kernels, const Image& picture, Chain before,
                   std::function<bool()> cancelled = {}, Moment moment = {});

    /// Builds it if need be, and runs it once, and then the stages `after`. Returns its own passes, without
    /// the engine's conversions.
    std::vector<PassTiming> run(const Stage& stage, const Chain& after = {});
    /// Their sum; or the host's time for the run, if the driver's clock is suspect.
    Milliseconds time(const Stage& stage);
    /// Of up to 15 runs: as many as fit in `budget`, and at least 3 unless they take over 20 times that. The
    /// stage must have run before.
    Milliseconds median_time(const Stage& stage, Milliseconds budget = Milliseconds(150));

    /// Of the last run.
    Image result() { return runner_.result(); }
    void set_reference(const Image& reference);
    /// The last result against the reference.
    Metrics score(const CompareOptions& options);

    [[nodiscard]] bool has_lost_device() const { return runner_.context().is_lost(); }

private:
    Runner runner_;
    Chain before_;
    std::function<bool()> cancelled_;
    Moment moment_;
    bool times_suspect_ = false;
    Analyzer analyzer_;
    Surface reference_;
};

}  // namespace klens
