#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include "klens/error.hpp"

// What the standard library lacks. Each system has its files_*.cpp and os_*.cpp.
namespace klens {

/// "cannot VERB NAME", with the reason that errno holds.
Error system_failure(std::string_view verb, std::string_view name);

/// Failures of these two classes throw Error, with the path and the system's reason.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);
    /// Standard input.
    InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    /// Fills `into` unless the file ends first, and returns the count.
    std::size_t read(std::span<char> into);
    /// Up to `count` of the bytes that come next, which later reads still get.
    std::string_view peek(std::size_t count);
    /// Throws Error if there is more than `most_bytes`.
    std::string read_rest(std::size_t most_bytes);
    /// Unset for a pipe or a device.
    [[nodiscard]] std::optional<std::size_t> size() const;
    [[nodiscard]] const std::string& name() const { return name_; }

private:
    [[nodiscard]] std::ptrdiff_t read_some(std::span<char> into) const;

    std::string name_;
    int descriptor_;
    std::string peeked_;
};

/// Replaces a file in one step, at commit(), so that a kill or a full disk leaves the old content or the new.
/// A pipe or a device is written to directly.
class OutputFile {
public:
    explicit OutputFile(const std::filesystem::path& path);
    /// Standard output. Whatever else the process prints there, such as a kernel's printf, goes to standard
    /// error.
    OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    void write(std::string_view content) const;
    /// As lseek(). Negative for a pipe, and for standard output, which may be open for appending.
    [[nodiscard]] std::int64_t seek(std::int64_t offset, int whence) const;
    void commit();

private:
    static std::filesystem::path temporary_beside(const std::filesystem::path& target);
    void check(bool succeeded) const;
    [[nodiscard]] std::ptrdiff_t write_some(std::string_view content) const;

    std::string name_;
    std::filesystem::path target_;  ///< Empty if it is written directly.
    std::filesystem::path temporary_;
    bool is_named_ = false;  ///< The temporary file exists under that name.
    int descriptor_ = -1;
};

/// Filter files, headers, presets and settings may be this large.
inline constexpr std::size_t max_text_bytes = 16U << 20U;

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes = 1U << 31U);
void write_file(const std::filesystem::path& path, std::string_view content);

/// A pipe, a socket or a device. Reading one may wait for ever, so they are left out of a folder's pictures.
bool is_special_file(const std::filesystem::path& path);

/// Renames a file that cannot be used, to a name that no earlier one has. Returns that, or nothing on
/// failure.
std::filesystem::path set_aside(const std::filesystem::path& path);

/// Where klens keeps what it can rebuild; unset if the user has no home. The folder may not exist yet.
std::optional<std::filesystem::path> cache_directory();
/// Where the user's settings live, likewise.
std::optional<std::filesystem::path> config_directory();

/// Why files could not be made in that folder, once it exists.
std::error_code check_writable_directory(const std::filesystem::path& directory);

/// Threads that start while this lives get stacks of that size, or as near as the limits on memory allow.
/// Only the pages that they touch cost anything.
class ThreadStacks {
public:
    explicit ThreadStacks(std::size_t bytes);
    ThreadStacks(const ThreadStacks&) = delete;
    ThreadStacks& operator=(const ThreadStacks&) = delete;
    ~ThreadStacks();

private:
    std::unique_lock<std::mutex> turn_;
    std::size_t bytes_before_ = 0;
};

bool errors_go_to_terminal();

/// The most that this process has held at once.
std::size_t peak_memory_bytes();

/// For the end of a message on a failure with no clear cause: ". It may be out of memory...", if ulimit
/// limits that.
std::string memory_limit_advice();

/// For the start of main(). A standard stream that is closed then fails under its own name, and no file takes
/// its place. A write beyond `ulimit -f` becomes an error, instead of the end of the process.
void guard_output();

/// Throws Error if anything that was printed could not be written.
void flush_standard_output();

/// Makes a write to a closed pipe an error instead of the end of the process.
void survive_broken_pipes();

/// Lets other threads go first. Threads started from this one, such as a CPU driver's, inherit that.
void lower_thread_priority();

/// While it lives, what the process writes to standard output goes to `receive` instead, on another thread.
/// That is where drivers send a kernel's printf.
class OutputCapture {
public:
    explicit OutputCapture(std::function<void(std::string_view)> receive);
    OutputCapture(const OutputCapture&) = delete;
    OutputCapture& operator=(const OutputCapture&) = delete;
    ~OutputCapture();

private:
    int original_ = -1;
    std::thread reader_;
};

/// Has PoCL keep each of its threads on a core of its own. Otherwise, after a build, Linux may leave two of
/// them on one core for short kernels, which doubles their time. Call it before any use of OpenCL, and only
/// to measure, since builds in several processes may then wait for one core. It respects the user's settings
/// and CPU affinity.
void steady_cpu_timings();

}  // namespace klens
