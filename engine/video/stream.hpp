#pragma once

#include "pipeline/runner.hpp"
#include "video/frame_source.hpp"

namespace klens {

struct StreamJob {
    Chain chain;
    std::optional<FrameEncoding> in;   ///< What the source's bytes are taken as, unless it has pictures.
    std::optional<FrameEncoding> out;  ///< Unset: the results are pictures, and go through `encode`.
    bool overrides_tags = false;       ///< `in` holds even for a frame that has a format of its own.
    bool to_srgb = false;              ///< Pictures whose profile has no tags are converted first.
    TimeSpan span;                     ///< For a source that starts at 0, and does not cut itself.
    /// Several threads may call it at once.
    std::function<std::string(PictureFile)> encode;
    /// Gets each result, in order, and on one thread at a time.
    std::function<void(const SourceFrame&, std::string_view)> write;
    /// If it is set, it may use the runner once that has filtered the first frame.
    std::function<void(Runner&, Depth)> after_first;
};

struct StreamReport {
    std::size_t frames = 0;
    RunReport last;                        ///< Of the last frame, with its conversions.
    std::optional<std::string> cut_short;  ///< The source's message, if it ended early.
};

/// Filters every frame, in constant memory. A few are under way at once, each on a queue of its own, so that
/// reading, transfers, kernels and writing overlap. Those before a failure are written, and then it is
/// thrown.
StreamReport filter_stream(const Context& context, FrameSource& source, const StreamJob& job);

}  // namespace klens
