#include "process/worker_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "support/child.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

constexpr int socket_descriptor = 3;
constexpr int board_descriptor = 4;

void prepare_to_crash() {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::prctl(PR_SET_NAME, "klens-worker");
    // With a limit of 1, not even a crash reporter is handed a core.
    const rlimit no_core{1, 1};
    ::setrlimit(RLIMIT_CORE, &no_core);
    // When memory runs out, this process goes first.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
}

}  // namespace

std::pair<WorkerEnd, WorkerEnd> make_worker_ends(WorkerStart start) {
    auto [own, other] = PacketSocket::make_pair();
    const auto memory =
        start == WorkerStart::Spawn
            ? std::make_shared<const SharedMemory>(sizeof(ActivityBoard))
            : std::make_shared<const SharedMemory>(SharedMemory::Anonymous{}, sizeof(ActivityBoard));
    new (memory->bytes().data()) ActivityBoard;
    return {{std::move(own), memory}, {std::move(other), memory}};
}

WorkerEnd become_worker() {
    // If the parent has gone already, the socket is closed.
    prepare_to_crash();
    const auto inherited = [](int number) { return Descriptor(number, "start", "a worker by hand"); };
    return {PacketSocket(inherited(socket_descriptor)),
            std::make_shared<const SharedMemory>(inherited(board_descriptor), sizeof(ActivityBoard))};
}

std::string ExitStatus::text() const {
    return signal ? ::strsignal(*signal) : fmt::format("exit status {}", code);
}

WorkerProcess::WorkerProcess(const WorkerEnd& its_end, const SpawnOptions& options) {
    std::vector<std::string> words = options.launcher;
    words.insert(words.end(), {options.program.value_or(own_program()).string(), std::string(worker_flag)});
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    // This name leads to the same code even after the program has been rebuilt or upgraded.
    const char* file = options.program || !options.launcher.empty() ? arguments[0] : "/proc/self/exe";

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, its_end.socket.descriptor().get(), socket_descriptor);
    posix_spawn_file_actions_adddup2(&actions, its_end.memory->descriptor().get(), board_descriptor);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        if (options.output) posix_spawn_file_actions_adddup2(&actions, options.output->get(), stream);
    }
    const int failure = posix_spawnp(&id_, file, &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        throw SpawnError(
            fmt::format("cannot start {}: {}", words.front(), std::generic_category().message(failure)));
}

WorkerProcess::WorkerProcess(const std::function<void()>& work) {
    const pid_t parent = ::getpid();
    std::fflush(nullptr);
    id_ = ::fork();
    if (id_ < 0) throw system_failure("start", "a worker process");
    if (id_ != 0) return;
    prepare_to_crash();
    if (::getppid() == parent) work();
    std::_Exit(1);
}

WorkerProcess::~WorkerProcess() {
    kill();
    if (!wait(Milliseconds(50))) std::thread([id = id_] { ::waitpid(id, nullptr, 0); }).detach();
}

void WorkerProcess::kill() const {
    if (!status_) ::kill(id_, SIGKILL);
}

std::optional<ExitStatus> WorkerProcess::wait(Milliseconds limit) {
    const Clock::time_point start = Clock::now();
    for (int status = 0; !status_;) {
        // It fails if SIGCHLD is ignored, and the process has then gone.
        if (::waitpid(id_, &status, WNOHANG) != 0) {
            status_ = WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                                          : ExitStatus{WEXITSTATUS(status)};
        } else if (Clock::now() - start >= limit) {
            break;
        } else {
            std::this_thread::sleep_for(std::chrono::microseconds(500));
        }
    }
    return status_;
}

}  // namespace klens
