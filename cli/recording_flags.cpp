#include "recording_flags.hpp"

#include <fmt/format.h>

#include "format/summary.hpp"
#include "support/text.hpp"

namespace klens {

void add_replace_option(CLI::App& command, std::vector<std::string>& values) {
    command
        .add_option("--replace", values,
                    "Build that captured kernel from this file, with the program's options. Repeatable")
        ->type_name("KERNEL=FILE")
        ->allow_extra_args(false);
}

std::vector<capture::Replacement> parse_replacements(const std::vector<std::string>& values) {
    std::vector<capture::Replacement> replacements;
    for (const std::string& value : values) {
        capture::Replacement replacement = capture::Replacement::parse(value);
        if (std::ranges::count(replacements, replacement.kernel, &capture::Replacement::kernel) != 0)
            throw UsageError(fmt::format("--replace names '{}' twice", replacement.kernel));
        replacements.push_back(std::move(replacement));
    }
    return replacements;
}

capture::Replayer OpenCapture::replayer(const DeviceFlags& device) const {
    const ContextOptions options = device.context_options();
    return {recording, Context(capture::replay_device(*recording, device.device, options), options)};
}

std::string OpenCapture::title(std::size_t launch) const {
    return fmt::format("launch {}, {}", launch + 1, recording->launches[launch].kernel);
}

void LaunchFlags::add_to(CLI::App& command) {
    command
        .add_option("--launch", launch,
                    "Of a capture: a launch's number from 1, or a kernel, for its slowest")
        ->type_name("N|KERNEL");
    add_replace_option(command, replacements);
}

bool LaunchFlags::apply_to(const CLI::App& command, const std::string& file, std::vector<std::string> also) {
    const bool is_capture = capture::is_capture(file);
    also.insert(also.end(), {"--device", "--json", "--timeout"});
    for (const CLI::Option* option : command.parse_order()) {
        const std::string name = option->get_name();
        if (option->get_positional() || std::ranges::count(also, name) != 0) continue;
        const bool is_for_captures = name == "--launch" || name == "--replace";
        if (is_capture && !is_for_captures)
            throw UsageError(fmt::format("{} is a capture, and {} is not for those", file, name));
        // Reading it says why it is none.
        if (!is_capture && is_for_captures && !file.empty()) static_cast<void>(capture::Recording(file));
        if (!is_capture && is_for_captures) throw UsageError(fmt::format("{} needs a capture", name));
    }
    return is_capture;
}

OpenCapture LaunchFlags::open(const std::string& file) const {
    OpenCapture opened{std::make_shared<const capture::Recording>(file)};
    const capture::Recording& recording = *opened.recording;
    for (const capture::Replacement& replacement : parse_replacements(replacements))
        opened.edits.sources.push_back(capture::edit_from(recording, replacement));
    if (const std::optional<double> number = parse_number(launch)) {
        if (*number < 1 || *number > static_cast<double>(recording.launches.size()) ||
            *number != std::floor(*number))
            throw UsageError(fmt::format("{} has {}, counted from 1, so none is number {}", file,
                                         counted(recording.launches.size(), "launch", "launches"), launch));
        opened.launches = {static_cast<std::size_t>(*number) - 1};
        return opened;
    }
    std::vector<std::string> kernels;
    for (const capture::KernelSummary& summary : capture::summary_by_kernel(recording)) {
        kernels.push_back(summary.kernel);
        const capture::RecordedLaunch& slowest = recording.launches[summary.slowest];
        const bool by_default = slowest.gap.empty() &&
                                (replacements.empty() || opened.edits.change_source_of(recording, slowest));
        if (launch.empty() ? by_default : launch == summary.kernel)
            opened.launches.push_back(summary.slowest);
    }
    if (opened.launches.empty() && !launch.empty())
        throw UsageError(fmt::format("{} has no kernel called '{}'; it has {}", file, launch,
                                     kernels.empty() ? "none" : join(kernels)));
    if (opened.launches.empty())
        throw Error(fmt::format("{} has no launch that can be replayed{}", file,
                                recording.launches.empty() ? "" : ": " + recording.launches[0].gap));
    return opened;
}

}  // namespace klens
