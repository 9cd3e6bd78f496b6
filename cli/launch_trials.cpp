// `bench` and `tune` on captured launches.
#include "replay/launch_trials.hpp"

#include <fmt/format.h>

#include "recording_flags.hpp"

namespace klens {
namespace {

Json launch_json(const OpenCapture& capture, std::size_t launch) {
    return {{"number", launch + 1}, {"kernel", capture.recording->launches[launch].kernel}};
}

}  // namespace

void bench_launches(const OpenCapture& capture, const DeviceFlags& device, int runs,
                    std::optional<double> tolerance, bool json) {
    capture::Replayer replayer = capture.replayer(device);
    const std::string& name = replayer.context().device.name;
    if (!json) fmt::print("On {}\n", name);
    Json launches = Json::array();
    bool differs = false;
    for (const std::size_t launch : capture.launches) {
        const capture::RecordedLaunch& recorded = capture.recording->launches[launch];
        const std::vector<Milliseconds> times = capture::time_launch(replayer, launch, capture.edits, runs);
        const std::array ms{median(times).count(), quantile(times, 0).count(), quantile(times, 0.95).count()};
        Json& entry = launches.emplace_back(launch_json(capture, launch));
        entry.update({{"runs", times.size()},
                      {"median_ms", ms[0]},
                      {"min_ms", ms[1]},
                      {"p95_ms", ms[2]},
                      {"recorded_ms", recorded.duration().count()}});
        if (!json)
            fmt::print("{}: median {:.3f} ms, min {:.3f}, p95 {:.3f}, of {} runs; recorded {:.3f}\n",
                       capture.title(launch), ms[0], ms[1], ms[2], times.size(), recorded.duration().count());
        // Without a result, the recorded kernel may be one that crashes.
        if (!capture.edits.change_source_of(*capture.recording, recorded) || !recorded.has_result()) continue;
        const capture::LaunchVerdict verdict =
            capture::compare_edit(replayer, launch, capture.edits, tolerance);
        entry.update({{"speedup", verdict.speedup.ratio},
                      {"margin", verdict.speedup.margin},
                      {"noise", verdict.speedup.is_noise},
                      {"matches", verdict.mismatches.empty()}});
        if (!json) fmt::print("    Against the recorded kernel: {}\n", verdict.text());
        differs = differs || !verdict.mismatches.empty();
    }
    if (json) print_json({{"device", name}, {"launches", launches}});
    if (differs && tolerance) throw Error("the results differ by more than --max-diff allows");
}

void tune_launches(const OpenCapture& capture, const DeviceFlags& device, double budget_seconds,
                   std::optional<double> tolerance, bool json) {
    capture::Replayer replayer = capture.replayer(device);
    const std::string& name = replayer.context().device.name;
    const auto trial_json = [](const capture::LaunchTrial& trial) {
        return Json{{"local", trial.local},
                    {"constants", trial.constants},
                    {"ms", trial.time.count()},
                    {"rejected", !trial.rejection.empty()}};
    };
    Json launches = Json::array();
    for (const std::size_t launch : capture.launches) {
        fmt::print(stderr, "Tuning {}, on {}, for up to {:g} s\n", capture.title(launch), name,
                   budget_seconds);
        const capture::LaunchTuning tuning = capture::tune_launch(
            replayer, launch, capture.edits, std::chrono::duration<double>(budget_seconds), tolerance,
            [](const capture::LaunchTrial& trial) {
                fmt::print(stderr, "{:10.3f} ms  {}{}\n", trial.time.count(), trial.label(),
                           trial.rejection.empty() ? "" : "  rejected: " + trial.rejection);
            });
        Json& entry = launches.emplace_back(launch_json(capture, launch));
        entry.update({{"winner", tuning.best != 0 ? trial_json(tuning.trials[tuning.best]) : Json()},
                      {"speedup", tuning.best != 0 ? tuning.speedup.ratio : 1.0},
                      {"message", tuning.conclusion}});
        for (const capture::LaunchTrial& trial : tuning.trials) entry["trials"].push_back(trial_json(trial));
        if (!json) fmt::print("{}: {}\n", capture.title(launch), tuning.conclusion);
    }
    if (json) print_json({{"device", name}, {"launches", launches}});
}

}  // namespace klens
