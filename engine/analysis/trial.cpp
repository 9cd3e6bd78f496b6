#include "analysis/trial.hpp"

#include <fmt/format.h>

#include "pipeline/tiles.hpp"

namespace klens {

Trial make_trial(StageBenchmark& benchmark, std::string label, const Stage& stage,
                 const std::function<void(Trial&)>& measure) {
    Trial trial{std::move(label), stage};
    try {
        measure(trial);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        if (benchmark.has_lost_device())
            throw Error(fmt::format("with {}, {}", trial.label, describe(error)));
        trial.error = describe(error);
        trial.rejected = true;
    }
    return trial;
}

Scorer::Scorer(std::shared_ptr<const ScoringSetup> setup, const std::shared_ptr<KernelCache>& kernels,
               std::function<bool()> cancelled)
    : setup_(std::move(setup)),
      benchmark_(kernels, *setup_->picture, setup_->before, std::move(cancelled), setup_->moment) {
    if (setup_->reference) benchmark_.set_reference(render(kernels, *setup_->reference).picture);
}

Trial Scorer::score(const Candidate& candidate) {
    return make_trial(benchmark_, candidate.label, candidate.stage, [&](Trial& trial) {
        trial.passes = benchmark_.run(candidate.stage, setup_->after);
        if (setup_->reference) trial.scores = benchmark_.score({setup_->region, candidate.flip});
        trial.time = candidate.quick ? benchmark_.median_time(candidate.stage, Milliseconds(1))
                                     : benchmark_.median_time(candidate.stage);
    });
}

}  // namespace klens
