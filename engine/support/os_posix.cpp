#include "support/os.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "support/memory.hpp"

namespace klens {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> xdg_directory(const char* variable, const char* under_home) {
    const char* base = std::getenv(variable);
    if (base != nullptr && base[0] == '/') return fs::path(base) / "klens";
    const char* home = std::getenv("HOME");
    if (home != nullptr && home[0] == '/') return fs::path(home) / under_home / "klens";
    return std::nullopt;
}

/// Returns the size before. Only glibc has such a default.
std::size_t set_default_stack([[maybe_unused]] std::size_t bytes) {
    std::size_t before = 0;
#ifdef __GLIBC__
    pthread_attr_t attributes;
    if (pthread_getattr_default_np(&attributes) != 0) return before;
    pthread_attr_getstacksize(&attributes, &before);
    if (bytes != 0 && pthread_attr_setstacksize(&attributes, bytes) == 0)
        pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
#endif
    return before;
}

/// Whether that many stacks would take at most a quarter of the address space that is left.
bool has_room_for_stacks(std::size_t bytes, std::size_t count) {
    std::vector<void*> trials;
    for (void* next = nullptr; trials.size() < 4 * count; trials.push_back(next)) {
        next = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (next == MAP_FAILED) break;
    }
    for (void* trial : trials) ::munmap(trial, bytes);
    return trials.size() == 4 * count;
}

std::mutex& default_stack_mutex() {
    static std::mutex mutex;
    return mutex;
}

}  // namespace

ThreadStacks::ThreadStacks(std::size_t bytes)
    : turn_(default_stack_mutex()), bytes_before_(set_default_stack(0)) {
    while (bytes > bytes_before_ && !has_room_for_stacks(bytes, std::thread::hardware_concurrency() + 2))
        bytes /= 2;
    set_default_stack(std::max(bytes, bytes_before_));
}

ThreadStacks::~ThreadStacks() {
    set_default_stack(bytes_before_);
}

std::error_code check_writable_directory(const fs::path& directory) {
    if (::access((directory / ".").c_str(), W_OK | X_OK) == 0) return {};
    const std::error_code error(errno, std::generic_category());
    std::error_code ignored;
    const bool can_be_made =
        errno == ENOENT && directory.has_relative_path() && !fs::is_symlink(directory, ignored);
    return can_be_made ? check_writable_directory(directory.parent_path()) : error;
}

std::optional<fs::path> cache_directory() {
    return xdg_directory("XDG_CACHE_HOME", ".cache");
}

std::optional<fs::path> config_directory() {
    return xdg_directory("XDG_CONFIG_HOME", ".config");
}

void prefer_huge_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_HUGEPAGE
    void* start = memory.data();
    std::size_t bytes = memory.size();
    if (bytes >= least_for_huge_pages && std::align(1U << 16U, 1, start, bytes) != nullptr)
        ::madvise(start, bytes, MADV_HUGEPAGE);
#endif
}

void trim_heap() {
#ifdef __GLIBC__
    ::malloc_trim(0);
#endif
}

std::string memory_limit_advice() {
    for (const auto kind : {RLIMIT_AS, RLIMIT_DATA}) {
        rlimit limit{};
        if (::getrlimit(kind, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
            return fmt::format(". It may be out of memory, which ulimit limits to {} MiB",
                               limit.rlim_cur >> 20U);
    }
    return "";
}

bool errors_go_to_terminal() {
    return ::isatty(STDERR_FILENO) != 0;
}

void guard_output() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        // It gets the lowest free number, which is the stream's.
        if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
    // Unlike SIG_IGN, a handler is not handed on to the programs that klens starts.
    std::signal(SIGXFSZ, [](int) {});
}

void survive_broken_pipes() {
    std::signal(SIGPIPE, SIG_IGN);
}

void lower_thread_priority() {
#ifdef __linux__
    // Linux keeps the nice value per thread. Elsewhere this call would slow the whole process.
    ::setpriority(PRIO_PROCESS, 0, ::getpriority(PRIO_PROCESS, 0) + 10);
#endif
}

OutputCapture::OutputCapture(std::function<void(std::string_view)> receive) {
    std::fflush(stdout);
    std::array<int, 2> ends{};
    original_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    if (original_ < 0 || pipe2(ends.data(), O_CLOEXEC) != 0) return;
    dup2(ends[1], STDOUT_FILENO);
    close(ends[1]);
    reader_ = std::thread([from = ends[0], receive = std::move(receive)] {
        std::string chunk(1U << 16U, '\0');
        for (ssize_t count = 0; (count = read(from, chunk.data(), chunk.size())) != 0;) {
            if (count > 0) receive({chunk.data(), static_cast<std::size_t>(count)});
            if (count < 0 && errno != EINTR) break;
        }
        close(from);
    });
}

OutputCapture::~OutputCapture() {
    if (original_ < 0) return;
    std::fflush(stdout);
    dup2(original_, STDOUT_FILENO);  // Closes the pipe, which ends the reader.
    close(original_);
    if (reader_.joinable()) reader_.join();
}

std::size_t peak_memory_bytes() {
    // getrusage() would count the memory of the process that started this one.
    std::ifstream status("/proc/self/status");
    std::size_t kibibytes = 0;
    for (std::string word; kibibytes == 0 && status >> word;) {
        if (word == "VmHWM:") status >> kibibytes;
    }
    return kibibytes << 10U;
}

void steady_cpu_timings() {
#ifdef __linux__
    cpu_set_t allowed;
    if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
        CPU_COUNT(&allowed) == ::sysconf(_SC_NPROCESSORS_CONF) &&
        std::getenv("POCL_MAX_PTHREAD_COUNT") == nullptr && std::getenv("POCL_CPU_MAX_CU_COUNT") == nullptr)
        ::setenv("POCL_AFFINITY", "1", 0);
#endif
}

}  // namespace klens
