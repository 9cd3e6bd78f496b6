#include "pipeline/result_cache.hpp"

namespace klens {

const ResultCache::Result* ResultCache::find(const std::string& key) const {
    const auto found = results_.find(key);
    return found == results_.end() ? nullptr : &found->second;
}

void ResultCache::add(const std::string& key, Result result, const std::string& spared) {
    result.age = ++added_;
    result.after.original.reset();
    results_[key] = std::move(result);
    std::size_t bytes = 0;
    std::vector<Result*> dispensable;
    for (auto& [name, kept] : results_) {
        if (!kept.after.current) continue;
        bytes += kept.after.current->layout.bytes();
        if (name != key && name != spared) dispensable.push_back(&kept);
    }
    std::ranges::sort(dispensable, {}, &Result::age);
    for (Result* oldest : dispensable) {
        if (bytes > budget_bytes_) bytes -= std::exchange(oldest->after.current, nullptr)->layout.bytes();
    }
}

void ResultCache::keep_only(const std::vector<std::vector<std::string>>& chains,
                            const std::function<bool(const Result&)>& outdated) {
    std::map<std::string, Result> kept;
    for (const std::vector<std::string>& chain : chains) {
        for (const std::string& key : chain) {
            const auto found = results_.find(key);
            if (found == results_.end()) continue;
            if (outdated(found->second)) break;
            kept.insert(results_.extract(found));
        }
    }
    results_ = std::move(kept);
}

}  // namespace klens
