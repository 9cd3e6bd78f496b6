#include "model/timing_export.hpp"

#include <fmt/format.h>

#include "support/json.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::vector<std::pair<std::string_view, Milliseconds>> host_steps(const Update& update) {
    const TransportTimes& times = update.transport;
    std::vector<std::pair<std::string_view, Milliseconds>> steps{{"upload", times.upload},
                                                                 {"build", times.building},
                                                                 {"sharing", times.sharing},
                                                                 {"read_back", times.read_back},
                                                                 {"texture_upload", times.texture_upload},
                                                                 {"analysis", times.analysis}};
    std::erase_if(steps, [](const auto& step) { return step.second == Milliseconds{}; });
    return steps;
}

double microseconds(Milliseconds time) {
    return time.count() * 1000;
}

}  // namespace

std::string timings_csv(const TimingLog& log) {
    std::string csv = "update,device,transport,kind,name,ms,cached,pixels,bytes,suspect\r\n";
    std::size_t number = 0;
    for (const Update& update : log.updates()) {
        const std::string start =
            fmt::format("{},{},{}", ++number, csv_text(update.device), update.shared ? "shared" : "copy");
        for (const Update::Pass& pass : update.passes) {
            csv += fmt::format("{},kernel,{},{:.6f},{:d},{},{},{:d}\r\n", start, csv_text(pass.label),
                               pass.timing.duration().count(), pass.timing.cached, pass.timing.pixels,
                               pass.timing.bytes, update.times_suspect);
        }
        for (const auto& [name, time] : host_steps(update))
            csv += fmt::format("{},host,{},{:.6f},0,,,0\r\n", start, name, time.count());
        csv += fmt::format("{},update,update,{:.6f},0,,{},0\r\n", start, update.total.count(),
                           update.host_copy_bytes);
    }
    return csv;
}

std::string timings_trace(const TimingLog& log) {
    constexpr int host_track = 1;
    constexpr int device_track = 2;
    Json events = Json::array();
    for (const auto& [track, name] : {std::pair(host_track, "Updates"), std::pair(device_track, "Kernels")}) {
        events.push_back(
            {{"name", "thread_name"}, {"ph", "M"}, {"pid", 1}, {"tid", track}, {"args", {{"name", name}}}});
    }
    const auto add = [&](std::string_view name, int track, Milliseconds start, Milliseconds length,
                         const Json& details) {
        events.push_back({{"name", name},
                          {"ph", "X"},
                          {"pid", 1},
                          {"tid", track},
                          {"ts", microseconds(start)},
                          {"dur", microseconds(length)},
                          {"args", details}});
    };
    Milliseconds previous_end{};
    for (const Update& update : log.updates()) {
        const Clock::time_point zero = log.updates().front().requested;
        Json details{{"device", update.device},
                     {"transport", update.shared ? "shared" : "copy"},
                     {"host_copy_bytes", update.host_copy_bytes}};
        for (const auto& [name, time] : host_steps(update))
            details[fmt::format("{}_ms", name)] = time.count();
        // Slices on one track must not overlap, but a request may have waited for the one before it.
        const Milliseconds end = update.requested - zero + update.total;
        const Milliseconds start = std::max<Milliseconds>(update.requested - zero, previous_end);
        add("update", host_track, start, std::max(end - start, Milliseconds{}), details);
        previous_end = end;

        // OpenCL 1.2 cannot relate the two clocks, so the first pass counts as queued when enqueuing began.
        std::optional<std::chrono::nanoseconds> device_zero;
        for (const Update::Pass& pass : update.passes) {
            const PassTiming& timing = pass.timing;
            if (timing.cached || pass.other_device || update.times_suspect) continue;
            if (!device_zero) device_zero = timing.queued;
            add(pass.label, device_track, update.enqueued - zero + (timing.started - *device_zero),
                timing.duration(),
                {{"queued_to_submitted_us", microseconds(timing.submitted - timing.queued)},
                 {"submitted_to_started_us", microseconds(timing.started - timing.submitted)},
                 {"bytes", timing.bytes}});
        }
    }
    return json_text({{"traceEvents", events}, {"displayTimeUnit", "ms"}});
}

}  // namespace klens
