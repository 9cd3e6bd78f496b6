#pragma once

#include "model/timing_log.hpp"

// docs/viewer.md describes both formats.
namespace klens {

/// A row for each pass and each host step of each update in the log.
std::string timings_csv(const TimingLog& log);

/// The same updates in Chrome's trace event format, which Perfetto opens.
std::string timings_trace(const TimingLog& log);

}  // namespace klens
