#include "client/supervisor.hpp"

#include <fmt/format.h>

#include <csignal>

#include "process/crash_report.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

[[noreturn]] void work_and_exit(WorkerEnd end, const std::function<void(CommandWorker&)>& command) {
    Connection connection(std::move(end));
    CommandWorker worker(connection);
    Message outcome = Done{};
    try {
        command(worker);
        flush_standard_output();
    } catch (const AlreadyReported&) {
        outcome = Failure{Failure::Kind::Reported};
    } catch (const std::exception&) {
        outcome = current_failure();
    }
    std::fflush(stdout);
    connection.send(outcome);
    // A driver whose device has stopped may hang as it is unloaded.
    if (std::holds_alternative<Failure>(outcome)) std::_Exit(1);
    std::exit(0);
}

/// What a worker has said of its progress.
struct CommandState {
    bool repeatable = true;
    std::optional<std::string> input;

    [[noreturn]] void fail(const std::string& cause, const std::optional<KernelName>& suspect) const {
        const std::string message =
            input ? fmt::format("the batch has ended at {}: {}", *input, cause) : cause;
        if (suspect) throw KernelFailure(message, *suspect, input);
        throw Error(message);
    }
};

void enforce(const TimeLimit& limit, const ActivityBoard& board, const CommandState& state) {
    for (const Activity& activity : board.current()) {
        if (Clock::now() - activity.since < limit.time ||
            (activity.phase == Phase::Building && !limit.covers_builds))
            continue;
        state.fail(fmt::format("{}{} timed out: it had not finished after {:g} s. If it is only slow, {}",
                               activity.phase == Phase::Building ? "the build of " : "", activity.name.text(),
                               limit.time.count(), limit.advice),
                   activity.phase == Phase::Running && activity.name.is_users ? std::optional(activity.name)
                                                                              : std::nullopt);
    }
}

/// No kernel is to blame if it was killed.
std::optional<KernelName> suspect_after(const std::optional<ExitStatus>& status, const ActivityBoard& board) {
    return status && status->signal == SIGKILL ? std::nullopt : board.last_users_kernel();
}

/// Unset if it has ended without a word.
std::optional<Message> await_outcome(Connection& connection, CommandState& state) {
    try {
        for (;;) {
            Message message = connection.receive();
            if (const auto* next = std::get_if<notice::NextInput>(&message)) {
                state.input = next->name;
            } else if (std::holds_alternative<notice::NoRetry>(message)) {
                state.repeatable = false;
            } else {
                return message;
            }
        }
    } catch (const ConnectionClosed&) {
        return std::nullopt;
    } catch (const DamagedMessage&) {
        return std::nullopt;
    }
}

}  // namespace

void run_in_worker(const std::optional<TimeLimit>& limit,
                   const std::function<void(CommandWorker&)>& command) {
    for (CommandState state;; state = {.repeatable = false}) {
        auto ends = std::make_optional(make_worker_ends());
        WorkerProcess process([&] { work_and_exit(std::move(ends->second), command); });
        Connection connection(std::move(ends->first));
        ends.reset();
        if (limit)
            connection.socket().poll_while_waiting(Milliseconds(20),
                                                   [&] { enforce(*limit, connection.board(), state); });

        const std::optional<Message> outcome = await_outcome(connection, state);
        const auto* failure = outcome ? std::get_if<Failure>(&*outcome) : nullptr;
        if (failure != nullptr && failure->kind == Failure::Kind::Reported) throw AlreadyReported();
        if (failure != nullptr && failure->kind != Failure::Kind::DeviceLost) throw_failure(*failure);
        const std::optional<ExitStatus> status =
            failure != nullptr ? std::nullopt : process.wait(std::chrono::seconds(30));
        // One that has done its work may still hang as the driver is unloaded.
        if (outcome && failure == nullptr && (!status || (!status->signal && status->code == 0))) return;
        // Whoever reads the output has had enough, and expects the usual quiet end.
        if (status && status->signal == SIGPIPE) std::raise(SIGPIPE);
        const CrashReport report = failure != nullptr ? repair_driver_cache(failure->message)
                                                      : investigate_crash(status, connection.board());
        if (!report.cache_repaired) state.fail(report.text, suspect_after(status, connection.board()));
        if (!state.repeatable) throw Error(report.text + "; run the command again");
        fmt::print(stderr, "klens: {}; trying again\n", report.text);
    }
}

}  // namespace klens
