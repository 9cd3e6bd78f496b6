#pragma once

#include <functional>

#include "device/context.hpp"
#include "graph/chain.hpp"

// What `klens check` tries. A faulty kernel may hang or crash in here, so it belongs in a process of its own.
namespace klens {

enum class Check : std::uint8_t {
    Build,
    Runs,
    Unwritten,
    Alpha,
    Nan,
    Sizes,
    Groups,
    Tunables,
    Devices,
    Access,
    Race,
    Crash,
    Hang,
    Undefined
};

/// As docs/command-line.md lists them.
inline std::string_view check_key(Check check) {
    constexpr std::array keys{"build",    "runs",    "unwritten", "alpha", "nan",   "sizes", "groups",
                              "tunables", "devices", "access",    "race",  "crash", "hang",  "undefined"};
    return keys.at(static_cast<std::size_t>(check));
}

struct Finding {
    enum class Outcome : std::uint8_t { Passed, Fault, Skipped, DoesNotBuild };

    Check check = Check::Build;
    Outcome outcome = Outcome::Passed;
    std::string sentence;
    std::optional<SourceLine> place;

    [[nodiscard]] bool is_fault() const {
        return outcome == Outcome::Fault || outcome == Outcome::DoesNotBuild;
    }
};

struct CheckListener {
    /// Comes before each run, with a phrase such as "on a 1x1 picture".
    std::function<void(const std::string&)> running;
    std::function<void(const Finding&)> found;
    /// A sentence on why two contexts give other results at that pixel; or nothing.
    std::function<std::string(const Context&, const Context&, const View&, int x, int y)> explain;
};

/// On the first of `devices`; the others are compared with it.
void check_stage(const Stage& stage, std::span<const Device> devices, const ContextOptions& options,
                 const CheckListener& listener);

/// Runs it on tiny pictures, for Oclgrind to watch.
void exercise_stage(const Stage& stage, const Device& oclgrind, const CheckListener& listener);

}  // namespace klens
