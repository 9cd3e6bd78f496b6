#pragma once

#include "debugger/examination.hpp"
#include "replay/debugged_launch.hpp"
#include "replay/placed_source.hpp"
#include "replay/replayer.hpp"

namespace klens::capture {

/// Answers questions about one captured launch, from its recorded inputs.
class LaunchDebugger {
public:
    explicit LaunchDebugger(Replayer& replayer) : replayer_(replayer), programs_(replayer.context()) {}

    /// Throws Error or Cancelled.
    debug::Answer ask(const DebuggedLaunch& wanted, const debug::Question& question);

private:
    debug::Subject subject_for(const DebuggedLaunch& wanted);
    void prepare(const DebuggedLaunch& wanted, const debug::Question& question);

    Replayer& replayer_;
    debug::Programs programs_;
    std::optional<std::pair<DebuggedLaunch, bool>> prepared_;  ///< With whether faults were sought.
    std::optional<DeviceLaunch> launch_;
    std::unique_ptr<debug::Examination> examination_;
    debug::Answer found_;
};

}  // namespace klens::capture
