#pragma once

#include "protocol/connection.hpp"

namespace klens {

/// A command's worker, as the command sees it.
class CommandWorker {
public:
    explicit CommandWorker(Connection& connection) : connection_(connection) {}

    [[nodiscard]] ActivityBoard& board() const { return connection_.board(); }
    /// Call it before taking input or giving output that a second try could not take or give again.
    void forbid_retry() {
        if (!marked_.exchange(true)) connection_.send(notice::NoRetry{});
    }

    /// A crash or a timeout from now on is reported for this picture of a batch.
    void begin_input(const std::string& name) { connection_.send(notice::NextInput{name}); }

private:
    Connection& connection_;
    std::atomic<bool> marked_ = false;
};

/// How long one kernel may take.
struct TimeLimit {
    std::chrono::duration<double> time{};
    bool covers_builds = true;
    std::string advice;  ///< A phrase on how to raise it.
};

/// A command that has printed its own complaint throws this.
class AlreadyReported : public std::exception {};

/// A user's kernel has crashed, or run out of time.
class KernelFailure : public Error {
public:
    KernelFailure(const std::string& message, KernelName which, std::optional<std::string> picture)
        : Error(message), kernel(std::move(which)), input(std::move(picture)) {}

    KernelName kernel;
    std::optional<std::string> input;  ///< Of a batch.
};

/// Runs `command` in a worker that is a copy of this process, with its standard streams, and throws what it
/// throws. A crash or a kernel over the limit becomes an Error or a KernelFailure that names the kernel.
/// There must be no other thread yet.
void run_in_worker(const std::optional<TimeLimit>& limit, const std::function<void(CommandWorker&)>& command);

}  // namespace klens
