#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <thread>

// What the standard library lacks. os_posix.cpp is the one implementation.
namespace klens {

/// The whole file. Throws Error with the path and the system's reason.
std::string read_file(const std::filesystem::path& path);

/// Replaces the file in one step, so that a kill or a full disk leaves the old content or the new.
void write_file(const std::filesystem::path& path, std::string_view content);

/// A file that lasts as long as this, unless the process ends abruptly.
class HeldFile {
public:
    /// Throws Error.
    explicit HeldFile(std::filesystem::path path);
    HeldFile(const HeldFile&) = delete;
    HeldFile& operator=(const HeldFile&) = delete;
    ~HeldFile();

    /// From its start; what lies further on stays. Quick, since it need only outlive the process.
    void overwrite(std::string_view content) const;

    /// Removes the file if no running process holds it, and returns its content; otherwise nothing.
    static std::string take_if_abandoned(const std::filesystem::path& path);

private:
    std::filesystem::path path_;
    int descriptor_;
};

/// Where klens keeps what it can rebuild; empty if the user has no home. The folder may not exist yet.
std::filesystem::path cache_directory();

/// Where the user's settings live, likewise.
std::filesystem::path config_directory();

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

}  // namespace klens
