#pragma once

#include "executor/kernel_cache.hpp"

namespace klens {

/// A launch that has been made.
struct LaunchRecord {
    PassTiming timing;
    std::shared_ptr<const PendingBuild> pending;  ///< The program that it stood in for.
    bool is_probe = false;
    bool may_repeat = false;  ///< Its filter has loops, or runs in strips.
};

using LaunchRecords = std::vector<std::shared_ptr<LaunchRecord>>;

/// What segments have given, by their keys, so that an edit reruns only what follows it. Their timings are
/// all kept, and as many of their pictures as a budget allows.
class ResultCache {
public:
    struct Result {
        std::vector<MemoryRef> memory;  ///< For Segment::outputs(). Empty once the pictures have been let go.
        std::size_t bytes = 0;
        LaunchRecords launches;
        std::uint64_t age = 0;
    };

    explicit ResultCache(std::size_t budget_bytes) : budget_bytes_(budget_bytes) {}

    /// Null if it is not known.
    [[nodiscard]] const Result* find(const std::string& key) const;
    /// Makes room by letting go of the oldest pictures, other than this one and those that are `pinned`.
    void add(const std::string& key, Result result, const std::set<std::string>& pinned);
    /// Keeps the plan's results, but for those that are `outdated` or follow from one. Drops all others.
    void keep_only(const Plan& plan, const std::function<bool(const Result&)>& outdated);
    void clear() { results_.clear(); }

private:
    std::size_t budget_bytes_;
    std::map<std::string, Result> results_;
    std::uint64_t added_ = 0;
};

}  // namespace klens
