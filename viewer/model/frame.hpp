#pragma once

#include "analysis/analyzer.hpp"
#include "interop/presenter.hpp"

// What the window asks of the back end, and what it gets back.
namespace klens {

struct PaneRequest {
    std::string label;
    View view;
    std::optional<int> other_device;  ///< Compute it there instead, and copy it over.

    bool operator==(const PaneRequest&) const = default;
};

struct Request {
    std::string device;  ///< As for `--device`.
    TransportChoice transport = TransportChoice::Auto;
    std::vector<PaneRequest> panes;  ///< The left and right sides, or the grid's tiles.
    bool grid = false;
    bool apart = false;    ///< As in RunOptions.
    bool analyze = false;  ///< Wants metrics and histograms of the two sides.

    bool operator==(const Request&) const = default;
};

struct DeviceSummary {
    int index = 0;
    std::string name;
};

/// How the back end is connected.
struct LinkSummary {
    std::vector<DeviceSummary> devices;
    DeviceSummary device;
    bool shared = false;
    std::string reason;
};

/// Of a slow kernel.
struct Progress {
    std::string kernel;
    double share = 0;
};

struct Frame {
    Request request;
    LinkSummary link;
    /// A pane that failed shows its picture unfiltered, and has no passes. If even that failed, there are
    /// none.
    Presentation presentation;
    std::string error;
    bool device_lost = false;
    std::string hint;  ///< On a result that is probably not what its author meant.
    std::vector<std::shared_ptr<const Filter>> ran;  ///< In the panes that did not fail.
    /// Why the wanted device or transport could not be had. `request` then names the ones still in use.
    std::exception_ptr link_failure;

    std::optional<Metrics> metrics;
    std::vector<Histogram> histograms;

    Clock::time_point requested;
    Milliseconds update{};  ///< From the request until the textures and figures were ready.
};

}  // namespace klens
