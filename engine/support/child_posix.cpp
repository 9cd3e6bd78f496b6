#include "support/child.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

#include "klens/error.hpp"

namespace klens {

Child::Child(const std::vector<std::string>& command, Errors errors) : parent_(getpid()) {
    std::vector<std::string> words = command;
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    std::array in{-1, -1};
    std::array out{-1, -1};
    int error = pipe2(in.data(), O_CLOEXEC) == 0 && pipe2(out.data(), O_CLOEXEC) == 0 ? 0 : errno;
    // It must never wait for its complaints to be read.
    std::array apart{-1, -1};
    if (error == 0 && errors == Errors::Apart && pipe2(apart.data(), O_CLOEXEC | O_NONBLOCK) != 0)
        error = errno;
    if (error == 0) {
#ifdef F_SETPIPE_SZ
        fcntl(out[0], F_SETPIPE_SZ, 1 << 20);
#endif
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, errors == Errors::Apart ? apart[1] : out[1],
                                         STDERR_FILENO);
        pid_t id = 0;
        error = posix_spawnp(&id, arguments[0], &actions, nullptr, arguments.data(), environ);
        id_ = id;
        posix_spawn_file_actions_destroy(&actions);
    }
    close(in[0]);
    close(out[1]);
    close(apart[1]);
    errors_ = apart[0];
    input_ = in[1];
    output_ = out[0];
    if (error == 0) return;
    close(input_);
    close(output_);
    close(errors_);
    throw Error(fmt::format("cannot start {}: {}", command.front(), std::generic_category().message(error)));
}

Child::~Child() {
    if (id_ != 0) {
        kill(id_, SIGKILL);
        waitpid(id_, nullptr, 0);
    }
    close(input_);
    close(output_);
    close(errors_);
}

bool Child::write(std::string_view bytes) const {
    // A closed pipe must not end the process, whatever it does with that signal otherwise.
    sigset_t broken;
    sigset_t before;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &before);
    while (!bytes.empty()) {
        const ssize_t count = ::write(input_, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) break;
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
    const timespec no_wait{};
    if (!bytes.empty()) sigtimedwait(&broken, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return bytes.empty();
}

bool Child::is_ours() const {
    return parent_ == getpid();
}

std::string Child::errors() const {
    std::string text(4096, '\0');
    text.resize(std::max<ssize_t>(::read(errors_, text.data(), text.size()), 0));
    return text;
}

std::optional<std::size_t> Child::read(std::span<char> into, Clock::time_point deadline) const {
    for (;;) {
        const double left = Milliseconds(deadline - Clock::now()).count();
        if (left <= 0) return std::nullopt;
        pollfd wanted{output_, POLLIN, 0};
        if (poll(&wanted, 1, static_cast<int>(std::min(left + 1, 1e6))) <= 0) continue;
        const ssize_t count = ::read(output_, into.data(), into.size());
        if (count >= 0 || errno != EINTR) return std::max<ssize_t>(count, 0);
    }
}

std::string Child::failure() {
    int status = 0;
    if (id_ != 0) waitpid(std::exchange(id_, 0), &status, 0);
    if (WIFSIGNALED(status)) return strsignal(WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ? "" : fmt::format("exit status {}", WEXITSTATUS(status));
}

std::filesystem::path own_program() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

std::filesystem::path own_module() {
    Dl_info info{};
    link_map* module = nullptr;
    dladdr1(reinterpret_cast<void*>(&own_module), &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
    return module == nullptr || module->l_name[0] == 0 ? own_program()
                                                       : std::filesystem::weakly_canonical(module->l_name);
}

const void* library_symbol(const std::filesystem::path& library, const char* symbol) {
    void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
    const void* found = handle == nullptr ? nullptr : dlsym(handle, symbol);
    if (found == nullptr) throw Error(dlerror());
    return found;
}

}  // namespace klens
