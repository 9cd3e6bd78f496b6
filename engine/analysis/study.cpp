#include "analysis/study.hpp"

namespace klens {

StudyRunner::StudyRunner(std::shared_ptr<const StudySpec> spec, const StudyProgress& so_far,
                         const std::shared_ptr<KernelCache>& kernels, std::function<bool()> cancelled)
    : spec_(std::move(spec)),
      benchmark_(kernels, *spec_->picture, spec_->before, std::move(cancelled)),
      book_(kernels->context()),
      tuner_(spec_->stage, spec_->options, book_.remembered(*spec_->stage.filter)),
      swept_(so_far.trials) {
    tuner_.resume(so_far.trials, so_far.best, so_far.spent);
}

StudyProgress StudyRunner::step(bool stopping) {
    if (!spec_->sweep.empty()) return sweep_step(stopping);
    if (stopping) tuner_.stop();
    const bool has_more = tuner_.step(benchmark_);
    StudyProgress progress{tuner_.trials(), tuner_.best(), tuner_.progress(), tuner_.spent()};
    if (!has_more) progress.conclusion = tuner_.conclude(book_);
    return progress;
}

StudyProgress StudyRunner::sweep_step(bool stopping) {
    const auto& sweep = spec_->sweep;
    if (!reference_) {
        benchmark_.run(spec_->stage);
        reference_ = benchmark_.result();
    }
    if (swept_.empty()) {
        swept_.push_back(measure_trial(benchmark_, "the present settings", spec_->stage, *reference_));
    } else if (!stopping) {
        const auto& [label, stage] = sweep.at(swept_.size() - 1);
        swept_.push_back(measure_trial(benchmark_, label, stage, *reference_));
    }
    StudyProgress progress{swept_, 0,
                           static_cast<double>(swept_.size()) / static_cast<double>(sweep.size() + 1)};
    if (stopping || swept_.size() > sweep.size())
        progress.conclusion = "Errors are measured from the present settings. Click a point to see it.";
    return progress;
}

}  // namespace klens
