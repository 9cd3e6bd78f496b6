#pragma once

#include "process/worker_process.hpp"

namespace klens {

struct CrashReport {
    /// For example "the kernel 'blur' of mine.cl crashed (Segmentation fault)", and then what may help.
    std::string text;
    /// Damaged files in the driver's cache were to blame, and are gone, so another try may succeed.
    bool cache_repaired = false;
};

/// For a worker that has ended unasked. Without an `ending` it is alive, but has broken off the protocol.
CrashReport investigate_crash(const std::optional<ExitStatus>& ending, const ActivityBoard& board);

/// For a failure that may come from a truncated file in PoCL's cache. Removes any such files.
CrashReport repair_driver_cache(const std::string& failure);

/// If PoCL could not use its cache folder, and so would offer no device, this points it at one in the folder
/// for temporary files. Call it before any other thread starts.
void provide_driver_cache();

}  // namespace klens
