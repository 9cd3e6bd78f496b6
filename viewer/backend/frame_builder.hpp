#pragma once

#include "backend/pane_record.hpp"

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
        record_.keep_failures_of({});
        whole_chain_failure_.reset();
    }
    /// For a crash between calls, which must have been in a build for the last frame.
    void blame_background_builds(const std::string& cause) { record_.blame_background_builds(cause); }

private:
    struct TiledPane {
        View view;
        std::shared_ptr<const Pyramid> pyramid;
        std::vector<PassTiming> passes;
    };

    [[nodiscard]] request::Present job_for(const Request& request, const FrameOptions& options) const;
    /// Whether the worker is to run it after the panes.
    [[nodiscard]] bool adds_whole_chain(const Request& request) const;
    std::optional<FailureCause> attempt(const std::function<void()>& work);
    void present(Frame& frame, const FrameOptions& options);
    reply::Presented call_worker(const request::Present& job);

    void present_in_tiles(Frame& frame, const request::Present& job);
    std::shared_ptr<const Texture> fresh_texture(TextureId id, bool fresh, Presentation& costs);
    void attach_textures(Frame& frame);
    std::shared_ptr<const Texture> original_texture(const std::shared_ptr<const Image>& picture,
                                                    Presentation& costs);
    bool find_failed_panes(const Request& request, const FrameOptions& options, const FailureCause& cause);
    void look_for_invisible(Frame& frame);

    DeviceLink& link_;
    std::function<bool()> stopped_by_user_;
    std::map<std::shared_ptr<const Image>, std::shared_ptr<const Texture>> originals_;
    PaneRecord record_;
    /// A Request::whole_chain that is not to be tried again, and why.
    std::optional<std::pair<View, std::string>> whole_chain_failure_;
    std::vector<Stage> unfinished_;       ///< As in Frame; the newest last.
    std::set<std::string> tried_code_;    ///< The digests of filters that have been sent to run.
    std::vector<TiledPane> tiled_;        ///< The last frame's.
    std::set<std::string> seen_visible_;  ///< Digests of users' filters.
};

}  // namespace klens
