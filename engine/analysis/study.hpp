#pragma once

#include "analysis/tuner.hpp"

namespace klens {

/// Asks for versions of one stage to be measured: a tuning, or a sweep of one parameter.
struct StudySpec {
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
    Milliseconds spent{};
    std::optional<std::string> conclusion;  ///< Set at the end.
    bool failed = false;
};

/// Carries out a study a trial at a time, so that the picture can be updated in between.
class StudyRunner {
public:
    /// It goes on from `so_far`, which another runner may have reached.
    StudyRunner(std::shared_ptr<const StudySpec> spec, const StudyProgress& so_far,
                const std::shared_ptr<KernelCache>& kernels, std::function<bool()> cancelled);

    [[nodiscard]] const std::shared_ptr<const StudySpec>& spec() const { return spec_; }
    /// `stopping`: conclude with what has been found. Throws Error, or Cancelled, after which it may be
    /// called again.
    StudyProgress step(bool stopping);

private:
    StudyProgress sweep_step(bool stopping);

    std::shared_ptr<const StudySpec> spec_;
    StageBenchmark benchmark_;
    TuningBook book_;
    Tuner tuner_;
    std::optional<Image> reference_;
    std::vector<Trial> swept_;
};

}  // namespace klens
