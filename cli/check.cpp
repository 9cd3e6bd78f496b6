#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "analysis/oclgrind_log.hpp"
#include "commands.hpp"
#include "support/child.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Outcome = Finding::Outcome;

struct CheckArguments {
    std::string spec;
    DeviceFlags device;
    double timeout_seconds = 15;
    bool json = false;
    std::string worker;  ///< In the child: "native" or "oclgrind".
};

/// Starts the child's own lines, among whatever kernels and drivers print.
constexpr std::string_view message_marker = "klens-check: ";

void tell_parent(const Json& message) {
    fmt::print("\n{}{}\n", message_marker, message.dump(-1, ' ', false, Json::error_handler_t::replace));
    std::fflush(stdout);
}

void work_as_child(const CheckArguments& arguments) {
    end_with_parent();
    const CheckListener listener{
        [](const std::string& where) {
            tell_parent({{"running", where}});
        },
        [](const Finding& f) {
            tell_parent({{"check", f.check}, {"outcome", f.outcome}, {"sentence", f.sentence}});
        }};
    const Stage stage = parse_spec(arguments.spec);
    if (arguments.worker == "oclgrind") {
        exercise_stage(stage, list_devices().front(), listener);
    } else {
        std::vector<Device> devices = list_devices();
        const int first = static_cast<int>(parse_number(arguments.device.device).value_or(0));
        std::stable_partition(devices.begin(), devices.end(),
                              [&](const Device& device) { return device.index == first; });
        // With no caches: a tuning is not the file's fault, and filling PoCL's cache compiles everything
        // again.
        check_stage(stage, devices, {arguments.device.context_options().form}, listener);
    }
    tell_parent({{"running", "after its last run, as memory was freed"}});
}

/// How a child's work ended.
struct Ending {
    bool timed_out = false;
    std::string failure;
    std::string where = "as it started";
    std::string last_words;
};

class Supervisor {
public:
    Supervisor(const CheckArguments& arguments, Stage stage)
        : arguments_(arguments),
          stage_(std::move(stage)),
          // Each pass may need building.
          allowed_seconds_(arguments.timeout_seconds * static_cast<double>(stage_.filter->passes.size())) {}

    std::vector<Finding> run() {
        const Device device = fastest_device(match_devices(list_devices(), arguments_.device.device),
                                             arguments_.device.context_options());
        const std::string form = arguments_.device.form.empty() ? "auto" : arguments_.device.form;
        const Ending ending = watch({}, {"native", "--device", std::to_string(device.index), "--form", form},
                                    [](std::string_view) {});
        if (ending.timed_out) {
            add({"hang", Outcome::Fault,
                 fmt::format("It seems to hang: it had not finished after {:g} s {}. If it is only slow, "
                             "raise --timeout.",
                             allowed_seconds_, ending.where)});
            return findings_;
        }
        if (!ending.failure.empty()) {
            add({"crash", Outcome::Fault,
                 fmt::format(
                     "It crashes the process ({}) {}.{}", ending.failure, ending.where,
                     ending.last_words.empty() ? "" : " The last message was: " + ending.last_words)});
        }
        // After a crash, Oclgrind may well name the line.
        if (findings_.empty() || findings_[0].sentence.find("does not build") == std::string::npos)
            simulate();
        return findings_;
    }

private:
    void simulate() {
        OclgrindLog log(stage_.filter);
        std::string trouble;
        try {
            const Ending ending = watch({"oclgrind", "--data-races", "--max-errors", "1000"}, {"oclgrind"},
                                        [&](std::string_view line) { log.add(line); });
            if (!ending.failure.empty() || log.gave_up()) trouble = "Oclgrind could not simulate it";
            if (ending.timed_out)
                trouble = fmt::format("Oclgrind needs over {:g} s for it (see --timeout)", allowed_seconds_);
        } catch (const Error&) {
            trouble = "Oclgrind is not installed";
        }
        for (const Finding& finding : log.findings(trouble.empty())) add(finding);
        if (!trouble.empty())
            add({"access", Outcome::Skipped, trouble + ", so accesses and races are not fully checked."});
    }

    /// Runs a child under `launcher`, and gives it the allowed time anew at each of its messages.
    Ending watch(std::vector<std::string> launcher, const std::vector<std::string>& worker,
                 const std::function<void(std::string_view)>& other_line) {
        constexpr std::size_t longest_line = 1U << 20U;
        launcher.insert(launcher.end(), {own_program().string(), "check", "--worker"});
        launcher.insert(launcher.end(), worker.begin(), worker.end());
        launcher.insert(launcher.end(), {"--", arguments_.spec});
        Child child(launcher);
        Ending ending;
        Clock::time_point heard = Clock::now();
        const auto allowed =
            std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(allowed_seconds_));
        for (std::string pending;;) {
            const std::optional<std::string> chunk = child.read(heard + allowed);
            ending.timed_out = !chunk;
            if (!chunk) return ending;
            if (chunk->empty()) break;
            const std::string text = pending + *chunk;
            std::vector<std::string_view> lines = lines_of(text);
            pending = lines.back().substr(0, longest_line);
            lines.pop_back();
            for (const std::string_view line : lines) {
                other_line(line);
                if (take_message(line, ending)) heard = Clock::now();
            }
        }
        ending.failure = child.failure();
        return ending;
    }

    bool take_message(std::string_view line, Ending& ending) {
        const Json message = line.starts_with(message_marker)
                                 ? Json::parse(line.substr(message_marker.size()), nullptr, false)
                                 : Json();
        if (!message.is_object()) {
            if (!trim(line).empty()) ending.last_words = trim(line).substr(0, 300);
            return false;
        }
        ending.last_words.clear();
        ending.where = message.value("running", ending.where);
        if (message.contains("sentence"))
            add({message.at("check"), message.at("outcome"), message.at("sentence")});
        return true;
    }

    void add(const Finding& finding) {
        constexpr std::array labels{"ok", "FAULT", "skipped"};
        findings_.push_back(finding);
        if (arguments_.json) return;
        std::string_view label = labels.at(static_cast<std::size_t>(finding.outcome));
        for (const std::string_view line : lines_of(finding.sentence))
            fmt::print("{:<8} {}\n", std::exchange(label, ""), line);
        std::fflush(stdout);
    }

    const CheckArguments& arguments_;
    Stage stage_;
    double allowed_seconds_;
    std::vector<Finding> findings_;
};

void check_filter(const CheckArguments& arguments) {
    std::vector<Finding> findings;
    std::optional<Stage> stage;
    try {
        stage = parse_spec(arguments.spec);
    } catch (const UsageError&) {
        throw;
    } catch (const Error& error) {
        if (!arguments.json) throw;
        findings = {{"build", Outcome::Fault, error.what()}};
    }
    if (stage) findings = Supervisor(arguments, *stage).run();
    const auto faults = std::ranges::count(findings, Outcome::Fault, &Finding::outcome);
    if (arguments.json) {
        constexpr std::array keys{"passed", "faults", "skipped"};
        Json report;
        for (const char* key : keys) report[key] = Json::array();
        for (const Finding& finding : findings) {
            report[keys.at(static_cast<std::size_t>(finding.outcome))].push_back(
                {{"check", finding.check}, {"message", finding.sentence}});
        }
        print_json(report);
    } else {
        fmt::print("\n{} fault{} found.\n", faults == 0 ? "No" : std::to_string(faults),
                   faults > 1 ? "s" : "");
    }
    if (faults != 0) throw CLI::RuntimeError(1);
}

}  // namespace

void add_check_command(CLI::App& app) {
    const auto arguments = std::make_shared<CheckArguments>();
    CLI::App& command = *app.add_subcommand("check", "Look for the usual faults in a filter");
    add_spec_argument(command, arguments->spec);
    add_seconds_option(command, "--timeout", arguments->timeout_seconds,
                       "How long a kernel may take to build and run on a small picture");
    command.add_option("--worker", arguments->worker)->group("");
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(command, {"klens check mine.cl"});
    command.callback(
        [arguments] { arguments->worker.empty() ? check_filter(*arguments) : work_as_child(*arguments); });
}

}  // namespace klens
