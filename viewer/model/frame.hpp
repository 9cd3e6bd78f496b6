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

/// Of a picture whose values need be no colours.
struct WatchedValues {
    explicit WatchedValues(const Image& picture);

    Extremes extremes;
    Histogram histogram;
};

struct PaneRequest {
    std::string label;
    View view;
    std::optional<int> other_device;  ///< Compute it there instead, and copy it over.
    std::filesystem::path source;     ///< Of the picture. It is the same for all frames of a video.
    std::shared_ptr<const WatchedValues> watched;  ///< If the picture is the debugger's.

    bool operator==(const PaneRequest&) const = default;
};

struct Request {
    LinkChoice link;
    std::vector<PaneRequest> panes;  ///< The left and right sides, or the grid's tiles.
    bool grid = false;
    bool apart = false;    ///< As in RunOptions.
    bool analyze = false;  ///< Wants metrics and histograms of the two sides.
    AnalysisOptions analysis;
    bool has_reference = false;  ///< The grid's last pane is the reference.
    /// The edited chain with all its stages. It runs even if no pane shows it, for its history or its
    /// thumbnails.
    std::optional<View> whole_chain;
    bool thumbnails = false;

    bool operator==(const Request&) const = default;
};

/// Of a build or kernel that is taking long.
struct Progress {
    std::string kernel;
    bool building = false;
    std::optional<double> share;  ///< If it runs in slices.
    Clock::time_point since;
};

/// A picture too large for a texture or for the device, in host memory. Each level is half the one before.
using Pyramid = std::vector<std::shared_ptr<const Image>>;

/// What a stage of Request::whole_chain gave.
struct StageResult {
    std::shared_ptr<const OutputArray> thumbnail;
    std::vector<PassTiming> passes;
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
    /// In place of the textures, if any pane is too large for one.
    std::vector<std::shared_ptr<const Pyramid>> pyramids;
    std::shared_ptr<const Texture> flip_map;
    std::map<StageId, StageResult> stages;
    std::string error;
    /// The error is a crash or a stop, so the same request may yet succeed.
    bool interrupted = false;
    std::string hint;  ///< On a result that is probably not what its author meant.
    std::vector<std::shared_ptr<const Filter>> ran;  ///< In the panes that did not fail.
    std::set<std::string> failed_code;  ///< The source digests of the filters that the error is put down to.
    /// Stages that were being computed when a worker crashed or had to be ended, and have not run since.
    std::vector<Stage> unfinished;
    /// Why the wanted device or route could not be had. `request` then names the ones still in use.
    std::exception_ptr link_failure;
    std::optional<Metrics> metrics;
    std::vector<Histogram> histograms;
    Clock::time_point requested;
    Milliseconds update{};  ///< From the request until the textures and figures were ready.

    [[nodiscard]] std::size_t pane_count() const { return std::max(textures.size(), pyramids.size()); }
    [[nodiscard]] Shape shape(std::size_t pane) const {
        if (pyramids.empty()) return {textures[pane]->size(), textures[pane]->depth()};
        return {pyramids[pane]->front()->size(), pyramids[pane]->front()->depth()};
    }
};

}  // namespace klens
