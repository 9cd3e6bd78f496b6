#pragma once

#include <sys/types.h>

#include <filesystem>

#include "process/packet_socket.hpp"
#include "support/activity.hpp"

namespace klens {

/// The only argument of a program that is started as a worker.
inline constexpr std::string_view worker_flag = "--worker";

/// What each end has of the link between a parent and its worker.
struct WorkerEnd {
    PacketSocket socket;
    std::shared_ptr<const SharedMemory> memory;

    [[nodiscard]] ActivityBoard& board() const {
        return *reinterpret_cast<ActivityBoard*>(memory->bytes().data());
    }
};

enum class WorkerStart : std::uint8_t { Spawn, ForkOrThread };

/// The parent's end, and then the worker's. Throws Error.
std::pair<WorkerEnd, WorkerEnd> make_worker_ends(WorkerStart start = WorkerStart::ForkOrThread);

/// For a program that was started with `worker_flag`. It now ends whenever its parent does. Throws Error.
WorkerEnd become_worker();

struct SpawnOptions {
    /// Unset: the running program.
    std::optional<std::filesystem::path> program;
    /// A command that runs it, such as oclgrind and its options.
    std::vector<std::string> launcher;
    /// Where its standard output and error go. Unset: the parent's.
    std::optional<Descriptor> output;
};

/// The program, or its launcher, could not be started.
class SpawnError : public Error {
public:
    using Error::Error;
};

struct ExitStatus {
    int code = 0;
    std::optional<int> signal;

    /// The likes of "Segmentation fault" and "exit status 3".
    [[nodiscard]] std::string text() const;
};

/// A worker process. It is killed at the latest when this goes, or when the thread that started it ends, even
/// by SIGKILL.
class WorkerProcess {
public:
    /// Starts the program anew. Throws SpawnError.
    WorkerProcess(const WorkerEnd& its_end, const SpawnOptions& options);
    /// Runs `work`, which must end the process, in a copy of this one. There must be no other thread yet.
    explicit WorkerProcess(const std::function<void()>& work);
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;
    /// It does not wait: a GPU's driver may take seconds to let a process go.
    ~WorkerProcess();

    [[nodiscard]] pid_t id() const { return id_; }
    void kill() const;
    /// Unset if it is still running after that long.
    std::optional<ExitStatus> wait(Milliseconds limit);

private:
    pid_t id_ = 0;
    std::optional<ExitStatus> status_;
};

}  // namespace klens
