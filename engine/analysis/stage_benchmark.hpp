#pragma once

#include "pipeline/runner.hpp"

namespace klens {

/// Times versions of one stage on the same input, and in the same memory. It always runs the plain kernel.
class StageBenchmark {
public:
    /// The stages `before` prepare the input, once. A run throws Cancelled instead of starting, if
    /// `cancelled` says so.
    StageBenchmark(const std::shared_ptr<KernelCache>& kernels, const Image& picture, Chain before,
                   std::function<bool()> cancelled = {});

    /// Builds it if need be, and runs it once. Returns its own passes, without the engine's conversions.
    std::vector<PassTiming> run(const Stage& stage);
    /// Their sum; or the host's time for the run, if the driver's clock is suspect.
    Milliseconds time(const Stage& stage);
    /// Of the last run.
    Image result() { return runner_.result(); }
    [[nodiscard]] bool has_lost_device() const { return runner_.context().is_lost(); }

private:
    Runner runner_;
    Chain before_;
    std::function<bool()> cancelled_;
    bool times_suspect_ = false;
};

}  // namespace klens
