#include "executor/kernel.hpp"

#include <fmt/format.h>

#include <thread>

#include "device/build_log.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// The driver may take other branches of the source than klens's reader did. It names the arguments only of a
/// program that it has just built from source.
void check_signature(const cl::Kernel& kernel, const Variant& variant) {
    std::vector<std::string> expected;
    for (const Argument& argument : variant.pass().arguments) {
        expected.push_back(argument.name);
        if (variant.takes_size_of(argument)) expected.push_back("size_" + argument.name);
    }
    if (variant.sliced) expected.emplace_back("slice");
    std::vector<std::string> seen(kernel.getInfo<CL_KERNEL_NUM_ARGS>());
    for (cl_uint i = 0; i < seen.size(); ++i) {
        std::array<char, 1024> name{};
        clGetKernelArgInfo(kernel(), i, CL_KERNEL_ARG_NAME, name.size() - 1, name.data(), nullptr);
        seen[i] = name.data();
    }
    const auto agree = [](const std::string& ours, const std::string& drivers) {
        // klens renames some arguments, and PoCL those that share a built-in function's name.
        return drivers.empty() || drivers == ours || drivers.ends_with('_' + ours);
    };
    if (std::ranges::equal(expected, seen, agree)) return;
    const std::string theirs = std::ranges::count(seen, "") == 0 ? join(seen) : std::to_string(seen.size());
    throw BuildError(
        fmt::format("{}: klens reads the arguments of {} as ({}), but the driver has ({}). Its signature may "
                    "depend on a macro that only the "
                    "driver defines; give that with -D",
                    variant.filter->spec_name(), variant.pass().name, join(expected), theirs));
}

BuiltProgram build_program(const Context& context, const Variant& variant, const KernelName& name) {
    ActivityReporter reporter(context.options.activity);
    reporter.report(Phase::Building, name);
    if (context.options.activity != nullptr) ++context.options.activity->programs_built;
    const bool can_tell_usage = context.device.lists_extension("cl_nv_compiler_options");
    const std::string options = build_options_for(context, variant) +
                                (can_tell_usage ? " -cl-nv-verbose" : "") +
                                (variant.filter->is_built_in() ? "" : " -cl-kernel-arg-info");
    try {
        return {context, variant.source(), options, variant.filter->spec_name()};
    } catch (const BuildError& error) {
        std::vector<std::string> missed = variant.filter->undefined_names();
        if (missed.empty() || std::string_view(error.what()).find(missed[0]) == std::string_view::npos) throw;
        throw BuildError(fmt::format("{}\n{}", error.what(), undefined_names_hint(missed)));
    }
}

}  // namespace

cl::Sampler make_sampler(const Context& context, SamplerMode mode) {
    constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                                      CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT,
                                                      CL_ADDRESS_NONE};
    return {context.handle, static_cast<cl_bool>(mode.normalized),
            modes.at(static_cast<std::size_t>(mode.addressing)),
            static_cast<cl_filter_mode>(mode.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST)};
}

std::string build_options_for(const Context& context, const Variant& variant) {
    const bool is_version_2 = context.device.handle.getInfo<CL_DEVICE_VERSION>().starts_with("OpenCL 2");
    return variant.build_options(is_version_2 ? "CL2.0" : "CL3.0");
}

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
    if (!program.variant.filter->is_built_in()) check_signature(handle_, program.variant);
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

/// Only once a launch has failed, since Mesa 22.3 reports twice what a kernel has.
void Kernel::check_local_memory() const {
    const std::size_t bytes = handle_.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(context_.device.handle);
    if (bytes <= context_.description.local_memory_bytes) return;
    throw Error(fmt::format("{} needs {} of local memory, and {} has {}", name_.text(), format_bytes(bytes),
                            context_.device.name, format_bytes(context_.description.local_memory_bytes)));
}

std::optional<Size> Kernel::local_size(const Launch& launch) const {
    if (required_group_ || !launch.local) return required_group_;
    if (launch.needs_local) return launch.local;
    const Size group = shrink_group(*launch.local, group_limit_);
    if (launch.checks_bounds || round_up(launch.items, group) == launch.items) return group;
    return std::nullopt;
}

Enqueued Kernel::enqueue(const cl::CommandQueue& queue, const BoundLaunch& bound,
                         const std::optional<Slice>& slice, Timing timing) {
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
            const auto range = [&](Size size, int layers) {
                return bound.launch.layers ? cl::NDRange(size.width, size.height, layers)
                                           : cl::NDRange(size.width, size.height);
            };
            const auto [layers, group_layers] = bound.launch.layers.value_or(std::pair(1, 1));
            const bool host_times_it = timing == Timing::On && !context_.device.has_clock;
            if (host_times_it) queue.finish();
            const Clock::time_point start = Clock::now();
            queue.enqueueNDRangeKernel(handle_, cl::NullRange, range(global, layers),
                                       group ? range(unit, group_layers) : cl::NullRange, nullptr,
                                       timing == Timing::On ? &enqueued.event : nullptr);
            if (!host_times_it) return enqueued;
            reporter.report(Phase::Running, name_);
            enqueued.event.wait();
            enqueued.on_host = {start, Clock::now()};
            return enqueued;
        } catch (const cl::Error& error) {
            if (error.err() == CL_INVALID_WORK_GROUP_SIZE && bound.launch.needs_local)
                throw Error(fmt::format("{} needs work-groups of {}x{}, and {} allows it {} work-items",
                                        name_.text(), unit.width, unit.height, context_.device.name,
                                        info_->work_group_limit));
            if (error.err() == CL_OUT_OF_RESOURCES) check_local_memory();
            // Some drivers refuse a size that their own limit allows.
            if (error.err() != CL_INVALID_WORK_GROUP_SIZE || required_group_ || unit.area() == 1) throw;
            group_limit_ = unit.area() / 2;
        }
    }
}

void Kernel::set_arguments(const BoundLaunch& bound, const std::optional<Slice>& slice) {
    cl_uint index = 0;
    for (std::size_t i = 0; i < bound.launch.arguments.size(); ++i) {
        const Binding& argument = bound.launch.arguments[i];
        if (const auto* memory = std::get_if<binding::Memory>(&argument)) {
            handle_.setArg(index, *bound.memory[memory->resource]);
            if (bound.launch.program.variant.takes_size_of(bound.launch.pass().arguments[i])) {
                const Size size = bound.resources[memory->resource].layout().size;
                handle_.setArg(++index, cl_int2{{size.width, size.height}});
            }
        } else if (const auto* numbers = std::get_if<binding::Numbers>(&argument)) {
            const std::string bytes = encode_records(numbers->record, numbers->values);
            handle_.setArg(index, bytes.size(), bytes.data());
        } else if (const auto* local = std::get_if<binding::Local>(&argument)) {
            handle_.setArg(index, cl::Local(local->bytes));
        } else if (const auto* sampler = std::get_if<binding::Sampler>(&argument)) {
            if (!samplers_.contains(index)) samplers_[index] = make_sampler(context_, sampler->mode);
            handle_.setArg(index, samplers_[index]);
        } else {
            handle_.setArg(index, cl::Buffer());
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
    enqueued.event() != nullptr ? enqueued.event.wait() : context.queue.finish();
}

void read_times(PassTiming& timing, std::span<const Enqueued> completed) {
    const auto time = [&](std::size_t slice, cl_profiling_info which) -> std::chrono::nanoseconds {
        if (const auto& span = completed[slice].on_host)
            return (which == CL_PROFILING_COMMAND_END ? span->second : span->first).time_since_epoch();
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
