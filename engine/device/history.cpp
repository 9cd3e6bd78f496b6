#include "device/history.hpp"

namespace klens {
namespace {

/// Enough to bypass a stage and bring it back.
constexpr int runs_kept_idle = 16;

}  // namespace

MemoryRef History::recall(const std::string& name, const Moment& moment, const ResourceShape& shape) const {
    MemoryRef found;
    for (auto at = entries_.lower_bound({name, 0}); at != entries_.end() && at->first.first == name; ++at) {
        const Entry& entry = at->second;
        const std::int64_t age = moment.frame - entry.moment.frame;
        if (moment.frame <= moment.since || entry.moment.since != moment.since || entry.shape != shape ||
            age < 0 || age > 1)
            continue;
        const MemoryRef& memory = age == 0 ? entry.previous : entry.next;
        if (entry.moment.track == moment.track) return memory;
        if (!found) found = memory;
    }
    return found;
}

void History::remember(const std::string& name, const Moment& moment, const ResourceShape& shape,
                       MemoryRef previous, MemoryRef next) {
    entries_[{name, moment.track}] = {moment, shape, std::move(previous), std::move(next)};
}

void History::keep(const std::string& name, const Moment& moment) {
    if (const auto found = entries_.find({name, moment.track}); found != entries_.end())
        found->second.idle_runs = 0;
}

void History::end_run() {
    for (auto& entry : entries_) ++entry.second.idle_runs;
    std::erase_if(entries_, [](const auto& entry) { return entry.second.idle_runs > runs_kept_idle; });
}

}  // namespace klens
