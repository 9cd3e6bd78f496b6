#pragma once

#include <atomic>
#include <functional>

#include "graph/chain.hpp"

namespace klens {

struct ClipExport {
    std::filesystem::path input;
    Chain chain;
    std::optional<int> device;
    std::filesystem::path output;
};

/// Has `klens run` do it, in a process of its own, so that the viewer's worker stays free and a kernel's
/// crash costs only the export. `progress` gets the frames that are done, and their estimated total. Returns
/// its warnings, or nothing if it was stopped. Throws Error.
std::optional<std::string> export_clip(const ClipExport& job, const std::atomic<bool>& stops,
                                       const std::function<void(std::int64_t, std::int64_t)>& progress);

}  // namespace klens
