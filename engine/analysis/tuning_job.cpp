#include "analysis/tuning_job.hpp"

namespace klens {

TuningJob::TuningJob(std::shared_ptr<const TuningSpec> spec, const TuningProgress& so_far,
                     const std::shared_ptr<KernelCache>& kernels, std::function<bool()> cancelled)
    : spec_(std::move(spec)),
      benchmark_(kernels, *spec_->picture, spec_->before, std::move(cancelled), spec_->moment),
      book_(kernels->context()),
      tuner_(spec_->stage, spec_->options, book_.remembered(*spec_->stage.filter)) {
    tuner_.resume(so_far.trials, so_far.best, so_far.spent);
}

TuningProgress TuningJob::step(bool stopping) {
    if (stopping) tuner_.stop();
    const bool has_more = tuner_.step(benchmark_);
    TuningProgress progress{tuner_.trials(), tuner_.best(), tuner_.progress(), tuner_.spent()};
    if (!has_more) progress.conclusion = tuner_.conclude(book_);
    return progress;
}

}  // namespace klens
