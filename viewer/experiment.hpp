#pragma once

#include "model/study.hpp"

namespace klens {

/// Carries out a StudyOrder on the back end, a trial at a time, so that the picture can be updated in
/// between.
class Experiment {
public:
    Experiment(std::shared_ptr<const StudyOrder> order, const std::shared_ptr<KernelCache>& kernels,
               const Pacing& pacing);

    [[nodiscard]] const std::shared_ptr<const StudyOrder>& order() const { return order_; }
    /// Throws Error, or Abandoned, after which it may be called again.
    StudyProgress step(bool stopping);

private:
    StudyProgress sweep_step(bool stopping);

    std::shared_ptr<const StudyOrder> order_;
    Rig rig_;
    TuningBook book_;
    Tuner tuner_;
    Image reference_;
    std::vector<Trial> swept_;
};

}  // namespace klens
