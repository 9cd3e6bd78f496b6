#pragma once

#include "sharing/link.hpp"
#include "support/json.hpp"

namespace klens {

struct RouteCheck {
    struct Format {
        std::string name;
        std::optional<std::string> error;  ///< Unset if the round trip gave the right pixels.
    };

    Route route = Route::Copy;
    bool works = false;
    std::string reason;
    std::vector<Format> formats;  ///< Empty unless it works.
    /// The median by the host's clock, for a light filter at 1920x1080 until the texture is ready.
    std::optional<Milliseconds> update;
};

/// Tries the route in each texture format that it takes, and times it.
RouteCheck check_route(const Device& device, Route route, const LinkSetting& setting);

/// All that is known of one device's routes.
struct SharingCheck {
    DeviceSummary device;
    std::vector<RouteCheck> routes;

    /// The route that the viewer would share by; null if it would copy.
    [[nodiscard]] const RouteCheck* best() const;
    [[nodiscard]] std::string text() const;
    [[nodiscard]] Json json() const;
};

}  // namespace klens
