#pragma once

#include "device/program.hpp"
#include "executor/memory_pool.hpp"
#include "executor/timing.hpp"

namespace klens {

/// Boxes of work-items: left, top, right and bottom. See kernels/include/klens_slice.h.
struct Slice {
    cl_int4 up_to{};
    cl_int4 done{};
};

/// A launch with its plan's resources, and the memory that stands for each.
struct BoundLaunch {
    const Launch& launch;
    std::span<const Resource> resources;
    std::span<const MemoryRef> memory;
};

/// A launch in the queue.
struct Enqueued {
    cl::Event event;           ///< Null if it is not timed.
    bool may_compile = false;  ///< A CPU driver compiles once more for each shape of launch.
    /// Its start and end, on a device that has no clock.
    std::optional<std::pair<Clock::time_point, Clock::time_point>> on_host;
};

KernelName name_of(const Program& program);
std::string build_options_for(const Context& context, const Variant& variant);
cl::Sampler make_sampler(const Context& context, SamplerMode mode);

/// A built program's kernel. One thread at a time may launch it.
class Kernel {
public:
    enum class Timing : std::uint8_t { On, Off };

    /// Throws BuildError.
    Kernel(const Context& context, const Program& program);

    /// The launch's work-group, as far as this kernel allows it. Unset where the driver chooses.
    [[nodiscard]] std::optional<Size> local_size(const Launch& launch) const;
    /// A sliced program covers all unless it is given a `slice`.
    Enqueued enqueue(const cl::CommandQueue& queue, const BoundLaunch& bound,
                     const std::optional<Slice>& slice = {}, Timing timing = Timing::On);

    [[nodiscard]] const KernelName& name() const { return name_; }
    [[nodiscard]] bool is_sliced() const { return sliced_; }
    [[nodiscard]] const BuiltProgram& program() const { return program_; }
    [[nodiscard]] const std::shared_ptr<const KernelInfo>& info() const { return info_; }

private:
    void check_local_memory() const;
    void set_arguments(const BoundLaunch& bound, const std::optional<Slice>& slice);

    Context context_;
    KernelName name_;
    bool sliced_;
    BuiltProgram program_;
    cl::Kernel handle_;
    std::shared_ptr<const KernelInfo> info_;
    std::optional<Size> required_group_;
    std::size_t group_limit_ = 1;
    std::map<cl_uint, cl::Sampler> samplers_;  ///< By argument. A program's modes never change.
    std::pair<Size, std::optional<Size>> last_sizes_;
};

/// Waits for the launch to end, or with no event for the whole queue, and has it on the activity board
/// meanwhile.
void wait_for_launch(const Context& context, const Enqueued& enqueued, const KernelName& name);

/// Fills in the device's times, from the launch's slices.
void read_times(PassTiming& timing, std::span<const Enqueued> completed);

}  // namespace klens
