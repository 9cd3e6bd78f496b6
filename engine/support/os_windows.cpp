#include <fcntl.h>
#include <io.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "support/memory.hpp"
#include "support/os.hpp"

// Last, for its macros.
#include <windows.h>
// This needs that.
#include <psapi.h>

namespace klens {
namespace {

std::optional<std::filesystem::path> under(const wchar_t* variable) {
    const wchar_t* base = _wgetenv(variable);
    if (base == nullptr || base[0] == 0) return std::nullopt;
    return std::filesystem::path(base) / "klens";
}

}  // namespace

// A thread's default stack is fixed when the program is linked.
ThreadStacks::ThreadStacks(std::size_t /*bytes*/) {}

ThreadStacks::~ThreadStacks() = default;

std::error_code check_writable_directory(const std::filesystem::path& directory) {
    std::error_code error;
    std::filesystem::create_directories(directory, error);
    return error;
}

std::optional<std::filesystem::path> cache_directory() {
    return under(L"LOCALAPPDATA");
}

std::optional<std::filesystem::path> config_directory() {
    return under(L"APPDATA");
}

// Large pages take a privilege here, and must be asked for when the memory is allocated.
void prefer_huge_pages(std::span<std::byte> /*memory*/) {}

void trim_heap() {}

std::string memory_limit_advice() {
    return "";
}

bool errors_go_to_terminal() {
    return _isatty(2) != 0;
}

void guard_output() {}

// Such a write is an error already.
void survive_broken_pipes() {}

void lower_thread_priority() {
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL);
}

OutputCapture::OutputCapture(std::function<void(std::string_view)> receive) {
    constexpr unsigned chunk_bytes = 1U << 16U;
    std::fflush(stdout);
    std::array<int, 2> ends{};
    original_ = _dup(1);
    if (original_ < 0 || _pipe(ends.data(), chunk_bytes, _O_BINARY | _O_NOINHERIT) != 0) return;
    _dup2(ends[1], 1);
    _close(ends[1]);
    reader_ = std::thread([from = ends[0], receive = std::move(receive)] {
        std::string chunk(chunk_bytes, '\0');
        for (int count = 0; (count = _read(from, chunk.data(), chunk_bytes)) > 0;)
            receive({chunk.data(), static_cast<std::size_t>(count)});
        _close(from);
    });
}

OutputCapture::~OutputCapture() {
    if (original_ < 0) return;
    std::fflush(stdout);
    _dup2(original_, 1);  // Closes the pipe, which ends the reader.
    _close(original_);
    if (reader_.joinable()) reader_.join();
}

std::size_t peak_memory_bytes() {
    PROCESS_MEMORY_COUNTERS counters{};
    K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
    return counters.PeakWorkingSetSize;
}

void steady_cpu_timings() {}

}  // namespace klens
