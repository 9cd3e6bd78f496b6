#include "support/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens::test {

namespace {

/// Of /proc/ID/stat, counted as proc(5) does from the third on. Empty once the process has gone.
std::string stat_field(pid_t process, std::size_t number) {
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), line);
    if (line.empty()) return line;
    return std::string(words_of(std::string_view(line).substr(line.rfind(')') + 1), " ").at(number - 3));
}

bool is_reader(const std::filesystem::path& process) {
    std::string name;
    std::ifstream(process / "comm") >> name;
    return name == "klens-reader";
}

}  // namespace

std::vector<pid_t> children_of(pid_t parent) {
    std::vector<pid_t> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const auto id = static_cast<pid_t>(parse_number(entry.path().filename().string()).value_or(0));
        if (id != 0 && stat_field(id, 4) == std::to_string(parent) && !is_reader(entry.path()))
            children.push_back(id);
    }
    return children;
}

bool is_alive(pid_t process) {
    const std::string state = stat_field(process, 3);
    return !state.empty() && state != "Z";
}

double processor_seconds(pid_t process) {
    return parse_number(stat_field(process, 14)).value_or(0) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

std::size_t resident_bytes(pid_t process) {
    return static_cast<std::size_t>(parse_number(stat_field(process, 24)).value_or(0)) *
           sysconf(_SC_PAGESIZE);
}

Process::Process(const Words& command, const Words& environment) {
    // env(1) edits the environment and searches the path. The layer is for those who ask for it.
    Words words{"env", "-u", "OPENCL_LAYERS"};
    for (const std::string& entry : environment) {
        if (entry.find('=') == std::string::npos) words.insert(words.end(), {"-u", entry});
    }
    std::ranges::copy_if(environment, std::back_inserter(words),
                         [](const std::string& entry) { return entry.find('=') != std::string::npos; });
    words.insert(words.end(), command.begin(), command.end());
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, streams_.write("out", "").c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams_.write("err", "").c_str(), O_WRONLY, 0);
    const int failure = posix_spawnp(&id_, "env", &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) throw Error("cannot start " + command.front());
}

Process::~Process() {
    // A signal can be missed by a program that is just about to sleep.
    for (int tick = 0; is_running(); ++tick) {
        if (tick % 200 == 0) kill(id_, tick < 2000 ? SIGTERM : SIGKILL);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

void Process::reap(int flags) {
    int status = 0;
    if (!status_ && waitpid(id_, &status, flags) == id_)
        status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Finished Process::so_far() const {
    return {status_.value_or(-1), read_file(streams_ / "out"), read_file(streams_ / "err")};
}

bool Process::is_running() {
    reap(WNOHANG);
    return !status_;
}

Finished Process::wait() {
    reap(0);
    return so_far();
}

bool is_installed(const std::string& program) {
    return Process({"sh", "-c", R"(command -v "$0")", program}).wait().status == 0;
}

Words klens_command(const Words& arguments) {
    const char* moved = std::getenv("KLENS_PROGRAM");
    Words command{moved != nullptr ? moved : KLENS_PROGRAM};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
}

Finished run_klens(const Words& arguments, const Words& environment) {
    return Process(klens_command(arguments), environment).wait();
}

void await(const std::string& what, const std::function<bool()>& condition) {
    const Clock::time_point deadline = Clock::now() + std::chrono::minutes(2);
    while (!condition()) {
        if (Clock::now() > deadline) throw Error("gave up waiting for " + what);
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
}

}  // namespace klens::test
