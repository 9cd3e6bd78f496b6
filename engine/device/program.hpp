#pragma once

#include <string>

#include "device/context.hpp"
#include "klens/error.hpp"

namespace klens {

/// Its message holds the compiler's log.
class BuildError : public Error {
public:
    using Error::Error;
};

/// Throws cl::Error if the device does not take it.
cl::Program program_from_binary(const Context& context, std::string_view binary, const std::string& options);

/// A built program, from the disk cache where that has it. Safe to use from any thread.
class BuiltProgram {
public:
    /// Throws BuildError. `source` must have its includes resolved, or the cache
    /// would miss edits to them. `name` is for messages.
    BuiltProgram(const Context& context, const std::string& source, const std::string& options,
                 std::string_view name);

    [[nodiscard]] const cl::Program& handle() const { return handle_; }
    /// What the compiler said when this was built from source.
    [[nodiscard]] const std::string& log() const { return log_; }
    /// Some drivers compile once more for this.
    [[nodiscard]] std::string binary() const;

    /// Adds the build to the disk cache; a cache that cannot be written is no error. This is apart from
    /// building because binary() may be slow.
    void store() const;
    [[nodiscard]] bool needs_storing() const { return cache_file_ && !came_from_cache_; }

private:
    bool load_cached(const Context& context, const std::filesystem::path& file, const std::string& options);

    std::optional<std::filesystem::path> cache_file_;
    cl::Program handle_;
    std::string log_;
    bool came_from_cache_ = false;
};

}  // namespace klens
