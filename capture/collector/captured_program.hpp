#pragma once

#include "collector/collector.hpp"
#include "process/worker_process.hpp"

namespace klens::capture {

struct CaptureOutcome {
    ExitStatus status;
    CaptureNotes notes;
};

/// Runs the program under the recorder, until it and every process that it has left recording have ended.
/// Signals that are sent to this process alone go on to the program. `writer` is null for Mode::Off. Throws
/// Error, and the program has been killed then.
CaptureOutcome run_captured(const CaptureOptions& options, Writer* writer);

/// Ends this process as that one ended.
[[noreturn]] void exit_like(const ExitStatus& status);

}  // namespace klens::capture
