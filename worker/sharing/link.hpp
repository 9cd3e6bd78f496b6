#pragma once

#include "sharing/presenter.hpp"

namespace klens {

/// Why a device cannot take a route: a sentence for the user.
struct Refusal {
    int device = 0;
    Route route = Route::Copy;
    std::string reason;
};

/// How the worker is connected.
struct LinkSummary {
    std::vector<DeviceSummary> devices;  ///< Empty until a worker has answered.
    DeviceSummary device;
    Route route = Route::Copy;
    std::string reason;
    /// It copies, although it could share by giving up isolation.
    bool gave_up_sharing = false;

    [[nodiscard]] bool is_shared() const { return route != Route::Copy; }
    [[nodiscard]] bool is_isolated() const { return route != Route::InProcess; }
};

/// What opening a route needs.
struct LinkSetting {
    ContextOptions options;
    /// The owner of the textures for that route.
    std::function<TextureHost&(Route)> host;
    /// Makes sure that a GL context is current. Throws Error.
    std::function<void()> need_gl;
    /// Hears of each trial before it is made, since a driver may crash in it.
    std::function<void(const Device&, Route)> trying;
    std::function<void()> on_built;  ///< As for Presenter.
    bool has_gl = false;             ///< A GL context is current already.
};

/// A presenter by that route, which has written a texture with the right pixels if `probe` is set. Throws
/// Error with a sentence that says why there is none, and what may help.
std::unique_ptr<Presenter> open_route(const Device& device, Route route, const LinkSetting& setting,
                                      bool probe = true);

/// How that route was shown to work.
std::string route_evidence(Route route);

struct Link {
    std::unique_ptr<Presenter> presenter;
    LinkSummary summary;
};

/// Takes the first candidate that can share by one of `routes`, other than those `refused` already. Failing
/// that it copies from the fastest, or throws Error if Route::Copy is not among them.
Link open_link(std::span<const Device> candidates, const Routes& routes, std::vector<Refusal> refused,
               const LinkSetting& setting);

}  // namespace klens
