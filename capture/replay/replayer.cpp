#include "replay/replayer.hpp"

#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "device/build_log.hpp"
#include "device/program.hpp"
#include "format/building.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

using Status = Outcome::Status;

/// Whether it gives other results at any of a few more tries.
bool varies(DeviceLaunch& prepared, const Contents& first) {
    const Clock::time_point start = Clock::now();
    for (int tries = 0; tries < 8 && (tries < 2 || Clock::now() - start < std::chrono::milliseconds(200));
         ++tries) {
        prepared.run();
        if (prepared.outputs() != first) return true;
    }
    return false;
}

bool uses_atomics(const ProgramSources& sources) {
    return std::ranges::any_of(sources.units, [](const SourceText& unit) {
        return unit.text.find("atomic_") != std::string::npos || unit.text.find("atom_") != std::string::npos;
    });
}

}  // namespace

Device replay_device(const Recording& recording, std::string_view wanted, const ContextOptions& options) {
    const std::vector<Device> candidates = match_devices(list_devices(), wanted);
    for (const Device& device : candidates) {
        if (!recording.launches.empty() &&
            trim(recording.queues.at(recording.launches[0].queue).device) == device.name)
            return device;
    }
    return fastest_device(candidates, options);
}

BuildOutcome build_on(const Context& context, const ProgramSources& sources) {
    return build_sources({clCreateProgramWithSource, clBuildProgram, clCompileProgram, clLinkProgram,
                          clGetProgramBuildInfo, clReleaseProgram},
                         context.handle(), {&context.device.handle(), 1}, sources);
}

Replayer::Replayer(std::shared_ptr<const Recording> recording, Context context)
    : recording_(std::move(recording)), context_(std::move(context)), signatures_(*recording_) {}

cl::Program Replayer::recorded_binary(const Build& build) const {
    const std::string binary = recording_->read(build.binary.value_or(Content{}));
    try {
        return program_from_binary(context_, binary, build.options);
    } catch (const cl::Error&) {
        throw BuildError("the capture has only its binary, which this device does not take");
    }
}

cl::Program Replayer::program_for(const RecordedLaunch& launch, const Edits& edits, const KernelName& name) {
    const bool is_edited = edits.change_source_of(*recording_, launch);
    ProgramSources sources;
    if (is_edited || !recorded_programs_.contains(launch.build))
        sources = edits.sources_for(*recording_, launch);
    std::string key = sources.link_options;
    for (SourceText& unit : sources.units)
        key += digest(unit.text) + digest(unit.options += " -cl-kernel-arg-info");
    if (edited_programs_.size() > 64 && !edited_programs_.contains(key)) edited_programs_.clear();
    Built& built = is_edited ? edited_programs_[key] : recorded_programs_[launch.build];

    if (const auto* program = std::get_if<cl::Program>(&built);
        program != nullptr && (*program)() == nullptr) {
        ActivityReporter reporter(context_.options.activity);
        reporter.report(Phase::Building, name);
        if (context_.options.activity != nullptr) ++context_.options.activity->programs_built;
        if (sources.units.empty())
            return std::get<cl::Program>(built = recorded_binary(recording_->build_of(launch)));
        const BuildOutcome outcome = build_on(context_, sources);
        built = cl::Program(outcome.program);
        if (outcome.program == nullptr)
            built =
                readable_log(trim(outcome.log), sources.units[defining_unit(sources, launch.kernel)].text);
    }
    if (const auto* log = std::get_if<std::string>(&built))
        throw BuildError(fmt::format("{} does not build on {}:\n{}", is_edited ? "the edit" : "it",
                                     context_.device.name, *log));
    return std::get<cl::Program>(built);
}

Contents Replayer::recorded_inputs(std::size_t launch) const {
    Contents contents;
    for (const Argument& any : recording_->launches.at(launch).arguments) {
        std::string& bytes = contents.emplace_back();
        if (const auto* value = std::get_if<argument::Value>(&any)) bytes = value->bytes;
        if (const auto* memory = std::get_if<argument::Memory>(&any))
            bytes = recording_->read(memory->before);
    }
    return contents;
}

Contents Replayer::recorded_outputs(std::size_t launch) const {
    Contents contents;
    for (const Content& content : recording_->launches.at(launch).after)
        contents.push_back(recording_->read(content));
    return contents;
}

DeviceLaunch Replayer::prepare(std::size_t launch, const Edits& edits, bool guarded) {
    const RecordedLaunch& recorded = recording_->launches.at(launch);
    if (!recorded.gap.empty())
        throw Error(fmt::format("launch {} of {} cannot be replayed: {}", launch + 1, recording_->name,
                                recorded.gap));
    return prepare(launch, edits, recorded_inputs(launch), guarded);
}

DeviceLaunch Replayer::prepare(std::size_t launch, const Edits& edits, Contents inputs, bool guarded) {
    const RecordedLaunch& recorded = recording_->launches[launch];
    const KernelName name{recorded.kernel, fmt::format("launch {}", launch + 1), true};
    for (std::size_t i = 0; i < inputs.size(); ++i) edits.apply_values(*recording_, launch, i, inputs[i]);
    cl_kernel kernel = clCreateKernel(program_for(recorded, edits, name)(), recorded.kernel.c_str(), nullptr);
    if (kernel == nullptr)
        throw BuildError(fmt::format("its source has no kernel called '{}'", recorded.kernel));
    return {context_, recorded, name, cl::Kernel(kernel), std::move(inputs), guarded};
}

std::vector<Mismatch> Replayer::compare(std::size_t launch, const Contents& inputs, const Contents& outputs,
                                        const Contents& expected, std::optional<double> tolerance) {
    const RecordedLaunch& recorded = recording_->launches[launch];
    std::vector<Mismatch> mismatches;
    LaunchInfo arguments;
    const auto is_written_under_another_name = [&](std::size_t i) {
        for (std::size_t k = 0; k < arguments.size() && !arguments[i].is_written; ++k) {
            if (arguments[k].is_written && recorded.memory(k) != nullptr &&
                recorded.memory(k)->box == recorded.memory(i)->box)
                return true;
        }
        return false;
    };
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (outputs[i] == expected[i] || (outputs[i] == inputs[i] && !recorded.changed(i))) continue;
        if (arguments.empty()) arguments = describe(launch);
        if (is_written_under_another_name(i)) continue;
        if (auto mismatch = compare_contents(expected[i], outputs[i], arguments[i], tolerance))
            mismatches.push_back(std::move(*mismatch));
    }
    return mismatches;
}

void Replayer::judge(Outcome& outcome, DeviceLaunch& prepared, const Contents& expected,
                     const ReplayOptions& options, Changes& changes) {
    const RecordedLaunch& launch = recording_->launches[outcome.launch];
    outcome.time = prepared.run();
    Contents outputs = prepared.outputs();
    outcome.mismatches = compare(outcome.launch, prepared.inputs(), outputs, expected, options.tolerance);
    if (!launch.has_result()) {
        outcome.status = Status::Unchecked;
        outcome.text = "it runs, but the capture has no result to compare with";
    } else if (!outcome.mismatches.empty()) {
        outcome.status = Status::Differs;
        outcome.text = outcome.mismatches[0].text;
    }
    const bool is_changed = outcome.edited || outcome.downstream;
    if (outcome.status == Status::Differs && !is_changed) {
        outcome.repeatable = !varies(prepared, outputs);
        if (!outcome.repeatable) {
            outcome.text +=
                ". The kernel is not repeatable: runs from the same inputs give different results";
        } else if (uses_atomics(sources_of(*recording_, recording_->build_of(launch)))) {
            outcome.text += ". Its source uses atomics, whose order is not repeatable";
        }
    }
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (is_changed && launch.memory(i) != nullptr)
            changes.note(launch.memory(i)->box, expected[i], outputs[i]);
        if (outputs[i] == expected[i]) outputs[i].clear();
    }
    if (options.keeps_contents) outcome.after = std::move(outputs);
}

std::optional<Outcome> Replayer::replay_one(std::size_t index, const ReplayOptions& options,
                                            Changes& changes) {
    const RecordedLaunch& launch = recording_->launches[index];
    Outcome outcome{.launch = index,
                    .edited = options.edits.change_source_of(*recording_, launch) ||
                              options.edits.change_values_of(*recording_, index)};
    const bool is_touched = std::ranges::any_of(launch.arguments, [&](const Argument& any) {
        return std::holds_alternative<argument::Memory>(any) &&
               changes.touch(std::get<argument::Memory>(any).box);
    });
    if (options.only_changes && !outcome.edited && !is_touched) return std::nullopt;
    // One that never ended may be what ended the program.
    if (!launch.gap.empty() || (!launch.has_result() && !outcome.edited)) {
        outcome.status = Status::Skipped;
        outcome.text = launch.gap.empty()
                           ? "it had not ended when the capture did, and may have crashed the program"
                           : launch.gap;
        return outcome;
    }
    Contents inputs = recorded_inputs(index);
    bool reads_change = false;
    outcome.before.resize(options.keeps_contents ? inputs.size() : 0);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (launch.memory(i) == nullptr || !changes.apply(launch.memory(i)->box, inputs[i])) continue;
        outcome.downstream = true;
        reads_change = reads_change || describe(index)[i].is_read;
        if (options.keeps_contents) outcome.before[i] = inputs[i];
    }
    if (options.only_changes && !outcome.edited && !outcome.downstream) return std::nullopt;
    const Contents expected = recorded_outputs(index);
    try {
        DeviceLaunch prepared = prepare(index, options.edits, std::move(inputs), false);
        judge(outcome, prepared, expected, options, changes);
    } catch (const std::exception& error) {
        outcome.status = Status::Failed;
        outcome.text = klens::describe(error);
        if (context_.is_lost())
            throw Error(fmt::format("launch {}, of {}: {}", index + 1, launch.kernel, outcome.text));
    }
    // It has only overwritten the change.
    if (outcome.status == Status::Matches && !reads_change) outcome.downstream = false;
    if (options.only_changes && !outcome.edited && !outcome.downstream) return std::nullopt;
    return outcome;
}

void Replayer::replay(const ReplayOptions& options, const std::function<void(Outcome&)>& report) {
    Changes changes;
    auto transfer = recording_->transfers.begin();
    for (std::size_t index = 0; index < recording_->launches.size(); ++index) {
        for (; transfer != recording_->transfers.end() && transfer->launches_before <= index; ++transfer)
            changes.follow(*transfer);
        if (std::optional<Outcome> outcome = replay_one(index, options, changes)) report(*outcome);
    }
}

}  // namespace klens::capture
