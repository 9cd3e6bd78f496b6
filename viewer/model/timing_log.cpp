#include "model/timing_log.hpp"

#include <fmt/format.h>

#include <set>

namespace klens {
namespace {

std::vector<Update::Pass> labelled_passes(const Frame& frame) {
    const std::vector<Pane>& panes = frame.presentation.panes;
    const bool several =
        std::ranges::count_if(panes, [](const Pane& pane) { return !pane.passes.empty(); }) > 1;
    std::vector<Update::Pass> passes;
    for (std::size_t i = 0; i < panes.size(); ++i) {
        const PaneRequest& pane = frame.request.panes[i];
        for (const PassTiming& timing : panes[i].passes) {
            std::string stages;
            const Chain& chain = pane.view.chain;
            for (std::size_t at = timing.stage; at < std::min(timing.stage + timing.stages, chain.size());
                 ++at)
                stages += chain[at].filter->source_digest + format_spec(chain[at]);
            const std::string_view remark = timing.stages > 1 ? " (fused)" : "";
            const std::size_t end = timing.stage + timing.stages;
            const std::string name = timing.name +
                                     (timing.launches > 1 ? fmt::format(" \u00d7{}", timing.launches) : "") +
                                     std::string(timing.tuned ? " (tuned)" : remark) +
                                     (timing.images_as_buffers ? " (on buffers)" : "");
            const std::string place =
                pane.label.substr(0, std::min(pane.label.find(" ("), pane.label.find(':')));
            passes.push_back({
                .label = (several ? pane.label + ": " : "") + name,
                .caption =
                    several && !name.starts_with(place) ? fmt::format("{} \u00b7 {}", name, place) : name,
                .key = fmt::format("{} {} {}", i, timing.stage, timing.name),
                .setup = fmt::format("{} {} {} {} {}", pane.other_device.value_or(frame.link.device.index),
                                     timing.bytes, timing.provisional, timing.tuned, stages),
                .other_device = pane.other_device.has_value(),
                .timing = timing,
                .stage = timing.stages != 0 && end <= chain.size() ? std::optional(chain[end - 1].id)
                                                                   : std::nullopt,
            });
        }
    }
    return passes;
}

template <typename T>
void push_bounded(std::deque<T>& items, T item) {
    items.push_back(std::move(item));
    if (items.size() > TimingLog::capacity) items.pop_front();
}

}  // namespace

void TimingLog::add(const Frame& frame) {
    const Presentation& shown = frame.presentation;
    if (shown.panes.empty()) return;
    push_bounded(updates_, Update{.passes = labelled_passes(frame),
                                  .device = frame.link.device.name,
                                  .shared = frame.link.is_shared(),
                                  .transport = shown.times,
                                  .host_copy_bytes = shown.host_copy_bytes,
                                  .requested = frame.requested,
                                  .enqueued = shown.enqueued,
                                  .kernels = shown.kernel_time(),
                                  .total = frame.update,
                                  .times_suspect = shown.times_suspect});
    std::set<StageId> renewed;
    for (const Update::Pass& pass : updates_.back().passes) {
        if (!pass.stage || frame.request.grid) continue;
        if (renewed.insert(*pass.stage).second) by_stage_.erase(*pass.stage);
        by_stage_[*pass.stage].push_back(pass);
    }
    if (shown.times.upload != Milliseconds{}) last_upload_ = shown.times.upload;

    std::size_t delivered_bytes = 0;
    for (std::size_t i = 0; i < shown.panes.size(); ++i) {
        const std::vector<PassTiming>& passes = shown.panes[i].passes;
        if (!passes.empty() && !passes.back().cached) delivered_bytes += passes.back().bytes;
    }
    if (delivered_bytes == 0) return;
    const std::string setup = fmt::format("{} {}", frame.link.device.index, delivered_bytes);
    if (std::exchange(cost_setup_, setup) != setup) costs_.clear();
    push_bounded(costs_[frame.link.is_shared()],
                 shown.times.sharing + shown.times.read_back + shown.times.texture_upload);
}

std::vector<Update::Pass> TimingLog::passes_left_out(const Chain& chain) const {
    std::vector<Update::Pass> passes;
    for (const Stage& stage : chain) {
        const auto known = by_stage_.find(stage.id);
        if (known == by_stage_.end() || stage.bypassed ||
            std::ranges::count(updates_.back().passes, std::optional(stage.id), &Update::Pass::stage) != 0)
            continue;
        std::ranges::copy_if(known->second, std::back_inserter(passes), [&](const Update::Pass& pass) {
            return !pass.timing.converts && pass.setup.find(stage.filter->source_digest) != std::string::npos;
        });
    }
    return passes;
}

PassStatistics TimingLog::statistics(const Update::Pass& pass) const {
    PassStatistics statistics;
    std::vector<Milliseconds> alike;
    for (const Update& update : updates_) {
        for (const Update::Pass& earlier : update.passes) {
            if (earlier.timing.cached || earlier.key != pass.key) continue;
            statistics.history_ms.push_back(static_cast<float>(earlier.timing.duration().count()));
            if (earlier.setup == pass.setup) alike.push_back(earlier.timing.duration());
        }
    }
    if (alike.empty()) alike.push_back(pass.timing.duration());
    statistics.runs = alike.size();
    statistics.median = median(alike);
    statistics.p95 = quantile(alike, 0.95);
    return statistics;
}

std::optional<Milliseconds> TimingLog::transport_cost(bool shared) const {
    const auto found = costs_.find(shared);
    if (found == costs_.end()) return std::nullopt;
    return median(std::vector(found->second.begin(), found->second.end()));
}

}  // namespace klens
