#pragma once

#include "analysis/checks.hpp"
#include "analysis/verdict.hpp"
#include "replay/replayer.hpp"

// What `bench`, `tune` and `check` do with one captured launch. They throw Error.
namespace klens::capture {

/// That many runs, or with 0 about a second's worth.
std::vector<Milliseconds> time_launch(Replayer& replayer, std::size_t launch, const Edits& edits,
                                      int runs = 0);

struct LaunchVerdict {
    Speedup speedup;
    std::vector<Mismatch> mismatches;

    /// For example "1.8x faster (±3%), results identical".
    [[nodiscard]] std::string text() const;
};

/// The edit against the recorded kernel, on this device and from the recorded inputs. It throws Cancelled
/// once `cancelled` says so.
LaunchVerdict compare_edit(Replayer& replayer, std::size_t launch, const Edits& edits,
                           std::optional<double> tolerance = {}, const std::function<bool()>& cancelled = {});

struct LaunchTrial {
    Sizes local;  ///< Empty: the driver's choice.
    std::map<std::string, int> constants;
    Milliseconds time{};
    std::string rejection;

    [[nodiscard]] std::string label() const;
};

struct LaunchTuning {
    std::vector<LaunchTrial> trials;  ///< The first is the launch as it stands.
    std::size_t best = 0;
    Speedup speedup;
    std::string conclusion;
};

/// Tries work-group shapes, and the values of its source's @tune constants.
LaunchTuning tune_launch(Replayer& replayer, std::size_t launch, const Edits& edits, Milliseconds budget,
                         std::optional<double> tolerance,
                         const std::function<void(const LaunchTrial&)>& tried);

/// The other replayers' devices are compared with the first's.
void check_launch(std::span<Replayer> replayers, std::size_t launch, const Edits& edits,
                  const CheckListener& listener);

}  // namespace klens::capture
