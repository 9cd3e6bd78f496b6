#pragma once

#include "pipeline/runner.hpp"
#include "video/frame_reader.hpp"

namespace klens {

struct StreamJob {
    Chain chain;
    RawFormat in;
    RawFormat out;
    /// Gets each result, in order, and on one thread at a time.
    std::function<void(std::string_view)> write;
    /// If it is set, it may use the runner once that has filtered the first frame.
    std::function<void(Runner&)> after_first;
};

struct StreamReport {
    std::size_t frames = 0;
    RunReport last;  ///< Of the last frame, with its conversions.
};

/// Filters every frame, in constant memory. A few are under way at once, each on a queue of its own, so that
/// reading, transfers, kernels and writing overlap. Those before a failure are written, and then it is
/// thrown.
StreamReport filter_stream(const Context& context, FrameReader& reader, const StreamJob& job);

}  // namespace klens
