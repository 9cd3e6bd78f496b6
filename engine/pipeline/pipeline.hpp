#pragma once

#include <functional>
#include <map>
#include <span>

#include "filter/chain.hpp"
#include "pipeline/kernel_cache.hpp"
#include "pipeline/surface_pool.hpp"
#include "pipeline/timing.hpp"

namespace klens {

/// A picture to filter. Its pixels must not change: results are cached under its identity.
struct Source {
    Source(Surface pixels, bool is_opaque);

    Surface surface;
    bool opaque;
    std::uint64_t identity;  ///< Unique in the process, and shared by copies.
};

/// Apply `chain` to `source` and leave the result in `target`, which has the source's size.
struct Task {
    Source source;
    Chain chain;                    ///< With no bypassed stages.
    std::optional<Surface> target;  ///< Unset: run nothing, but hold on to the chain's cached results.
};

struct RunOptions {
    /// Use the general kernel until a specialised one has been built, instead of waiting for it.
    bool interactive = false;
    /// Run the stages that are unchanged, too.
    bool recompute = false;
};

/// Runs chains on one context, and keeps each stage's result so that an edit reruns only what follows it.
/// One thread at a time may use it.
class Pipeline {
public:
    /// `on_specialized` is called, on another thread, when an interactive run is worth repeating.
    explicit Pipeline(
        Context context, std::function<void()> on_specialized = [] {});

    /// Builds what is missing and enqueues the kernels. Results that these tasks do not use are dropped.
    void enqueue(std::span<const Task> tasks, RunOptions options = {});
    /// Waits for the queue to drain, and reports on the last enqueue().
    RunReport finish();

private:
    using SurfaceRef = std::shared_ptr<const Surface>;

    struct Launch {
        PassTiming timing;
        cl::Event event;
    };
    struct StageResult {
        SurfaceRef surface;
        std::vector<Launch> launches;
        std::vector<BuildWish> wishes;  ///< The specialised builds that it did without.
    };
    /// What the passes of one stage have in common.
    struct Step {
        std::size_t task = 0;
        std::size_t stage = 0;
        Depth picture_depth = Depth::U8;
        bool opaque = false;
    };

    void drop_stale_results(const std::vector<std::vector<std::string>>& keys);
    void enqueue_task(const Task& task, std::size_t index, const std::vector<std::string>& keys);
    SurfaceRef enqueue_stage(const Stage& stage, const Step& step, const SurfaceRef& input,
                             const SurfaceRef& target);
    SurfaceRef in_form(Form form, const SurfaceRef& surface, const Step& step);
    void enqueue_conversion(const SurfaceRef& from, const SurfaceRef& to, const Step& step);
    void launch(Variant variant, const Bindings& bindings, const Step& step);

    Context context_;
    KernelCache kernels_;
    SurfacePool pool_;
    ClockCheck clock_check_;
    std::map<std::string, StageResult> results_;
    Stage copy_;
    Stage image_to_buffer_;
    Stage buffer_to_image_;

    // The run in progress.
    RunOptions options_;
    Clock::time_point last_launch_began_;
    Milliseconds building_{};
    std::vector<Launch> launches_;
    std::vector<BuildWish> wishes_;
};

}  // namespace klens
