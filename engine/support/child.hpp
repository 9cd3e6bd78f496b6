#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/time.hpp"

// Other processes. Each system has its child_*.cpp.
namespace klens {

/// A program that is started with a list of arguments and no shell, and killed at the latest when this goes.
class Child {
public:
    enum class Errors : std::uint8_t { WithOutput, Apart };

    /// Its standard output comes to read(). Throws Error if it cannot be started.
    explicit Child(const std::vector<std::string>& command, Errors errors = Errors::WithOutput);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    /// What it prints next: empty once it has ended, and unset if the deadline passes first.
    [[nodiscard]] std::optional<std::string> read(Clock::time_point deadline) const {
        std::string chunk(1U << 16U, '\0');
        const std::optional<std::size_t> count = read(chunk, deadline);
        return count ? std::optional(chunk.substr(0, *count)) : std::nullopt;
    }
    /// The same into the caller's memory.
    [[nodiscard]] std::optional<std::size_t> read(std::span<char> into, Clock::time_point deadline) const;
    /// To its standard input. False if it has ended.
    [[nodiscard]] bool write(std::string_view bytes) const;
    /// False in a process that was forked from the one that started it.
    [[nodiscard]] bool is_ours() const;
    /// The start of what it has written to a standard error that is apart.
    [[nodiscard]] std::string errors() const;
    /// Waits for its end. Empty for success, or else the likes of "Segmentation fault" and "exit status 3".
    std::string failure();

private:
    std::intptr_t id_ = 0;  ///< On Windows, a handle.
    [[maybe_unused]] std::intptr_t parent_ = 0;
    int input_ = -1;
    int output_ = -1;
    int errors_ = -1;
};

/// The file of the running program.
std::filesystem::path own_program();
/// That, or the shared library that holds this code.
std::filesystem::path own_module();

/// Loads a shared library, which then stays. Throws Error with the system's reason.
const void* library_symbol(const std::filesystem::path& library, const char* symbol);

}  // namespace klens
