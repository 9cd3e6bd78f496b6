#pragma once

#include "flags.hpp"
#include "replay/replayer.hpp"

// What the commands take that work on a capture.
namespace klens {

void add_replace_option(CLI::App& command, std::vector<std::string>& values);
/// Reads their files. Throws UsageError or Error.
std::vector<capture::Replacement> parse_replacements(const std::vector<std::string>& values);

/// A capture, with the user's edits and choice of launches.
struct OpenCapture {
    std::shared_ptr<const capture::Recording> recording;
    capture::Edits edits;
    std::vector<std::size_t> launches;

    [[nodiscard]] capture::Replayer replayer(const DeviceFlags& device) const;
    /// For example "launch 12, blur".
    [[nodiscard]] std::string title(std::size_t launch) const;
};

/// `--launch` and `--replace`, for a command whose first argument may be a capture.
struct LaunchFlags {
    std::string launch;
    std::vector<std::string> replacements;

    void add_to(CLI::App& command);
    /// Whether `file` is a capture. Throws UsageError if the command has been given options that are not for
    /// that kind of file. `also` names those that are for both, besides `--device`, `--json` and `--timeout`.
    [[nodiscard]] static bool apply_to(const CLI::App& command, const std::string& file,
                                       std::vector<std::string> also);
    /// By default the slowest launch of each kernel, or of each that is replaced.
    [[nodiscard]] OpenCapture open(const std::string& file) const;
};

// The parts of `bench` and `tune` that are for captures.
void bench_launches(const OpenCapture& capture, const DeviceFlags& device, int runs,
                    std::optional<double> tolerance, bool json);
void tune_launches(const OpenCapture& capture, const DeviceFlags& device, double budget_seconds,
                   std::optional<double> tolerance, bool json);

}  // namespace klens
