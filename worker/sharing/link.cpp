#include "sharing/link.hpp"

#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

const Refusal* find_refusal(const std::vector<Refusal>& refused, const Device& device, Route route) {
    const auto found = std::ranges::find_if(refused, [&](const Refusal& refusal) {
        return refusal.device == device.index && refusal.route == route;
    });
    return found == refused.end() ? nullptr : &*found;
}

/// That of the last route tried, which asks the least of the drivers.
std::string last_refusal(const std::vector<Refusal>& refused, const Device& device, const Routes& routes) {
    std::string reason = "Copying was asked for.";
    for (const Route route : routes) {
        if (const Refusal* refusal = find_refusal(refused, device, route)) reason = refusal->reason;
    }
    return reason;
}

}  // namespace

std::unique_ptr<Presenter> open_route(const Device& device, Route route, const LinkSetting& setting,
                                      bool probe) {
    if (route == Route::Copy)
        return std::make_unique<Presenter>(open_device(device, setting.options), route, setting.host(route),
                                           setting.on_built);
    std::string advice;
    try {
        std::optional<Context> context;
        if (route == Route::ExternalMemory) {
            check_lists_external_memory(device);
            setting.trying(device, route);
            context = open_device(device, setting.options);
        } else {
            // Asking would take a GL context, and so a tenth of a second at each start.
            if (!setting.has_gl && device.is_cpu() && !device.lists_extension("cl_khr_gl_sharing")) {
                advice = sharing_advice(device);
                throw Error(no_gl_sharing);
            }
            setting.trying(device, route);
            setting.need_gl();
            advice = sharing_advice(device);
            context = context_for_gl(device, options_for(device, setting.options));
        }
        auto presenter = std::make_unique<Presenter>(*context, route, setting.host(route), setting.on_built);
        if (route == Route::GlSharing) advice.clear();  // The driver has agreed, so it is the same GPU.
        if (probe) presenter->check_round_trip(0);
        return presenter;
    } catch (const std::exception& error) {
        throw Error(fmt::format("{} cannot share textures{}: {}.{}", device.name,
                                route == Route::InProcess ? "" : " from another process", describe(error),
                                advice));
    }
}

std::string route_evidence(Route route) {
    if (route == Route::Copy) return "Results are read back and uploaded.";
    if (route == Route::ExternalMemory)
        return "Kernels write the texture on screen through cl_khr_external_memory; checked by a trial.";
    return fmt::format(
        "Kernels write the texture on screen through cl_khr_gl_sharing; checked by a trial through {}.",
        current_gl().api);
}

Link open_link(std::span<const Device> candidates, const Routes& routes, std::vector<Refusal> refused,
               const LinkSetting& setting) {
    std::vector<std::string> reasons;
    for (const Device& device : candidates) {
        for (const Route route : routes) {
            if (route == Route::Copy || find_refusal(refused, device, route) != nullptr) continue;
            try {
                Link link{open_route(device, route, setting), {{}, device.summary(), route}};
                link.summary.reason = route_evidence(route);
                const Refusal* isolated = find_refusal(refused, device, Route::GlSharing);
                if (route == Route::InProcess && isolated != nullptr)
                    link.summary.reason += " " + isolated->reason;
                return link;
            } catch (const Error& error) {
                refused.push_back({device.index, route, error.what()});
            }
        }
        reasons.push_back(last_refusal(refused, device, routes));
    }
    if (std::ranges::count(routes, Route::Copy) == 0)
        throw Error("sharing was asked for, but " + join(reasons, "\n"));
    const Device fastest = fastest_device(candidates, setting.options);
    return {open_route(fastest, Route::Copy, setting),
            {{}, fastest.summary(), Route::Copy, last_refusal(refused, fastest, routes)}};
}

}  // namespace klens
