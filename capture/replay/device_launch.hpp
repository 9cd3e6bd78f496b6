#pragma once

#include "debugger/subject.hpp"
#include "format/recording.hpp"
#include "replay/outcome.hpp"

namespace klens::capture {

/// A recorded launch with its memory on a device. Arguments that shared memory in the program share it here.
/// Its calls throw Error or cl::Error.
class DeviceLaunch {
public:
    /// With `guarded`, each buffer lies between margins that overruns() looks at.
    DeviceLaunch(Context context, const RecordedLaunch& launch, KernelName name, cl::Kernel kernel,
                 Contents inputs, bool guarded = false);

    /// From its inputs, each time. `local` takes the place of the recorded work-group.
    Milliseconds run(const std::optional<Sizes>& local = {});
    [[nodiscard]] Contents outputs() const;
    [[nodiscard]] const Contents& inputs() const { return inputs_; }
    [[nodiscard]] const cl::Kernel& kernel() const { return kernel_; }
    [[nodiscard]] const KernelName& name() const { return name_; }
    /// What its kernel gets.
    [[nodiscard]] std::vector<debug::Parameter> parameters() const;
    /// Gives those arguments their inputs again, or with none all.
    void restore(const std::optional<std::vector<std::size_t>>& arguments = {}) const;

    struct Overrun {
        std::size_t argument = 0;
        std::int64_t offset = 0;  ///< Of the first byte, from the buffer's start.
    };
    [[nodiscard]] std::vector<Overrun> overruns() const;

private:
    struct Guarded {
        std::size_t argument = 0;
        cl::Buffer whole;
        std::size_t bytes = 0;  ///< Between the margins.
    };

    void check_arguments() const;
    void allocate(const std::vector<std::size_t>& sharing, bool guarded);
    [[nodiscard]] cl::Memory make_image(const argument::Memory& memory, cl_mem parent) const;
    void transfer(std::size_t argument, const char* from, char* to) const;
    void set_arguments();

    Context context_;
    const RecordedLaunch& launch_;
    KernelName name_;
    cl::Kernel kernel_;
    Contents inputs_;
    std::vector<cl::Memory> parents_;
    std::vector<cl::Memory> memory_;  ///< By argument.
    std::vector<cl::Sampler> samplers_;
    std::vector<Guarded> guarded_;
};

}  // namespace klens::capture
