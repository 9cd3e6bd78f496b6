#pragma once

#include "analysis/analyzer.hpp"
#include "sharing/link.hpp"

// What the window asks of the back end, and what it gets back.
namespace klens {

/// Where the work is done.
struct LinkChoice {
    std::string device;  ///< As for `--device`.
    Routes routes = any_route();

    bool operator==(const LinkChoice&) const = default;
};

struct PaneRequest {
    std::string label;
    View view;
    std::optional<int> other_device;  ///< Compute it there instead, and copy it over.
    std::filesystem::path source;     ///< Of the picture. It is the same for all frames of a video.

    bool operator==(const PaneRequest&) const = default;
};

struct Request {
    LinkChoice link;
    std::vector<PaneRequest> panes;  ///< The left and right sides, or the grid's tiles.
    bool grid = false;
    bool apart = false;    ///< As in RunOptions.
    bool analyze = false;  ///< Wants metrics and histograms of the two sides.

    bool operator==(const Request&) const = default;
};

/// Of a build or kernel that is taking long.
struct Progress {
    std::string kernel;
    bool building = false;
    std::optional<double> share;  ///< If it runs in slices.
    Clock::time_point since;
};

struct Frame {
    Request request;
    LinkSummary link;
    /// A pane that failed shows an earlier result or its picture unfiltered. If even that failed, there are
    /// none.
    Presentation presentation;
    /// One for each pane. They stay unchanged for as long as they are held. Finish drawing one (glFinish)
    /// before letting go, since OpenCL may then write it again.
    std::vector<std::shared_ptr<const Texture>> textures;
    std::string error;
    /// The error is a crash or a stop, so the same request may yet succeed.
    bool interrupted = false;
    std::string hint;  ///< On a result that is probably not what its author meant.
    std::vector<std::shared_ptr<const Filter>> ran;  ///< In the panes that did not fail.
    /// Stages that were being computed when a worker crashed or had to be ended, and have not run since.
    std::vector<Stage> unfinished;
    /// Why the wanted device or route could not be had. `request` then names the ones still in use.
    std::exception_ptr link_failure;
    std::optional<Metrics> metrics;
    std::vector<Histogram> histograms;
    Clock::time_point requested;
    Milliseconds update{};  ///< From the request until the textures and figures were ready.
};

}  // namespace klens
