#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace klens {

/// How a kernel's result gets into the window's texture. The best comes first.
enum class Route : std::uint8_t {
    ExternalMemory,  ///< The worker writes a Vulkan image through cl_khr_external_memory.
    GlSharing,       ///< It imports that image into a GL context of its own, and uses cl_khr_gl_sharing.
    InProcess,       ///< A thread of the window's process uses cl_khr_gl_sharing: no isolation.
    Copy,            ///< Through shared memory and an upload.
};

inline constexpr std::array all_routes{Route::ExternalMemory, Route::GlSharing, Route::InProcess,
                                       Route::Copy};

constexpr bool uses_vulkan(Route route) {
    return route == Route::ExternalMemory || route == Route::GlSharing;
}

/// As `--sharing` spells it.
constexpr std::string_view route_name(Route route) {
    constexpr std::array names{"external-memory", "gl-sharing", "in-process", "none"};
    return names.at(static_cast<std::size_t>(route));
}

/// The value of the JSON key `sharing`, which says nothing of isolation.
constexpr std::string_view sharing_name(Route route) {
    return route_name(route == Route::InProcess ? Route::GlSharing : route);
}

/// The routes that may be taken, in order.
using Routes = std::vector<Route>;

inline Routes any_route() {
    return {all_routes.begin(), all_routes.end()};
}

inline Routes any_sharing_route() {
    return {all_routes.begin(), all_routes.end() - 1};
}

}  // namespace klens
