#include "collector/captured_program.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/libexec.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

std::vector<std::string> environment_for(const CaptureOptions& options, const std::string& address) {
    std::string layers = libexec_file("libklens-recorder.so", "programs cannot be captured").string();
    if (layers.find(':') != std::string::npos)
        throw Error(fmt::format("OpenCL cannot load {}, since its path has a colon; move klens", layers));
    // The last one is the nearest to the program.
    const char* others = std::getenv("OPENCL_LAYERS");
    if (others != nullptr && *others != '\0')
        layers = std::string_view(others).find(layers) == std::string_view::npos ? others + (':' + layers)
                                                                                 : others;
    std::map<std::string, std::string> added{{"OPENCL_LAYERS", layers}, {collector_variable, address}};
    // With their caches of binaries off, they hand over their sources.
    if (options.mode == message::Mode::Everything || !options.replacements.empty())
        added.insert({{"OPENCV_OPENCL_CACHE_ENABLE", "0"}, {"PYOPENCL_NO_CACHE", "1"}});
    std::vector<std::string> environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string text = *entry;
        if (!added.contains(text.substr(0, text.find('=')))) environment.push_back(text);
    }
    for (const auto& [name, value] : added) environment.push_back(fmt::format("{}={}", name, value));
    return environment;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

/// The program, and the signals that this process gets while it runs.
class Spawned {
public:
    Spawned(std::vector<std::string> command, std::vector<std::string> environment) {
        sigset_t taken;
        sigset_t before;
        sigemptyset(&taken);
        for (const int number : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
            sigaddset(&taken, number);
        signals_ = Descriptor(::signalfd(-1, &taken, SFD_CLOEXEC), "watch", "for signals");
        // Writes then fail instead.
        for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&taken, number);
        ::pthread_sigmask(SIG_BLOCK, &taken, &before);
        posix_spawnattr_t attributes;
        ::posix_spawnattr_init(&attributes);
        ::posix_spawnattr_setsigmask(&attributes, &before);
        ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
        errno = ::posix_spawnp(&id_, command[0].c_str(), nullptr, &attributes, pointers_to(command).data(),
                               pointers_to(environment).data());
        if (errno != 0) throw system_failure("start", command[0]);
        ::posix_spawnattr_destroy(&attributes);
    }
    Spawned(const Spawned&) = delete;
    Spawned& operator=(const Spawned&) = delete;
    ~Spawned() {
        if (status) return;
        ::kill(id_, SIGKILL);
        ::waitpid(id_, nullptr, 0);
    }

    [[nodiscard]] int descriptor() const { return signals_.get(); }

    /// Once descriptor() can be read. False if the user no longer wants to wait.
    bool take_signal() {
        signalfd_siginfo received{};
        if (::read(signals_.get(), &received, sizeof received) != sizeof received) return true;
        if (received.ssi_signo != SIGCHLD) {
            // The terminal has sent its own to the program too.
            if (!status && received.ssi_code != SI_KERNEL) ::kill(id_, static_cast<int>(received.ssi_signo));
            return !status;
        }
        if (int raw = 0; !status && ::waitpid(id_, &raw, WNOHANG) == id_)
            status = WIFSIGNALED(raw) ? ExitStatus{0, WTERMSIG(raw)} : ExitStatus{WEXITSTATUS(raw)};
        return true;
    }

    std::optional<ExitStatus> status;

private:
    Descriptor signals_;
    pid_t id_ = 0;
};

}  // namespace

CaptureOutcome run_captured(const CaptureOptions& options, Writer* writer) {
    Collector collector(options, writer);
    Spawned program(options.command, environment_for(options, collector.address()));
    Opening opening{options.command, options.mode == message::Mode::Times};
    for (const Replacement& replacement : options.replacements)
        opening.replaced.push_back(replacement.kernel);
    if (writer != nullptr) writer->add(opening);

    for (bool waits = true; waits && (!program.status || collector.connected() != 0);) {
        if (collector.serve(program.descriptor())) waits = program.take_signal();
    }
    collector.disconnect();
    const ExitStatus status = program.status.value();
    if (writer != nullptr) {
        writer->add(Closing{status.signal || status.code != 0 ? status.text() : ""});
        writer->stop(Ending::Finished);
    }
    return {status, collector.notes()};
}

void exit_like(const ExitStatus& status) {
    std::fflush(nullptr);
    if (status.signal) {
        ::prctl(PR_SET_DUMPABLE, 0);  // This process's core would take the place of the program's.
        std::signal(*status.signal, SIG_DFL);
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, *status.signal);
        ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
        std::raise(*status.signal);
    }
    std::_Exit(status.code);
}

}  // namespace klens::capture
