#pragma once

#include "backend/device_link.hpp"

namespace klens {

struct FrameOptions {
    bool interactive = false;  ///< These two are as in RunOptions.
    bool recompute = false;
    std::optional<Region> visible;  ///< As in RunControl.
};

/// Turns requests into frames. A pane whose chain fails, crashes or is stopped gets a stand-in, and is not
/// tried again while it stays as it is.
class FrameBuilder {
public:
    /// `stopped_by_user` tells why a call has ended early.
    FrameBuilder(DeviceLink& link, std::function<bool()> stopped_by_user)
        : link_(link), stopped_by_user_(std::move(stopped_by_user)) {}

    /// Throws only Cancelled: failures are in the frame.
    Frame compute(const Request& request, const FrameOptions& options);
    /// For a grid with several filters that have yet to be built: the request with all but the first of those
    /// left unfiltered.
    std::optional<Request> next_part(Request request);
    /// With no worker, and so with no device named.
    Frame unfiltered(Request request);
    /// Has the panes that failed tried again.
    void forget_failures() {
        failures_.clear();
        whole_chain_failure_.reset();
    }
    /// For a crash between calls, which must have been in a build for the last frame.
    void blame_background_builds(const std::string& cause);

private:
    /// A pane as it was last shown in full.
    struct GoodPane {
        PaneRequest pane;
        std::shared_ptr<const Texture> texture;
        std::vector<PassTiming> passes;
    };

    struct TiledPane {
        View view;
        std::shared_ptr<const Pyramid> pyramid;
        std::vector<PassTiming> passes;
    };
    struct Cause {
        enum class Kind : std::uint8_t { Error, Crash, Stop };
        Kind kind = Kind::Error;
        std::string text;
    };

    struct PaneFailure {
        PaneRequest pane;
        Cause cause;
        Chain stand_in;  ///< With the last good build of each file. If it is empty, `kept` or the picture is
                         ///< shown.
        std::optional<GoodPane> kept;

        [[nodiscard]] std::string message(bool interactive) const;
    };

    [[nodiscard]] const PaneFailure* failure_of(const PaneRequest& pane) const;
    [[nodiscard]] Chain chain_to_run(const PaneRequest& pane) const;
    [[nodiscard]] request::Present job_for(const Request& request, const FrameOptions& options) const;
    /// Whether the worker is to run it after the panes.
    [[nodiscard]] bool adds_whole_chain(const Request& request) const;
    std::optional<Cause> attempt(const std::function<void()>& work);
    void present(Frame& frame, const FrameOptions& options);
    reply::Presented call_worker(const request::Present& job);

    void present_in_tiles(Frame& frame, const request::Present& job);
    std::shared_ptr<const Texture> fresh_texture(TextureId id, bool fresh, Presentation& costs);
    [[nodiscard]] std::set<std::string> code_to_blame(const PaneFailure& failure) const;
    void attach_textures(Frame& frame);
    std::shared_ptr<const Texture> original_texture(const std::shared_ptr<const Image>& picture,
                                                    Presentation& costs);
    bool find_failed_panes(const Request& request, const FrameOptions& options, const Cause& cause);
    void record_failure(const PaneRequest& pane, const Cause& cause);
    void remember_good_panes(Frame& frame);
    void look_for_invisible(Frame& frame);

    DeviceLink& link_;
    std::function<bool()> stopped_by_user_;
    std::map<std::shared_ptr<const Image>, std::shared_ptr<const Texture>> originals_;
    std::vector<PaneFailure> failures_;
    /// A Request::whole_chain that is not to be tried again, and why.
    std::optional<std::pair<View, std::string>> whole_chain_failure_;
    std::vector<GoodPane> good_panes_;
    std::vector<Stage> unfinished_;  ///< As in Frame; the newest last.
    /// The last version of each file that ran, by path and kernel.
    std::map<std::pair<std::string, std::string>, std::shared_ptr<const Filter>> good_builds_;
    std::set<std::string> tried_code_;    ///< The digests of filters that have been sent to run.
    std::set<std::string> good_code_;     ///< And of those that did.
    std::vector<TiledPane> tiled_;        ///< The last frame's.
    std::set<std::string> seen_visible_;  ///< Digests of users' filters.
};

}  // namespace klens
