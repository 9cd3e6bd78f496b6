#include <fmt/format.h>

#include "commands.hpp"
#include "diagnosis.hpp"
#include "format/summary.hpp"
#include "recording_flags.hpp"
#include "replay/extraction.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using ReplayStatus = capture::Outcome::Status;

struct ReplayArguments {
    std::string file;
    std::vector<std::string> replacements;
    std::string tolerance;
    std::string extract;
    std::string trace;
    DeviceFlags device;
    std::optional<TimeLimit> timeout;
    bool json = false;
};

Json outcome_json(const capture::Recording& recording, const capture::Outcome& outcome) {
    const capture::RecordedLaunch& launch = recording.launches[outcome.launch];
    const bool has_run = outcome.status != ReplayStatus::Skipped && outcome.status != ReplayStatus::Failed;
    Json entry{{"number", outcome.launch + 1},
               {"kernel", launch.kernel},
               {"global", launch.global},
               {"local", launch.local.empty() ? Json() : Json(launch.local)},
               {"ms", has_run ? Json(outcome.time.count()) : Json()},
               {"recorded_ms", launch.timing ? Json(launch.duration().count()) : Json()},
               {"matches", outcome.status == ReplayStatus::Matches || outcome.has_gone_wrong()
                               ? Json(!outcome.has_gone_wrong())
                               : Json()}};
    if (!outcome.text.empty()) entry["message"] = outcome.text;
    if (outcome.edited) entry["edited"] = true;
    if (outcome.downstream) entry["downstream"] = true;
    if (!outcome.repeatable) entry["repeatable"] = false;
    for (const capture::Mismatch& mismatch : outcome.mismatches)
        entry["differences"].push_back({{"argument", mismatch.argument},
                                        {"offset", mismatch.offset},
                                        {"numbers", mismatch.numbers},
                                        {"largest", mismatch.largest}});
    return entry;
}

std::string outcome_table(const OpenCapture& opened, const std::vector<capture::Outcome>& outcomes) {
    struct Row {
        Milliseconds time{};
        std::array<std::size_t, 5> counts{};  ///< By status.
    };
    std::map<std::string, Row> rows;
    std::size_t width = 6;
    for (const capture::Outcome& outcome : outcomes) {
        const std::string& kernel = opened.recording->launches[outcome.launch].kernel;
        rows[kernel].time += outcome.time;
        ++rows[kernel].counts.at(static_cast<std::size_t>(outcome.status));
        width = std::max(width, kernel.size());
    }
    std::string table = fmt::format("{:<{}} {:>9} {:>12} {:>12}  results\n", "kernel", width, "launches",
                                    "recorded ms", "replayed ms");
    for (const capture::KernelSummary& summary : capture::summary_by_kernel(*opened.recording)) {
        const Row& row = rows[summary.kernel];
        constexpr std::array words{"equal", "different", "failed", "skipped", "not compared"};
        std::vector<std::string> parts;
        for (std::size_t i = 0; i < words.size(); ++i) {
            if (row.counts.at(i) != 0) parts.push_back(fmt::format("{} {}", row.counts.at(i), words.at(i)));
        }
        table += fmt::format("{:<{}} {:9} {:12.3f} {:12.3f}  {}\n", summary.kernel, width, summary.launches,
                             summary.total.count(), row.time.count(), join(parts));
    }
    return table;
}

/// Says what was left out, and throws Error for the first launch that went wrong.
void conclude_replay(const OpenCapture& opened, const std::vector<capture::Outcome>& outcomes) {
    std::set<std::string> told;
    for (const capture::Outcome& outcome : outcomes) {
        const std::string& kernel = opened.recording->launches[outcome.launch].kernel;
        const bool is_notable = outcome.status == ReplayStatus::Skipped || !outcome.repeatable;
        if (is_notable && !opened.recording->opening.times_only &&
            told.insert(kernel + (outcome.repeatable ? outcome.text : "")).second)
            fmt::print(stderr, "klens: {}, {}\n", opened.title(outcome.launch),
                       outcome.repeatable ? "is skipped: " + outcome.text : "is not repeatable");
    }
    if (const auto first = std::ranges::find_if(outcomes, &capture::Outcome::has_gone_wrong);
        first != outcomes.end()) {
        const auto count = std::ranges::count_if(outcomes, &capture::Outcome::has_gone_wrong);
        throw Error(
            fmt::format("{}, {}: {}", opened.title(first->launch),
                        (first->status == ReplayStatus::Failed ? "fails" : "differs from the recording") +
                            (count > 1 ? fmt::format(", as the first of {}", count) : ""),
                        first->text));
    }
    if (!outcomes.empty() && std::ranges::count(outcomes, ReplayStatus::Skipped, &capture::Outcome::status) ==
                                 std::ssize(outcomes))
        throw Error(opened.recording->opening.times_only
                        ? fmt::format("{} was made with --times-only, so it cannot be replayed; --trace and "
                                      "the viewer show its times",
                                      opened.recording->name)
                        : "no launch could be replayed");
}

void replay_launches(const ReplayArguments& arguments, const OpenCapture& opened,
                     std::optional<double> tolerance) {
    const OutputFile output;  // What kernels print goes to standard error.
    capture::Replayer replayer = opened.replayer(arguments.device);
    std::vector<capture::Outcome> outcomes;
    const bool shows_progress = errors_go_to_terminal();
    replayer.replay({opened.edits, tolerance}, [&](capture::Outcome& outcome) {
        outcomes.push_back(std::move(outcome));
        if (shows_progress)
            fmt::print(stderr, "{} of {}\r", outcomes.size(), opened.recording->launches.size());
    });
    if (shows_progress) fmt::print(stderr, "\033[K");
    const std::string& device = replayer.context().device.name;
    std::set<std::string> recorded_on;
    for (const auto& [id, queue] : opened.recording->queues) recorded_on.insert(queue.device);
    const std::vector<std::string> recorders(recorded_on.begin(), recorded_on.end());
    if (arguments.json) {
        Json launches = Json::array();
        for (const capture::Outcome& outcome : outcomes)
            launches.push_back(outcome_json(*opened.recording, outcome));
        output.write(json_text({{"device", device},
                                {"recorded_on", recorders},
                                {"complete", opened.recording->ending == capture::Ending::Finished},
                                {"launches", std::move(launches)}}));
    } else if (outcomes.empty()) {
        output.write("The capture has no launches.\n");
    } else {
        output.write(fmt::format("Recorded on {}\nReplayed on {}\n\n{}", join(recorders), device,
                                 outcome_table(opened, outcomes)));
    }
    conclude_replay(opened, outcomes);
}

void replay(ReplayArguments& arguments) {
    const std::optional<double> tolerance = parse_threshold("--tolerance", arguments.tolerance);
    OpenCapture opened{std::make_shared<const capture::Recording>(arguments.file)};
    const capture::Recording& recording = *opened.recording;
    for (const capture::Replacement& replacement : parse_replacements(arguments.replacements))
        opened.edits.sources.push_back(capture::edit_from(recording, replacement));
    recording.verify();
    if (!recording.early_end().empty()) fmt::print(stderr, "klens: {}\n", recording.early_end());
    if (!arguments.trace.empty()) {
        check_output(arguments.trace, {arguments.file}, "choose another name");
        write_file(arguments.trace, capture::perfetto_trace(recording));
    }
    if (!arguments.extract.empty()) {
        for (const std::filesystem::path& file : capture::extract_sources(recording, arguments.extract))
            fmt::print(arguments.json ? stderr : stdout, "{}\n", file.string());
        std::fflush(stdout);
    }
    const bool asks_to_run =
        arguments.json || tolerance || !arguments.replacements.empty() || !arguments.device.device.empty();
    if (asks_to_run || (arguments.trace.empty() && arguments.extract.empty()))
        in_diagnosed_worker(
            arguments.device, arguments.timeout, [&] { replay_launches(arguments, opened, tolerance); },
            capture_diagnosis(arguments.device, arguments.file, arguments.replacements));
}

}  // namespace

void add_replay_command(CLI::App& app) {
    const auto arguments = std::make_shared<ReplayArguments>();
    CLI::App& command =
        *app.add_subcommand("replay", "Run a capture's launches again, and compare them with the recording");
    command
        .add_option("CAPTURE", arguments->file,
                    "A file from 'klens capture'. Its kernels are run, so trust its maker")
        ->required()
        ->type_name("");
    add_threshold_option(command, "--tolerance", arguments->tolerance,
                         "Accept numbers that differ by this much, as in 1e-5 or 1/255")
        .type_name("D");
    add_replace_option(command, arguments->replacements);
    command
        .add_option("--extract", arguments->extract,
                    "Write each kernel's source there. Alone, it runs nothing")
        ->type_name("FOLDER");
    command
        .add_option("--trace", arguments->trace,
                    "Write the recorded timeline for Perfetto. Alone, it runs nothing")
        ->type_name("FILE.json");
    add_timeout_option(command, arguments->timeout);
    arguments->device.add_to(command);
    command.remove_option(command.get_option("--form"));
    add_json_flag(command, arguments->json);
    add_examples(command,
                 {"klens replay run.klcap --tolerance 1/255", "klens replay run.klcap --extract sources",
                  "klens replay run.klcap --replace add=add.cl"});
    command.callback([arguments] { replay(*arguments); });
}

}  // namespace klens
