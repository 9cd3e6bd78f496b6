#include "executor/result_cache.hpp"

#include <algorithm>

namespace klens {

const ResultCache::Result* ResultCache::find(const std::string& key) const {
    const auto found = results_.find(key);
    return found == results_.end() ? nullptr : &found->second;
}

void ResultCache::add(const std::string& key, Result result, const std::string& pinned_key) {
    result.age = ++added_;
    results_[key] = std::move(result);
    std::size_t bytes = 0;
    std::vector<Result*> evictable;
    for (auto& [name, kept] : results_) {
        if (!kept.memory) continue;
        bytes += kept.bytes;
        if (name != key && name != pinned_key) evictable.push_back(&kept);
    }
    std::ranges::sort(evictable, {}, &Result::age);
    for (Result* oldest : evictable) {
        if (bytes <= budget_bytes_) break;
        bytes -= oldest->bytes;
        oldest->memory.reset();
    }
}

void ResultCache::keep_only(const Plan& plan, const std::function<bool(const Result&)>& outdated) {
    std::map<std::string, Result> kept;
    std::optional<std::size_t> outdated_task;
    for (const Segment& segment : plan.segments) {
        const auto found = results_.find(segment.key);
        if (found == results_.end() || outdated_task == segment.task) continue;
        if (outdated(found->second)) {
            outdated_task = segment.task;
        } else {
            kept.insert(results_.extract(found));
        }
    }
    results_ = std::move(kept);
}

}  // namespace klens
