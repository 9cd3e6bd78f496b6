#include "analysis/sharing_check.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "image/samples.hpp"
#include "interop/presenter.hpp"
#include "interop/probe.hpp"

namespace klens {
namespace {

Milliseconds time_updates(Link link, const View& view) {
    Presenter presenter(std::move(link), true);
    std::vector<Milliseconds> times(21);
    for (Milliseconds& time : times)
        time = host_time([&] { presenter.present({&view, 1}, {.recompute = true}); });
    return median(times);
}

}  // namespace

SharingCheck check_sharing(const Device& device, const ContextOptions& options) {
    const SharingProbe probe = probe_sharing(device, options);
    SharingCheck check{.device = device.name, .works = probe.context.has_value(), .reason = probe.reason};
    for (const TextureFormat& format : texture_formats) {
        if (!probe.context) break;
        check.formats.push_back({std::string(format.name)});
        try {
            check_round_trip(*probe.context, format);
        } catch (const std::exception& error) {
            check.formats.back().error = describe(error);
        }
    }
    try {
        const View view{std::make_shared<Image>(test_chart({1920, 1080})),
                        {Stage(load_internal_filter("copy"))}};
        check.copied = time_updates({Context(device, options), false}, view);
        if (probe.context) check.shared = time_updates({*probe.context, true}, view);
    } catch (const std::exception& error) {
        check.works = false;
        check.reason += fmt::format(" A 1920x1080 picture failed: {}.", describe(error));
    }
    return check;
}

std::string SharingCheck::text() const {
    std::string lines =
        fmt::format("{}: sharing {}\n{}\n", device, works ? "works" : "is not available", reason);
    for (const Format& format : formats) {
        lines += fmt::format("{}: {}\n", format.name, format.error.empty() ? "right pixels" : format.error);
    }
    if (shared) lines += fmt::format("An update at 1920x1080, shared: {:.2f} ms\n", shared->count());
    if (copied) lines += fmt::format("An update at 1920x1080, copied: {:.2f} ms\n", copied->count());
    return lines;
}

Json SharingCheck::json() const {
    Json by_format = Json::array();
    for (const Format& format : formats) {
        by_format.push_back({{"name", format.name},
                             {"works", format.error.empty()},
                             {"error", format.error.empty() ? Json() : Json(format.error)}});
    }
    return {{"works", works},
            {"reason", reason},
            {"formats", by_format},
            {"shared_ms", shared ? Json(shared->count()) : Json()},
            {"copy_ms", copied ? Json(copied->count()) : Json()}};
}

}  // namespace klens
