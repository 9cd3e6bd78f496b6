#pragma once

#include "executor/result_cache.hpp"
#include "executor/run_control.hpp"
#include "executor/speed_history.hpp"

namespace klens {

/// The driver has ended a launch with an error. OpenCL promises nothing of its context after that.
class KernelTerminated : public Error {
public:
    using Error::Error;
};

/// Takes the place of a launch, with its memory ready and the queue empty. Calling the last argument makes
/// the launch as planned, and waits for it.
using LaunchInterceptor =
    std::function<void(const Plan&, const Segment&, const BoundLaunch&, const std::function<void()>&)>;

struct ExecuteOptions {
    /// Run the segments whose results are cached, too.
    bool recompute = false;
    /// It must be set for a plan with slicing.
    const RunControl* control = nullptr;
    /// To compile in the background afterwards, besides the programs that launches stood in for.
    PendingBuilds pending;
    /// Filters that remember take from the context's history, and add to it. Otherwise they have a copy of it
    /// as this executor first found it, so that its runs replay one state.
    bool keeps_history = false;
    /// It gets the stages' own launches.
    LaunchInterceptor interceptor;
    /// Otherwise the report may lack launches. An event costs NVIDIA's driver 8 microseconds.
    bool timed = true;
    /// Called once no later command reads the first task's source, which may then be released.
    std::function<void()> after_source;
};

/// Builds, allocates, caches, launches and times what a plan says. One thread at a time may use it.
class Executor {
public:
    /// Executors on one thread may share `kernels`.
    explicit Executor(std::shared_ptr<KernelCache> kernels);

    /// Enqueues all that the plan's targets need. `externals` has the memory for each slot; a task whose
    /// target is null does not run, but keeps its cached results. All other cached results are dropped. The
    /// plan must stay as it is until finish(). Throws Error, naming the kernel, or Cancelled; nothing is
    /// running then.
    void enqueue(const Plan& plan, std::span<const cl::Memory> externals, ExecuteOptions options = {});
    /// Waits for the last enqueue(), and reports on it. Throws Error, naming the kernel.
    RunReport finish();

    RunReport run(const Plan& plan, std::span<const cl::Memory> externals, ExecuteOptions options = {}) {
        enqueue(plan, externals, std::move(options));
        return finish();
    }

private:
    struct InFlight {
        const Launch* launch;
        const Program* program;
        std::shared_ptr<Kernel> kernel;
        std::shared_ptr<LaunchRecord> record;
        std::vector<Enqueued> slices;
        double share = 1;
    };

    /// The state between enqueue() and the end of finish().
    struct Run {
        const Plan* plan = nullptr;
        std::span<const cl::Memory> externals;
        ExecuteOptions options;
        std::vector<MemoryRef> memory;  ///< By resource.
        /// By resource: the last command of this task's to use it, counted through the plan.
        std::vector<std::optional<std::size_t>> last_uses;
        LaunchRecords records;
        std::vector<InFlight> in_flight;
        /// The last launch, if any since the last wait has no event.
        std::optional<std::pair<const Program*, std::shared_ptr<Kernel>>> untimed;
        Clock::time_point last_launch_began;
        RunReport report;
    };

    [[nodiscard]] bool awaits_fusion(const Segment& segment) const;
    [[nodiscard]] bool is_outdated(const ResultCache::Result& result) const;
    void enqueue_task(std::optional<std::size_t> task);
    std::set<std::string> hold_cached_inputs(const std::vector<bool>& runs);
    void reuse_segment(const Segment& segment);
    void enqueue_segment(const Segment& segment, std::size_t position, const std::set<std::string>& pinned);
    void enqueue_command(const Segment& segment, const QueueCommand& command);
    History& history();
    void allocate(ResourceId id);
    void release(ResourceId id);
    const Program& choose_program(const Launch& launch, Speed speed);
    void enqueue_launch(const Segment& segment, const Launch& launch);
    void complete(const InFlight& done);
    void wait_for_launches();

    Context context_;
    std::shared_ptr<KernelCache> kernels_;
    MemoryPool pool_;
    ResultCache results_;
    SpeedHistory speeds_;
    std::optional<History> own_history_;
    ClockCheck clock_check_;
    Run run_;
};

}  // namespace klens
