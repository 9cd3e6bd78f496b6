#pragma once

#include "analysis/tuner.hpp"

namespace klens {

struct TuningSpec {
    std::shared_ptr<const Image> picture;
    Chain before;
    Stage stage;
    TunerOptions options;
    Moment moment;
};

struct TuningProgress {
    std::vector<Trial> trials;  ///< The first is the stage as written.
    std::size_t best = 0;
    double share = 0;
    Milliseconds spent{};
    std::optional<std::string> conclusion;  ///< Set at the end.
};

/// Tunes a stage a trial at a time, so that the picture can be updated in between.
class TuningJob {
public:
    /// It goes on from `so_far`, which another job may have reached.
    TuningJob(std::shared_ptr<const TuningSpec> spec, const TuningProgress& so_far,
              const std::shared_ptr<KernelCache>& kernels, std::function<bool()> cancelled);

    [[nodiscard]] const std::shared_ptr<const TuningSpec>& spec() const { return spec_; }
    /// `stopping`: conclude with what has been found. Throws Error, or Cancelled, after which it may be
    /// called again.
    TuningProgress step(bool stopping);

private:
    std::shared_ptr<const TuningSpec> spec_;
    StageBenchmark benchmark_;
    TuningBook book_;
    Tuner tuner_;
};

}  // namespace klens
