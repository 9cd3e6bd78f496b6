#pragma once

#include <functional>
#include <map>
#include <span>

#include "pipeline/dispatcher.hpp"
#include "pipeline/tuning_book.hpp"

namespace klens {

/// A picture to filter. Its pixels must not change: results are cached under its identity.
struct Source {
    Source(Surface pixels, bool is_opaque);

    Surface surface;
    Depth depth;  ///< What results are rounded to; the surface may be more precise.
    bool opaque;
    std::uint64_t identity;  ///< Unique in the process, and shared by copies.

    [[nodiscard]] Shape shape() const { return {surface.layout.size, depth}; }
};

/// Apply `chain` to `source` and leave the result in `target`, which must have its result_shape().
struct Task {
    Source source;
    Chain chain;                    ///< With no bypassed stages.
    std::optional<Surface> target;  ///< Unset: run nothing, but hold on to the chain's cached results.
};

/// Runs chains on one context, and keeps each stage's result so that an edit reruns only what follows it.
/// One thread at a time may use it.
class Pipeline {
public:
    /// Pipelines on one thread may share `kernels`.
    explicit Pipeline(std::shared_ptr<KernelCache> kernels);

    /// Builds what is missing and enqueues the kernels. Results that these tasks do not use are dropped.
    void enqueue(std::span<const Task> wanted, RunOptions options = {});
    /// Waits for the queue to drain, and reports on the last enqueue().
    RunReport finish();

    [[nodiscard]] const std::shared_ptr<KernelCache>& kernels() const { return kernels_; }

private:
    struct StageResult {
        Step after;
        std::vector<Launch> launches;
        std::vector<BuildWish> wishes;  ///< The specialised builds that it did without.
    };

    void drop_stale_results(const std::vector<std::vector<std::string>>& keys, RunOptions options);
    void enqueue_task(const Task& task, std::size_t index, const std::vector<std::string>& keys,
                      RunOptions options);

    Context context_;
    std::shared_ptr<KernelCache> kernels_;
    TuningBook tunings_;
    Dispatcher dispatcher_;
    ClockCheck clock_check_;
    std::map<std::string, StageResult> results_;
};

}  // namespace klens
