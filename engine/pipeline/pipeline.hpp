#pragma once

#include <list>

#include "executor/executor.hpp"
#include "pipeline/device_reading.hpp"
#include "pipeline/tuning_book.hpp"
#include "plan/fusion.hpp"

namespace klens {

struct RunOptions {
    /// Use a general kernel, or unfused ones, until the specialised one has been built in the background.
    bool interactive = false;
    /// Run the stages that are unchanged, too.
    bool recompute = false;
    /// Give each stage its own kernel and time, where neighbours would be fused.
    bool apart = false;
    /// As in PlanOptions.
    std::optional<float> stale_level;

    /// If it is set, kernels that may be slow run in slices.
    const RunControl* control = nullptr;
    /// These three are as in PlanOptions.
    bool unclipped = false;
    bool thumbnails = false;
    std::optional<std::size_t> strip_bytes;

    /// For a Runner. A Pipeline's tasks each have their own.
    Moment moment;
    /// For a Runner, which then has no picture loaded: its memory goes back once it has been read. Every
    /// stage must be a built-in, since others may be planned and run again.
    bool releases_source = false;
    /// These three are as in ExecuteOptions.
    bool keeps_history = false;
    LaunchInterceptor interceptor;
    bool timed = true;
};

/// A task over a picture that no earlier task had, with an empty chain and a target in the same form.
Task new_task(const Layout& source, bool opaque);

/// What a Runner would ask for such a picture, to plan with.
Task task_for(const DeviceDescription& device, Shape shape, Traits traits, const Chain& chain);

/// The one way from chains to launches: it applies tunings, makes or patches a plan, and has it executed. One
/// thread at a time may use it.
class Pipeline {
public:
    /// Pipelines on one thread may share `kernels`.
    explicit Pipeline(std::shared_ptr<KernelCache> kernels);

    /// The plan for the next enqueue(). Fused kernels are built now, since their stages run apart if that
    /// fails. Throws Error.
    const Plan& prepare(std::vector<Task> tasks, const RunOptions& options = {});
    /// These are as Executor's.
    void enqueue(std::span<const cl::Memory> externals, std::function<void()> after_source = {});
    RunReport finish() { return executor_.finish(); }

    [[nodiscard]] const std::shared_ptr<KernelCache>& kernels() const { return kernels_; }
    [[nodiscard]] FusedFilters& fused_filters() { return fused_; }
    /// How often a plan has been made rather than patched.
    [[nodiscard]] std::size_t plans_made() const { return plans_made_; }

private:
    const Plan& plan_for(const std::vector<Task>& tasks, PlanOptions options);
    bool fall_back_to_images();
    const Plan& patch_or_make(const std::vector<Task>& tasks, const PlanOptions& options);
    bool can_run_fused(const Plan& plan, const Launch& launch, bool interactive);

    std::shared_ptr<KernelCache> kernels_;
    TuningBook tunings_;
    DeviceReadings readings_;
    FusedFilters fused_;
    std::set<std::string> native_images_;  ///< As in PlanOptions.
    std::list<Plan> plans_;                ///< The latest first.
    std::size_t plans_made_ = 0;
    ExecuteOptions next_run_;
    Executor executor_;
};

}  // namespace klens
