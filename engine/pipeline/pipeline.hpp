#pragma once

#include <functional>
#include <map>
#include <span>

#include "pipeline/result_cache.hpp"
#include "pipeline/segments.hpp"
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

/// Runs chains on one context, and keeps stages' results so that an edit reruns only what follows it.
/// One thread at a time may use it.
class Pipeline {
public:
    /// Pipelines on one thread may share `kernels`.
    explicit Pipeline(std::shared_ptr<KernelCache> kernels);

    /// Builds what is missing and enqueues the kernels. Results that these tasks do not use are dropped.
    void enqueue(std::span<const Task> wanted, RunOptions options = {});
    /// Waits for the last enqueue(), and reports on it.
    RunReport finish();

    [[nodiscard]] const std::shared_ptr<KernelCache>& kernels() const { return kernels_; }

private:
    /// A task, as it is to run.
    struct Course {
        Task task;
        std::vector<Segment> segments;
        std::vector<std::string>
            keys;  ///< For each segment, a name for its result that covers all it depends on.
    };

    Course course_for(Task task, RunOptions options);
    void enqueue_course(const Course& course, std::size_t index, RunOptions options);
    std::size_t resume(const Course& course, Step& step);
    void enqueue_segment(const Chain& chain, const Segment& segment, Step& step, const SurfaceRef& target,
                         RunOptions options);

    Context context_;
    std::shared_ptr<KernelCache> kernels_;
    TuningBook tunings_;
    Dispatcher dispatcher_;
    ClockCheck clock_check_;
    Segmenter segmenter_;
    ResultCache results_;
};

}  // namespace klens
