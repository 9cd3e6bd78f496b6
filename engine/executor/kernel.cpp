#include "executor/kernel.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <thread>

#include "device/build_log.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

template <typename T>
void set_as(cl::Kernel& kernel, cl_uint index, const binding::Number& number) {
    std::array<T, 4> values{};
    std::ranges::transform(number.components, values.begin(), [](double value) {
        return std::is_floating_point_v<T> ? static_cast<T>(value) : static_cast<T>(std::llround(value));
    });
    // A three-component vector takes the room of four.
    kernel.setArg(index, sizeof(T) * (number.type.components == 3 ? 4 : number.type.components),
                  values.data());
}

void set_number(cl::Kernel& kernel, cl_uint index, const binding::Number& number) {
    constexpr std::array setters{set_as<cl_uchar>, set_as<cl_ushort>, set_as<cl_uint>,
                                 set_as<cl_ulong>, set_as<float>,     set_as<double>};
    const NumberType& type = number.type;
    const int which =
        std::countr_zero(static_cast<unsigned>(type.bytes)) + (type.scalar == Scalar::Float ? 2 : 0);
    setters.at(which)(kernel, index, number);
}

BuiltProgram build_program(const Context& context, const Variant& variant, const KernelName& name) {
    ActivityReporter reporter(context.options.activity);
    reporter.report(Phase::Building, name);
    if (context.options.activity != nullptr) ++context.options.activity->programs_built;
    const bool can_tell_usage = context.device.lists_extension("cl_nv_compiler_options");
    return {context, variant.source(), variant.build_options() + (can_tell_usage ? " -cl-nv-verbose" : ""),
            variant.filter->spec_name()};
}

}  // namespace

KernelName name_of(const Program& program) {
    const Filter& filter = *program.variant.filter;
    if (!filter.fused_from.empty()) return {filter.name, filter.fused_from, filter.has_users_parts};
    if (!filter.file) return {program.variant.pass().name, filter.name};
    // The tuner runs variants that the file does not show.
    std::vector<std::string> constants;
    for (const Tunable& tunable : filter.tunables)
        constants.push_back(fmt::format("{}={}", tunable.name, tunable.value));
    return {program.variant.pass().name,
            filter.file->filename().string() + (constants.empty() ? "" : " (" + join(constants) + ")"), true};
}

Kernel::Kernel(const Context& context, const Program& program)
    : context_(context),
      name_(name_of(program)),
      sliced_(program.variant.sliced),
      program_(build_program(context, program.variant, name_)),
      handle_(program_.handle(), program.variant.pass().name.c_str()) {
    const cl::Device& device = context.device.handle;
    AssemblerReport assembler = split_assembler_report(program_.log(), program.variant.pass().name);
    info_ = std::make_shared<KernelInfo>(KernelInfo{
        .work_group_limit = handle_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device),
        .preferred_multiple = handle_.getWorkGroupInfo<CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE>(device),
        .local_bytes = handle_.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device),
        .private_bytes = handle_.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device),
        .build_log = std::move(assembler.rest),
        .registers = assembler.registers,
        .spill_bytes = assembler.spill_bytes});
    group_limit_ = info_->work_group_limit;
    const auto required = handle_.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
    if (required[0] != 0)
        required_group_ = Size{static_cast<int>(required[0]), static_cast<int>(required[1])};
}

std::optional<Size> Kernel::local_size(const Launch& launch) const {
    if (required_group_ || !launch.local) return required_group_;
    const Size group = shrink_group(*launch.local, group_limit_);
    if (launch.checks_bounds || round_up(launch.items, group) == launch.items) return group;
    return std::nullopt;
}

Enqueued Kernel::enqueue(const cl::CommandQueue& queue, const BoundLaunch& bound,
                         const std::optional<Slice>& slice) {
    set_arguments(bound, slice);
    ActivityReporter reporter(context_.options.activity);
    reporter.report(Phase::Starting, name_);
    for (;;) {
        const std::optional<Size> group = local_size(bound.launch);
        const Size unit = group.value_or(Size{1, 1});
        const Size global = round_up(bound.launch.items, unit);
        const std::pair sizes(global, group);
        Enqueued enqueued{.may_compile =
                              context_.device.is_cpu() && std::exchange(last_sizes_, sizes) != sizes};
        try {
            queue.enqueueNDRangeKernel(handle_, cl::NullRange, cl::NDRange(global.width, global.height),
                                       group ? cl::NDRange(unit.width, unit.height) : cl::NullRange, nullptr,
                                       &enqueued.event);
            return enqueued;
        } catch (const cl::Error& error) {
            // Some drivers refuse a size that their own limit allows.
            if (error.err() != CL_INVALID_WORK_GROUP_SIZE || required_group_ || unit.area() == 1) throw;
            group_limit_ = unit.area() / 2;
        }
    }
}

void Kernel::set_arguments(const BoundLaunch& bound, const std::optional<Slice>& slice) {
    cl_uint index = 0;
    for (const Binding& argument : bound.launch.arguments) {
        if (const auto* memory = std::get_if<binding::Memory>(&argument)) {
            handle_.setArg(index, *bound.memory[memory->resource]);
            const auto* picture = std::get_if<Layout>(&bound.resources[memory->resource].shape);
            if (picture != nullptr && picture->form == Form::Cpu)
                handle_.setArg(++index, cl_int2{{picture->size.width, picture->size.height}});
        } else if (const auto* number = std::get_if<binding::Number>(&argument)) {
            set_number(handle_, index, *number);
        } else if (const auto* local = std::get_if<binding::Local>(&argument)) {
            handle_.setArg(index, cl::Local(local->bytes));
        } else {
            if (sampler_() == nullptr)
                sampler_ =
                    cl::Sampler(context_.handle, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
            handle_.setArg(index, sampler_);
        }
        ++index;
    }
    if (!sliced_) return;
    const Slice boxes = slice.value_or(Slice{{{-1}}});
    handle_.setArg(index, sizeof boxes, &boxes);
}

void wait_for_launch(const Context& context, const Enqueued& enqueued, const KernelName& name) {
    ActivityReporter reporter(context.options.activity);
    if (enqueued.may_compile && context.options.activity != nullptr) {
        reporter.report(Phase::Starting, name);
        context.queue.flush();
        while (enqueued.event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING)
            std::this_thread::sleep_for(std::chrono::microseconds(300));
    }
    reporter.report(Phase::Running, name);
    enqueued.event.wait();
}

void read_times(PassTiming& timing, std::span<const Enqueued> completed) {
    const auto time = [&](std::size_t slice, cl_profiling_info which) {
        cl_ulong nanoseconds = 0;  // Stays zero if the driver has none, which ClockCheck notices.
        clGetEventProfilingInfo(completed[slice].event(), which, sizeof nanoseconds, &nanoseconds, nullptr);
        return std::chrono::nanoseconds(nanoseconds);
    };
    timing.queued = time(0, CL_PROFILING_COMMAND_QUEUED);
    timing.submitted = time(0, CL_PROFILING_COMMAND_SUBMIT);
    timing.started = time(0, CL_PROFILING_COMMAND_START);
    timing.ended = time(completed.size() - 1, CL_PROFILING_COMMAND_END);
    timing.paused = {};
    for (std::size_t i = 1; i < completed.size(); ++i)
        timing.paused += time(i, CL_PROFILING_COMMAND_START) - time(i - 1, CL_PROFILING_COMMAND_END);
}

}  // namespace klens
