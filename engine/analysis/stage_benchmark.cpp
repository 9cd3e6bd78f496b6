#include "analysis/stage_benchmark.hpp"

namespace klens {

StageBenchmark::StageBenchmark(const std::shared_ptr<KernelCache>& kernels, const Image& picture,
                               Chain before, std::function<bool()> cancelled)
    : runner_(kernels), before_(applied_stages(std::move(before))), cancelled_(std::move(cancelled)) {
    runner_.load(picture);
}

std::vector<PassTiming> StageBenchmark::run(const Stage& stage) {
    if (cancelled_ && cancelled_()) throw Cancelled();
    Chain chain = before_;
    chain.emplace_back(stage).bypassed = false;
    RunReport report = runner_.run(chain, {.apart = true});
    times_suspect_ = times_suspect_ || report.times_suspect;
    std::erase_if(report.passes,
                  [&](const PassTiming& pass) { return pass.converts || pass.stage != before_.size(); });
    return report.passes;
}

Milliseconds StageBenchmark::time(const Stage& stage) {
    Milliseconds on_device{};
    const Milliseconds on_host = host_time([&] { on_device = time_of_fresh(run(stage)); });
    return times_suspect_ ? on_host : on_device;
}

}  // namespace klens
