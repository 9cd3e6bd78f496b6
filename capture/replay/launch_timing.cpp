#include "executor/run_control.hpp"
#include "replay/launch_trials.hpp"

namespace klens::capture {

std::vector<Milliseconds> time_launch(Replayer& replayer, std::size_t launch, const Edits& edits, int runs) {
    DeviceLaunch prepared = replayer.prepare(launch, edits);
    prepared.run();
    std::vector<Milliseconds> times;
    const Clock::time_point start = Clock::now();
    const auto wants_more = [&] {
        if (runs != 0) return std::ssize(times) < runs;
        return times.size() < 3 || (times.size() < 1000 && Clock::now() - start < std::chrono::seconds(1));
    };
    while (wants_more()) times.push_back(prepared.run());
    return times;
}

std::string LaunchVerdict::text() const {
    return speedup.text() + (mismatches.empty() ? ", the same results" : "; " + mismatches[0].text);
}

LaunchVerdict compare_edit(Replayer& replayer, std::size_t launch, const Edits& edits,
                           std::optional<double> tolerance, const std::function<bool()>& cancelled) {
    DeviceLaunch edited = replayer.prepare(launch, edits);
    DeviceLaunch recorded = replayer.prepare(launch, {});
    const auto run = [&](DeviceLaunch& which) {
        if (cancelled && cancelled()) throw Cancelled();
        return which.run();
    };
    run(edited);
    run(recorded);
    std::vector<Mismatch> mismatches =
        replayer.compare(launch, edited.inputs(), edited.outputs(), recorded.outputs(), tolerance);
    return {time_in_turn([&] { return run(recorded); }, [&] { return run(edited); },
                         std::chrono::milliseconds(600)),
            std::move(mismatches)};
}

}  // namespace klens::capture
