#pragma once

#include "debugger/examination.hpp"
#include "replay/debugged_launch.hpp"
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

/// The source of the launch's kernel as the debugger sees it, with #line directives. Unless it has been
/// edited, its file is KERNEL.cl. It is empty if the capture has only a binary.
std::string placed_source(const Recording& recording, const RecordedLaunch& launch, const Edits& edits);
/// Which file of that defines the kernel.
std::string kernel_file(std::string_view source, const std::string& kernel);

}  // namespace klens::capture
