#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <numeric>
#include <thread>

#include "analysis/oclgrind_log.hpp"
#include "client/worker_client.hpp"
#include "commands.hpp"
#include "recording_flags.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Outcome = Finding::Outcome;

struct CheckArguments {
    std::string spec;
    KernelFlags kernels;
    DeviceFlags device;
    LaunchFlags launches;
    double timeout_seconds = 15;
    bool json = false;
};

/// A stage, or a captured launch.
struct CheckSubject {
    std::function<Message(request::Checker)> request;
    std::string source;
    std::size_t launches = 1;
    bool is_large = false;  ///< Oclgrind runs only its first and last work-groups.
};

/// How a worker's checks ended.
struct CheckEnding {
    std::optional<WorkerLost> loss;
    std::string where = "as it started";
    std::string last_line;  ///< That it printed.

    [[nodiscard]] bool is(WorkerLost::Cause cause) const { return loss && loss->cause == cause; }
};

/// Until the pipe's last writer has gone.
void read_lines(const Descriptor& pipe, const std::function<void(std::string_view)>& take) {
    constexpr std::size_t longest_line = 1U << 20U;
    std::string pending;
    std::string chunk(1U << 16U, '\0');
    for (ssize_t count = 0; (count = ::read(pipe.get(), chunk.data(), chunk.size())) > 0;) {
        const std::string text = pending + chunk.substr(0, count);
        std::vector<std::string_view> lines = lines_of(text);
        pending = lines.back().substr(0, longest_line);
        lines.pop_back();
        for (const std::string_view line : lines) take(line);
    }
}

class CheckRun {
public:
    CheckRun(const CheckArguments& arguments, CheckSubject subject)
        : arguments_(arguments),
          subject_(std::move(subject)),
          // Each pass may need building.
          allowed_(arguments.timeout_seconds * static_cast<double>(subject_.launches)) {}

    std::vector<Finding> run() {
        CheckEnding ending = run_worker(request::Checker::Plain);
        if (ending.is(WorkerLost::Cause::DamagedCache)) ending = run_worker(request::Checker::Plain);
        if (ending.is(WorkerLost::Cause::Stopped)) {
            add({Check::Hang, Outcome::Fault,
                 fmt::format("It seems to hang: it had not finished after {:g} s {}. If it is only slow, "
                             "raise --timeout.",
                             allowed_.count(), ending.where)});
            debug(true);
            return findings_;
        }
        if (ending.loss) {
            add({Check::Crash, Outcome::Fault,
                 fmt::format("It crashes the process ({}) {}.{}",
                             ending.loss->exit ? ending.loss->exit->text() : ending.loss->what(),
                             ending.where,
                             ending.last_line.empty() ? "" : " The last message was: " + ending.last_line)});
        }
        if (!findings_.empty() && findings_.front().outcome == Outcome::DoesNotBuild) return findings_;
        debug(ending.loss.has_value());
        simulate();
        return findings_;
    }

private:
    void debug(bool after_loss) {
        // The debugger's copy of a kernel takes longer to build, whatever the kernel's own time.
        const auto usual = std::exchange(allowed_, std::max(allowed_ * 2, std::chrono::duration<double>(30)));
        std::optional<std::string> trouble;
        try {
            const CheckEnding ending =
                run_worker(after_loss ? request::Checker::DebuggerAfterLoss : request::Checker::Debugger);
            if (ending.loss)
                trouble = fmt::format("it {} {}",
                                      ending.is(WorkerLost::Cause::Stopped) ? "ran out of time" : "crashed",
                                      ending.where);
        } catch (const Error& error) {
            trouble = lines_of(error.what())[0];
        }
        allowed_ = usual;
        if (trouble)
            add({Check::Undefined, Outcome::Skipped,
                 fmt::format("Its lines are not checked on the device: {}.", *trouble)});
    }

    /// Whether the debugger has found that fault already.
    [[nodiscard]] bool is_known(const Finding& simulated) const {
        return std::ranges::any_of(findings_, [&](const Finding& known) {
            return known.place && known.check == simulated.check &&
                   simulated.sentence.find(known.place->text() + '.') != std::string::npos;
        });
    }

    void simulate() {
        OclgrindLog log(subject_.source);
        std::vector<std::string> launcher{"oclgrind", "--data-races", "--max-errors", "1000"};
        if (subject_.is_large) launcher.emplace_back("--quick");
        std::optional<std::string> trouble;
        try {
            const CheckEnding ending = run_worker(request::Checker::Oclgrind, launcher,
                                                  [&](std::string_view line) { log.add(line); });
            if (ending.loss || log.gave_up()) trouble = "Oclgrind could not simulate it";
            if (ending.is(WorkerLost::Cause::Stopped))
                trouble = fmt::format("Oclgrind needs over {:g} s for it (see --timeout)", allowed_.count());
        } catch (const SpawnError&) {
            trouble = "Oclgrind is not installed";
        } catch (const Error&) {
            trouble = "Oclgrind could not simulate it";
        }
        for (const Finding& finding : log.findings(!trouble)) {
            if (arguments_.json || !is_known(finding)) add(finding);
        }
        if (!trouble && subject_.is_large) trouble = "Oclgrind ran only its first and last work-groups";
        if (trouble)
            add({Check::Access, Outcome::Skipped,
                 *trouble + ", so accesses and races are not fully checked."});
    }

    /// Under `launcher`, if there is one. The worker gets the allowed time anew at each of its notices.
    CheckEnding run_worker(
        request::Checker checker, const std::vector<std::string>& launcher = {},
        const std::function<void(std::string_view)>& take_line = [](std::string_view) {}) {
        std::array ends{-1, -1};
        const bool made = ::pipe2(ends.data(), O_CLOEXEC) == 0;
        const Descriptor output(made ? ends[0] : -1, "make", "a pipe");
        CheckEnding ending;
        std::jthread reader;
        WorkerClient worker({.launcher = launcher, .output = Descriptor(ends[1], "make", "a pipe")});
        reader = std::jthread([&] {
            read_lines(output, [&](std::string_view line) {
                take_line(line);
                if (!trim(line).empty()) ending.last_line = trim(line).substr(0, 300);
            });
        });
        Clock::time_point heard = Clock::now();
        const CallObserver observer{[&](ActivityBoard&) { return Clock::now() - heard > allowed_; },
                                    [&](const Message& message) {
                                        heard = Clock::now();
                                        if (const auto* step = std::get_if<notice::Checking>(&message))
                                            ending.where = step->where;
                                        if (const auto* finding = std::get_if<Finding>(&message))
                                            add(*finding);
                                    }};
        try {
            worker.ask(configuration(arguments_.device.context_options()), observer);
            reply_from<Done>(worker.call(subject_.request(checker), observer));
            worker.finish(allowed_);
        } catch (const WorkerLost& loss) {
            ending.loss = loss;
        }
        worker.kill();
        reader.join();
        return ending;
    }

    void add(const Finding& finding) {
        findings_.push_back(finding);
        if (arguments_.json) return;
        std::string_view label = finding.outcome == Outcome::Passed ? "ok" : "skipped";
        if (finding.is_fault()) label = "FAULT";
        for (const std::string_view line : lines_of(finding.sentence))
            fmt::print("{:<8} {}\n", std::exchange(label, ""), line);
        std::fflush(stdout);
    }

    const CheckArguments& arguments_;
    CheckSubject subject_;
    std::chrono::duration<double> allowed_;
    std::vector<Finding> findings_;
};

std::vector<Finding> check_filter(const CheckArguments& arguments) {
    std::optional<Stage> stage;
    try {
        stage = arguments.kernels.read(arguments.spec);
    } catch (const UsageError&) {
        throw;
    } catch (const Error& error) {
        if (!arguments.json) throw;
        return {{Check::Build, Outcome::DoesNotBuild, error.what()}};
    }
    const auto request = [&](request::Checker checker) {
        return request::CheckStage{*stage, arguments.device.device, checker};
    };
    return CheckRun(arguments, {request, stage->filter->source, stage->filter->passes.size()}).run();
}

std::vector<Finding> check_launches(const CheckArguments& arguments) {
    const OpenCapture opened = arguments.launches.open(arguments.spec);
    std::vector<Finding> all;
    for (const std::size_t index : opened.launches) {
        const capture::RecordedLaunch& launch = opened.recording->launches[index];
        if (!arguments.json) fmt::print("{}{}\n", all.empty() ? "" : "\n", capitalised(opened.title(index)));
        const auto request = [&](request::Checker checker) {
            return request::CheckLaunch{
                {arguments.spec, arguments.device.device}, index, opened.edits, checker};
        };
        CheckSubject subject{request};
        for (const capture::SourceText& unit : opened.edits.sources_for(*opened.recording, launch).units)
            subject.source += fmt::format("#line 1 \"input.cl\"\n{}\n", unit.text);
        subject.is_large =
            std::reduce(launch.global.begin(), launch.global.end(), 1.0, std::multiplies()) > 16384;
        for (Finding& finding : CheckRun(arguments, std::move(subject)).run())
            all.push_back({finding.check, finding.outcome,
                           fmt::format("{}: {}", capitalised(opened.title(index)), finding.sentence),
                           finding.place});
    }
    return all;
}

void report_findings(const CheckArguments& arguments, const std::vector<Finding>& findings) {
    const auto faults = std::ranges::count_if(findings, &Finding::is_fault);
    if (arguments.json) {
        Json report{{"passed", Json::array()}, {"faults", Json::array()}, {"skipped", Json::array()}};
        for (const Finding& finding : findings) {
            const char* list = finding.outcome == Outcome::Passed ? "passed" : "skipped";
            Json entry{{"check", check_key(finding.check)}, {"message", finding.sentence}};
            if (finding.place) entry.update({{"file", finding.place->file}, {"line", finding.place->line}});
            report[finding.is_fault() ? "faults" : list].push_back(entry);
        }
        print_json(report);
    } else {
        fmt::print("\n{} fault{} found.\n", faults == 0 ? "No" : std::to_string(faults),
                   faults > 1 ? "s" : "");
    }
    if (faults != 0) throw AlreadyReported();
}

}  // namespace

void add_check_command(CLI::App& app) {
    const auto arguments = std::make_shared<CheckArguments>();
    CLI::App& command =
        *app.add_subcommand("check", "Look for the usual faults in a filter, or in captured launches");
    add_spec_argument(command, arguments->spec, true);
    arguments->kernels.add_to(command);
    arguments->launches.add_to(command);
    add_seconds_option(command, "--timeout", arguments->timeout_seconds,
                       "How long a kernel may take to build and run on a small picture");
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(command, {"klens check mine.cl", "klens check run.klcap --launch add"});
    command.callback([arguments, &command] {
        const bool is_capture = LaunchFlags::apply_to(command, arguments->spec, {});
        report_findings(*arguments, is_capture ? check_launches(*arguments) : check_filter(*arguments));
    });
}

}  // namespace klens
