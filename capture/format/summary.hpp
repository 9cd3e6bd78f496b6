#pragma once

#include "format/recording.hpp"

// Where a capture's time went.
namespace klens::capture {

struct KernelSummary {
    std::string kernel;
    std::size_t launches = 0;
    Milliseconds total{};
    Milliseconds median{};
    std::size_t slowest = 0;  ///< In Recording::launches. One that can be replayed, if there is any.
};

/// The costliest first.
std::vector<KernelSummary> summary_by_kernel(const Recording& recording);
std::string summary_table(const Recording& recording);

/// For example "1920x1080".
std::string sizes_text(const Sizes& sizes);

/// Launches and transfers as they were recorded, in the JSON that Perfetto and Chrome's tracing open.
std::string perfetto_trace(const Recording& recording);

}  // namespace klens::capture
