#include "sharing/sharing_check.hpp"

#include <fmt/format.h>

#include "image/samples.hpp"
#include "plan/lowering.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

Milliseconds time_updates(Presenter& presenter, TextureHost& host) {
    const View view{std::make_shared<Image>(test_chart({1920, 1080})), {helper_stage("copy")}};
    std::vector<Milliseconds> times(21);
    for (Milliseconds& time : times) {
        // The call to the host also stands for the messages of a real update.
        time = host_time([&] {
            host.upload(presenter.present({&view, 1}, {}, {.recompute = true}).panes[0].texture.value());
        });
    }
    return median(times);
}

const RouteCheck* find_route(const std::vector<RouteCheck>& checks, Route route) {
    const auto found = std::ranges::find(checks, route, &RouteCheck::route);
    return found == checks.end() ? nullptr : &*found;
}

Json formats_json(const RouteCheck* check) {
    Json formats = Json::array();
    for (const RouteCheck::Format& format :
         check != nullptr ? check->formats : std::vector<RouteCheck::Format>())
        formats.push_back({{"name", format.name},
                           {"works", !format.error},
                           {"error", format.error ? Json(*format.error) : Json()}});
    return formats;
}

Json update_json(const RouteCheck* check) {
    return check != nullptr && check->update ? Json(check->update->count()) : Json();
}

}  // namespace

RouteCheck check_route(const Device& device, Route route, const LinkSetting& setting) {
    RouteCheck check{route};
    std::unique_ptr<Presenter> presenter;
    try {
        presenter = open_route(device, route, setting);
    } catch (const std::exception& error) {
        check.reason = describe(error);
        return check;
    }
    check.reason = route_evidence(route);
    // The library shares the other two with applications, in their own process.
    for (std::size_t i = 0; i < (route == Route::InProcess ? texture_formats.size() : 3); ++i) {
        check.formats.push_back({std::string(texture_formats.at(i).name)});
        try {
            presenter->check_round_trip(i);
        } catch (const std::exception& error) {
            check.formats.back().error = describe(error);
        }
    }
    try {
        check.update = time_updates(*presenter, setting.host(route));
        check.works = true;
    } catch (const std::exception& error) {
        check.reason += fmt::format(" A 1920x1080 picture failed: {}.", describe(error));
    }
    return check;
}

const RouteCheck* SharingCheck::best() const {
    const auto found = std::ranges::find_if(
        routes, [](const RouteCheck& check) { return check.works && check.route != Route::Copy; });
    return found == routes.end() ? nullptr : &*found;
}

std::string SharingCheck::text() const {
    std::string lines =
        fmt::format("{}: sharing {}\n", device.name, best() != nullptr ? "works" : "is not available");
    for (const RouteCheck& check : routes) {
        lines += fmt::format("\n{} ({}, {}): {}\n{}\n", route_name(check.route),
                             check.route == Route::Copy ? "copied" : "shared",
                             check.route == Route::InProcess ? "not isolated" : "isolated",
                             check.works ? "works" : "not available", check.reason);
        std::vector<std::string> right;
        for (const RouteCheck::Format& format : check.formats) {
            if (format.error) lines += fmt::format("{}: {}\n", format.name, *format.error);
            if (!format.error) right.push_back(format.name);
        }
        if (!right.empty()) lines += fmt::format("{}: right pixels\n", join(right));
        if (check.update) lines += fmt::format("An update at 1920x1080: {:.2f} ms\n", check.update->count());
    }
    return lines;
}

Json SharingCheck::json() const {
    Json by_route = Json::array();
    for (const RouteCheck& check : routes) {
        by_route.push_back({{"name", route_name(check.route)},
                            {"sharing", sharing_name(check.route)},
                            {"isolated", check.route != Route::InProcess},
                            {"works", check.works},
                            {"reason", check.reason},
                            {"formats", formats_json(&check)},
                            {"update_ms", update_json(&check)}});
    }
    // That route tries the most formats, and its refusal is the one that a user can act on.
    const RouteCheck* plain = find_route(routes, Route::InProcess);
    const RouteCheck* telling = best() != nullptr ? best() : plain;
    return {{"works", best() != nullptr},
            {"reason", telling != nullptr ? telling->reason : ""},
            {"formats", formats_json(plain != nullptr && plain->works ? plain : best())},
            {"shared_ms", update_json(best())},
            {"copy_ms", update_json(find_route(routes, Route::Copy))},
            {"routes", by_route}};
}

}  // namespace klens
