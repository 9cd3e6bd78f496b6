#include "support/os.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>

#include "support/memory.hpp"

namespace klens {
namespace {

namespace fs = std::filesystem;

fs::path xdg_directory(const char* variable, const char* under_home) {
    const char* base = std::getenv(variable);
    if (base != nullptr && base[0] == '/') return fs::path(base) / "klens";
    const char* home = std::getenv("HOME");
    if (home != nullptr && home[0] == '/') return fs::path(home) / under_home / "klens";
    return {};
}

}  // namespace

fs::path cache_directory() {
    return xdg_directory("XDG_CACHE_HOME", ".cache");
}

fs::path config_directory() {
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

bool errors_go_to_terminal() {
    return ::isatty(STDERR_FILENO) != 0;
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
    original_ = dup(STDOUT_FILENO);
    if (original_ < 0 || pipe(ends.data()) != 0) return;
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

}  // namespace klens
