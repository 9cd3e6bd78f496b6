#include "executor/result_cache.hpp"

#include <algorithm>

namespace klens {

const ResultCache::Result* ResultCache::find(const std::string& key) const {
    const auto found = results_.find(key);
    return found == results_.end() ? nullptr : &found->second;
}

void ResultCache::add(const std::string& key, Result result, const std::set<std::string>& pinned) {
    result.age = ++added_;
    results_[key] = std::move(result);
    std::size_t bytes = 0;
    std::vector<Result*> evictable;
    for (auto& [name, kept] : results_) {
        if (kept.memory.empty()) continue;
        bytes += kept.bytes;
        if (name != key && !pinned.contains(name)) evictable.push_back(&kept);
    }
    std::ranges::sort(evictable, {}, &Result::age);
    for (Result* oldest : evictable) {
        if (bytes <= budget_bytes_) break;
        bytes -= oldest->bytes;
        oldest->memory.clear();
    }
}

void ResultCache::keep_only(const Plan& plan, const std::function<bool(const Result&)>& outdated) {
    std::map<std::string, Result> kept;
    std::vector<bool> is_stale(plan.resources.size());
    for (const Segment& segment : plan.segments) {
        const auto found = results_.find(segment.key);
        if ((found != results_.end() && outdated(found->second)) ||
            std::ranges::any_of(segment.inputs(), [&](ResourceId id) { return is_stale[id]; })) {
            for (const ResourceId id : segment.outputs()) is_stale[id] = true;
        } else if (found != results_.end()) {
            kept.insert(results_.extract(found));
        }
    }
    results_ = std::move(kept);
}

}  // namespace klens
