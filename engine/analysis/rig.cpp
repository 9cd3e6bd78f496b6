#include "analysis/rig.hpp"

namespace klens {

Rig::Rig(const std::shared_ptr<KernelCache>& kernels, const Image& picture, Chain before,
         const Pacing* pacing)
    : runner_(kernels), before_(applied_stages(std::move(before))), pacing_(pacing) {
    runner_.load(picture);
}

std::vector<PassTiming> Rig::run(const Stage& stage) {
    if (pacing_ != nullptr && pacing_->superseded()) throw Abandoned();
    Chain chain = before_;
    chain.emplace_back(stage).bypassed = false;
    RunReport report = runner_.run(chain, {.apart = true, .pacing = pacing_});
    times_suspect_ = times_suspect_ || report.times_suspect;
    std::erase_if(report.passes,
                  [&](const PassTiming& pass) { return pass.converts || pass.stage != before_.size(); });
    return report.passes;
}

Milliseconds Rig::time(const Stage& stage) {
    Milliseconds on_device{};
    const Milliseconds on_host = host_time([&] { on_device = time_of_fresh(run(stage)); });
    return times_suspect_ ? on_host : on_device;
}

}  // namespace klens
