#pragma once

#include <functional>

#include "device/context.hpp"
#include "graph/chain.hpp"

// What `klens check` tries. A faulty kernel may hang or crash in here, so it belongs in a process of its own.
namespace klens {

struct Finding {
    enum class Outcome : std::uint8_t { Passed, Fault, Skipped };

    std::string check;  ///< A key that docs/command-line.md lists.
    Outcome outcome = Outcome::Passed;
    std::string sentence;
};

struct CheckListener {
    /// Comes before each run, with a phrase such as "on a 1x1 picture".
    std::function<void(const std::string&)> running;
    std::function<void(const Finding&)> found;
};

/// On the first of `devices`; the others are compared with it.
void check_stage(const Stage& stage, std::span<const Device> devices, const ContextOptions& options,
                 const CheckListener& listener);

/// Runs it on tiny pictures, for Oclgrind to watch.
void exercise_stage(const Stage& stage, const Device& oclgrind, const CheckListener& listener);

}  // namespace klens
