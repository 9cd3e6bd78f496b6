#include "analysis/stage_benchmark.hpp"

namespace klens {

StageBenchmark::StageBenchmark(const std::shared_ptr<KernelCache>& kernels, const Image& picture,
                               Chain before, std::function<bool()> cancelled, Moment moment)
    : runner_(kernels),
      before_(std::move(before)),
      cancelled_(std::move(cancelled)),
      moment_(moment),
      analyzer_(kernels) {
    for (Stage& stage : before_) stage.shown.reset();
    runner_.load(picture);
}

std::vector<PassTiming> StageBenchmark::run(const Stage& stage, const Chain& after) {
    if (cancelled_ && cancelled_()) throw Cancelled();
    Chain chain = before_;
    chain.emplace_back(stage).bypassed = false;
    if (after.empty()) chain.back().shown.reset();
    chain.insert(chain.end(), after.begin(), after.end());
    RunReport report = runner_.run(chain, {.apart = true, .moment = moment_});
    const auto index = static_cast<std::size_t>(std::ranges::count(before_, false, &Stage::bypassed));
    times_suspect_ = times_suspect_ || report.times_suspect;
    std::erase_if(report.passes,
                  [&](const PassTiming& pass) { return pass.converts || pass.stage != index; });
    return report.passes;
}

Milliseconds StageBenchmark::time(const Stage& stage) {
    Milliseconds on_device{};
    const Milliseconds on_host = host_time([&] { on_device = time_of_fresh(run(stage)); });
    return times_suspect_ ? on_host : on_device;
}

Milliseconds StageBenchmark::median_time(const Stage& stage, Milliseconds budget) {
    runner_.pipeline().kernels()->wait_until_idle();
    const Clock::time_point start = Clock::now();
    std::vector<Milliseconds> times{time(stage)};
    while (times.size() < 15 && Clock::now() - start < (times.size() < 3 ? 20 : 1) * budget)
        times.push_back(time(stage));
    return median(times);
}

void StageBenchmark::set_reference(const Image& reference) {
    reference_ = Transfers(runner_.context()).upload(reference);
}

Metrics StageBenchmark::score(const CompareOptions& options) {
    return analyzer_.compare(reference_, runner_.result_surface(), options);
}

}  // namespace klens
