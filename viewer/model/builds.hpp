#pragma once

#include "analysis/verdict.hpp"

namespace klens {

struct Model;

/// A version of a user's file that has run.
struct Build {
    std::shared_ptr<const Filter> filter;  ///< Null once it is too old to be listed.
    int number = 1;                        ///< Among those of its file and kernel.
    std::chrono::system_clock::time_point made = std::chrono::system_clock::now();
    bool pinned = false;  ///< Later builds are compared with it, instead of the one before them.

    std::optional<std::size_t> against;  ///< The build that the next three refer to.
    std::optional<Verdict> verdict;
    std::string failure;  ///< Why there is no verdict.
    std::string conditions;
};

/// A build that has yet to be compared with its baseline.
struct PendingVerdict {
    std::size_t build = 0;
    std::size_t against = 0;
    ComparisonJob job;
    bool baseline_failed = false;  ///< With these settings, so it must not be run again.
    std::string conditions;
};

/// Lists those of `ran` that are the present code of a stage, unless they are listed already.
void note_builds(Model& model, const std::vector<std::shared_ptr<const Filter>>& ran);

/// The builds of this filter's file and kernel, newest first.
std::vector<std::size_t> builds_of(const Model& model, const Filter& filter);

/// Unpins the others of its file; or itself, if it is pinned.
void toggle_pin(Model& model, std::size_t build);

std::optional<PendingVerdict> next_pending_verdict(const Model& model);

/// What decides a stage's compiled code.
struct CodeSubject {
    Stage stage;
    std::optional<Stage> earlier;  ///< With the build that its verdict is against.
    Shape input;
    int device = 0;

    bool operator==(const CodeSubject&) const = default;
};

/// Of the selected stage; unset if there is none, or it does not run.
std::optional<CodeSubject> code_subject(const Model& model);

/// The edited chain as it is with that build's code.
Chain chain_with_build(const Model& model, std::size_t build);

/// For example "1.8x faster (±3%), pixels identical".
std::string verdict_text(const Model& model, std::size_t build);

}  // namespace klens
