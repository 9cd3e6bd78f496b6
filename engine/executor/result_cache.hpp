#pragma once

#include "executor/kernel_cache.hpp"

namespace klens {

/// A launch that has been made.
struct LaunchRecord {
    PassTiming timing;
    std::shared_ptr<const PendingBuild> pending;  ///< The program that it stood in for.
};

using LaunchRecords = std::vector<std::shared_ptr<LaunchRecord>>;

/// What segments have given, by their keys, so that an edit reruns only what follows it. Their timings are
/// all kept, and as many of their pictures as a budget allows.
class ResultCache {
public:
    struct Result {
        MemoryRef memory;  ///< Null once the picture has been let go.
        std::size_t bytes = 0;
        LaunchRecords launches;
        std::uint64_t age = 0;
    };

    explicit ResultCache(std::size_t budget_bytes) : budget_bytes_(budget_bytes) {}

    /// Null if it is not known.
    [[nodiscard]] const Result* find(const std::string& key) const;
    /// Makes room by letting go of the oldest pictures, other than this one and that of `pinned_key`.
    void add(const std::string& key, Result result, const std::string& pinned_key);
    /// Of each task in the plan, keeps the results before the first that is `outdated`. Drops all others.
    void keep_only(const Plan& plan, const std::function<bool(const Result&)>& outdated);
    void clear() { results_.clear(); }

private:
    std::size_t budget_bytes_;
    std::map<std::string, Result> results_;
    std::uint64_t added_ = 0;
};

}  // namespace klens
