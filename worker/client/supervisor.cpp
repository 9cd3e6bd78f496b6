#include "client/supervisor.hpp"

#include <fmt/format.h>

#include <csignal>

#include "process/crash_report.hpp"

namespace klens {
namespace {

[[noreturn]] void work_and_exit(WorkerEnd end, const std::function<void(CommandWorker&)>& command) {
    Connection connection(std::move(end));
    CommandWorker worker(connection);
    Message outcome = Done{};
    try {
        command(worker);
        if (std::fflush(stdout) != 0) throw Error("cannot write to standard output");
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

void enforce(const TimeLimit& limit, const ActivityBoard& board) {
    for (const Activity& activity : board.current()) {
        if (Clock::now() - activity.since < limit.time ||
            (activity.phase == Phase::Building && !limit.covers_builds))
            continue;
        throw Error(fmt::format("{}{} timed out: it had not finished after {:g} s. If it is only slow, {}",
                                activity.phase == Phase::Building ? "the build of " : "",
                                activity.name.text(), limit.time.count(), limit.advice));
    }
}

/// Unset if it has ended without a word.
std::optional<Message> await_outcome(Connection& connection, bool& repeatable) {
    try {
        for (;; repeatable = false) {
            Message message = connection.receive();
            if (!std::holds_alternative<notice::NoRetry>(message)) return message;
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
    for (bool repeatable = true;; repeatable = false) {
        auto ends = std::make_optional(make_worker_ends());
        WorkerProcess process([&] { work_and_exit(std::move(ends->second), command); });
        Connection connection(std::move(ends->first));
        ends.reset();
        if (limit)
            connection.socket().poll_while_waiting(Milliseconds(20),
                                                   [&] { enforce(*limit, connection.board()); });

        const std::optional<Message> outcome = await_outcome(connection, repeatable);
        if (const auto* failure = outcome ? std::get_if<Failure>(&*outcome) : nullptr) {
            if (failure->kind == Failure::Kind::Reported) throw AlreadyReported();
            throw_failure(*failure);
        }
        const ExitStatus status =
            process.wait(std::chrono::seconds(30)).value_or(ExitStatus{.signal = SIGSEGV});
        if (outcome && !status.signal && status.code == 0) return;
        // Whoever reads the output has had enough, and expects the usual quiet end.
        if (status.signal == SIGPIPE) std::raise(SIGPIPE);
        const CrashReport report = investigate_crash(status, connection.board());
        if (!report.cache_repaired) throw Error(report.text);
        if (!repeatable) throw Error(report.text + "; run the command again");
        fmt::print(stderr, "klens: {}; trying again\n", report.text);
    }
}

}  // namespace klens
