#pragma once

#include "pipeline/dispatcher.hpp"

namespace klens {

/// What the segments of chains have given, so that an edit reruns only what follows it. Their timings are all
/// kept, and as many of their pictures as a budget allows.
class ResultCache {
public:
    struct Result {
        Step after;  ///< Its `current` is null once the picture has been let go.
        std::vector<Launch> launches;
        std::vector<BuildWish> wishes;  ///< The specialised builds that it did without.
        std::uint64_t age = 0;
    };

    explicit ResultCache(std::size_t budget_bytes) : budget_bytes_(budget_bytes) {}

    /// Null if it is not known.
    [[nodiscard]] const Result* find(const std::string& key) const;
    /// Makes room by letting go of the oldest pictures, other than this one and that of `spared`.
    void add(const std::string& key, Result result, const std::string& spared);
    /// Of each chain, keeps those before the first that is `outdated`. Drops all others.
    void keep_only(const std::vector<std::vector<std::string>>& chains,
                   const std::function<bool(const Result&)>& outdated);
    void clear() { results_.clear(); }

private:
    std::size_t budget_bytes_;
    std::map<std::string, Result> results_;
    std::uint64_t added_ = 0;
};

}  // namespace klens
