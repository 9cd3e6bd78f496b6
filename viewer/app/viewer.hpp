#pragma once

#include <filesystem>
#include <optional>

#include "format/sources.hpp"
#include "graph/chain.hpp"
#include "gui/window.hpp"
#include "model/frame.hpp"

namespace klens {

struct ViewerOptions {
    /// One to filter, two to compare, or more to step through. None: the last one, or a sample. Or one
    /// capture.
    std::vector<std::filesystem::path> pictures;
    std::vector<capture::Replacement> replacements;  ///< For that.
    std::optional<Chain> chain;                      ///< Unset: the last one.
    LinkChoice link;
    ContextOptions context;
    WindowOptions window;
    std::optional<float> scale;     ///< Unset: the screen's.
    std::vector<std::string> keys;  ///< Pressed, in order, once the first picture is there.

    /// Recompute and draw this many frames, then return. Such a run neither reads nor writes the last state.
    std::optional<int> frames;
    std::filesystem::path screenshot;  ///< Of the last frame.
};

/// Times and bytes are medians a frame.
struct ViewerReport {
    LinkSummary link;
    std::size_t frames = 0;
    Milliseconds kernels{};
    Milliseconds update{};
    double host_copy_bytes = 0;
    bool times_suspect = false;
    /// A kernel is stuck on a thread of this process, which must therefore end without running destructors.
    bool kernel_stuck = false;
};

/// Returns when the window is closed. Throws Error if it cannot start, or if a scripted run fails.
ViewerReport run_viewer(const ViewerOptions& options);

}  // namespace klens
