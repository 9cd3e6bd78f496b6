#include "experiment.hpp"

namespace klens {

Experiment::Experiment(std::shared_ptr<const StudyOrder> order, const std::shared_ptr<KernelCache>& kernels,
                       const Pacing& pacing)
    : order_(std::move(order)),
      rig_(kernels, *order_->picture, order_->before, &pacing),
      book_(kernels->context()),
      tuner_(order_->stage, order_->options, book_.remembered(*order_->stage.filter)) {}

StudyProgress Experiment::step(bool stopping) {
    if (!order_->sweep.empty()) return sweep_step(stopping);
    if (stopping) tuner_.stop();
    const bool goes_on = tuner_.step(rig_);
    return {tuner_.trials(), tuner_.best(), tuner_.progress(), goes_on ? "" : tuner_.conclude(book_)};
}

StudyProgress Experiment::sweep_step(bool stopping) {
    const auto& sweep = order_->sweep;
    if (swept_.empty()) {
        rig_.run(order_->stage);
        reference_ = rig_.result();
        swept_.push_back(measure_trial(rig_, "the present settings", order_->stage, reference_));
    } else if (!stopping) {
        const auto& [label, stage] = sweep.at(swept_.size() - 1);
        swept_.push_back(measure_trial(rig_, label, stage, reference_));
    }
    const bool ended = stopping || swept_.size() > sweep.size();
    return {swept_, 0, static_cast<double>(swept_.size()) / static_cast<double>(sweep.size() + 1),
            ended ? "Errors are measured from the present settings. Click a point to see it." : ""};
}

}  // namespace klens
