#include <fmt/format.h>

#include <numeric>

#include "format/summary.hpp"
#include "replay/launch_trials.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

/// Shapes that divide the launch, those nearest to 128 work-items first.
std::vector<Sizes> group_shapes(const Sizes& global, std::uint64_t most_items) {
    std::vector<Sizes> shapes{{}};
    for (const std::uint64_t side : global) {
        for (const Sizes& shape : std::exchange(shapes, {})) {
            for (std::uint64_t length = 1; length <= std::min(side, most_items); length *= 2) {
                if (side % length != 0) break;
                shapes.emplace_back(shape).push_back(length);
            }
        }
    }
    const auto items = [](const Sizes& shape) {
        return std::reduce(shape.begin(), shape.end(), 1.0, std::multiplies());
    };
    std::erase_if(shapes, [&](const Sizes& shape) { return items(shape) > static_cast<double>(most_items); });
    std::ranges::stable_sort(shapes, {}, [&](const Sizes& shape) {
        return std::abs(std::log2(items(shape) / 128)) - 0.1 * std::log2(shape[0]);
    });
    shapes.insert(shapes.begin(), Sizes());
    return shapes;
}

class LaunchTuner {
public:
    LaunchTuner(Replayer& replayer, std::size_t launch, const Edits& edits, std::optional<double> tolerance)
        : replayer_(replayer),
          launch_(launch),
          edits_(edits),
          tolerance_(tolerance),
          original_(replayer.prepare(launch, edits)) {
        original_.run();
        expected_ = original_.outputs();
        const ProgramSources sources = edits.sources_for(replayer.recording(), recorded());
        if (sources.units.empty()) return;
        const SourceText& unit = sources.units[defining_unit(sources, recorded().kernel)];
        source_ = unit.text;
        const Outline outline = outline_of(unit.text, unit.options, recorded().kernel);
        macros_ = outline.tuned_macros;
        for (const CommentedMacro& macro : macros_)
            add_tunable(tunables, macro.name, macro.value, macro.comment.text);
        for (const KernelOutline& kernel : outline.kernels) {
            const std::string code = kernel.code + kernel.helper_code;
            const auto uses = [&](const char* word) { return code.find(word) != std::string::npos; };
            if (kernel.name == recorded().kernel)
                takes_any_group =
                    !kernel.required_group &&
                    std::ranges::none_of(std::array{"get_local_", "get_group_id", "get_num_groups", "barrier",
                                                    "sub_group", "work_group"},
                                         uses);
        }
    }

    [[nodiscard]] const RecordedLaunch& recorded() const { return replayer_.recording().launches[launch_]; }
    [[nodiscard]] std::uint64_t most_items() const {
        return original_.kernel().getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(
            replayer_.context().device.handle);
    }

    LaunchTrial measure(LaunchTrial trial) {
        try {
            DeviceLaunch prepared = prepare(trial);
            prepared.run(trial.local);
            const std::vector<Mismatch> mismatches =
                replayer_.compare(launch_, prepared.inputs(), prepared.outputs(), expected_, tolerance_);
            if (!mismatches.empty()) trial.rejection = mismatches[0].text;
            std::vector<Milliseconds> times;
            const Clock::time_point start = Clock::now();
            while (times.size() < 3 ||
                   (times.size() < 15 && Clock::now() - start < std::chrono::milliseconds(100)))
                times.push_back(prepared.run(trial.local));
            trial.time = median(times);
        } catch (const std::exception& error) {
            if (replayer_.context().is_lost()) throw;
            trial.rejection = lines_of(describe(error))[0];
        }
        return trial;
    }

    Speedup confirm(const LaunchTrial& winner) {
        DeviceLaunch prepared = prepare(winner);
        prepared.run(winner.local);
        return time_in_turn([&] { return original_.run(); }, [&] { return prepared.run(winner.local); },
                            std::chrono::milliseconds(600));
    }

    std::vector<Tunable> tunables;
    bool takes_any_group = false;

private:
    DeviceLaunch prepare(const LaunchTrial& trial) {
        std::string source = source_;
        for (const CommentedMacro& macro : macros_) {
            const std::size_t room = macro.text.end - macro.text.begin;
            if (trial.constants.contains(macro.name))
                source.replace(macro.text.begin, room,
                               fmt::format("{:<{}}", trial.constants.at(macro.name), room));
        }
        Edits edits = edits_;
        if (!trial.constants.empty()) edits.sources.push_back({recorded().kernel, {}, source});
        return replayer_.prepare(launch_, edits);
    }

    Replayer& replayer_;
    std::size_t launch_;
    const Edits& edits_;
    std::optional<double> tolerance_;
    DeviceLaunch original_;
    Contents expected_;
    std::string source_;
    std::vector<CommentedMacro> macros_;
};

}  // namespace

std::string LaunchTrial::label() const {
    std::vector<std::string> parts;
    for (const auto& [name, value] : constants) parts.push_back(fmt::format("{}={}", name, value));
    parts.push_back(local.empty() ? "the driver's work-group" : "work-group " + sizes_text(local));
    return join(parts);
}

LaunchTuning tune_launch(Replayer& replayer, std::size_t launch, const Edits& edits, Milliseconds budget,
                         std::optional<double> tolerance,
                         const std::function<void(const LaunchTrial&)>& tried) {
    LaunchTuner tuner(replayer, launch, edits, tolerance);
    const Clock::time_point start = Clock::now();
    LaunchTuning tuning;
    const auto attempt = [&](LaunchTrial candidate) {
        if (tuning.trials.size() > 1 && Clock::now() - start > budget) return;
        const LaunchTrial& trial = tuning.trials.emplace_back(tuner.measure(std::move(candidate)));
        tried(trial);
        if (trial.rejection.empty() && trial.time < tuning.trials[tuning.best].time)
            tuning.best = tuning.trials.size() - 1;
    };
    attempt({tuner.recorded().local});
    if (!tuning.trials[0].rejection.empty()) {
        tuning.conclusion = "It is not repeatable, so no trial can be checked; --max-diff allows for that.";
        return tuning;
    }
    for (const Tunable& tunable : tuner.tunables) {
        for (const int choice : tunable.choices) {
            LaunchTrial candidate{tuner.recorded().local, tuning.trials[tuning.best].constants};
            candidate.constants[tunable.name] = choice;
            if (choice != tunable.value) attempt(std::move(candidate));
        }
    }
    for (const Sizes& shape : tuner.takes_any_group
                                  ? group_shapes(tuner.recorded().global, tuner.most_items())
                                  : std::vector<Sizes>()) {
        if (shape != tuner.recorded().local) attempt({shape, tuning.trials[tuning.best].constants});
    }
    if (tuning.best != 0) tuning.speedup = tuner.confirm(tuning.trials[tuning.best]);
    if (!tuning.speedup.is_faster()) tuning.best = 0;
    tuning.conclusion = fmt::format("None of {} is faster than the launch as it stands.",
                                    counted(tuning.trials.size() - 1, "trial", "trials"));
    if (tuning.trials.size() == 1)
        tuning.conclusion =
            "There is nothing to try: it may depend on its work-group, and its source has no @tune constant.";
    if (tuning.best != 0)
        tuning.conclusion = fmt::format("With {} it is {}. Put that into the program.",
                                        tuning.trials[tuning.best].label(), tuning.speedup.text());
    return tuning;
}

}  // namespace klens::capture
