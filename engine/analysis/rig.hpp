#pragma once

#include "pipeline/runner.hpp"

namespace klens {

/// Tries versions of one stage on the same input, and in the same memory.
class Rig {
public:
    /// The stages `before` prepare the input, once. With `pacing`, any run may end with Abandoned.
    Rig(const std::shared_ptr<KernelCache>& kernels, const Image& picture, Chain before,
        const Pacing* pacing = nullptr);

    /// Builds it if need be, and runs it once. Returns its own passes, without the engine's conversions.
    std::vector<PassTiming> run(const Stage& stage);
    /// Their sum; or the host's time for the run, if the driver's clock is suspect.
    Milliseconds time(const Stage& stage);
    /// Of the last run.
    Image result() { return runner_.result(); }

private:
    Runner runner_;
    Chain before_;
    const Pacing* pacing_;
    bool times_suspect_ = false;
};

}  // namespace klens
