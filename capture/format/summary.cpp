#include "format/summary.hpp"

#include <fmt/format.h>

#include "support/json.hpp"

namespace klens::capture {

std::vector<KernelSummary> summary_by_kernel(const Recording& recording) {
    std::map<std::string_view, std::vector<std::size_t>> by_kernel;
    for (std::size_t i = 0; i < recording.launches.size(); ++i)
        by_kernel[recording.launches[i].kernel].push_back(i);
    std::vector<KernelSummary> summaries;
    for (const auto& [kernel, indices] : by_kernel) {
        KernelSummary summary{std::string(kernel), indices.size()};
        std::vector<Milliseconds> times;
        for (const std::size_t i : indices)
            summary.total += times.emplace_back(recording.launches[i].duration());
        summary.median = median(std::move(times));
        summary.slowest = std::ranges::max(indices, {}, [&](std::size_t i) {
            return std::pair(recording.launches[i].gap.empty(), recording.launches[i].duration().count());
        });
        summaries.push_back(std::move(summary));
    }
    std::ranges::stable_sort(summaries, [](const auto& a, const auto& b) { return a.total > b.total; });
    return summaries;
}

std::string summary_table(const Recording& recording) {
    const std::vector<KernelSummary> summaries = summary_by_kernel(recording);
    Milliseconds all{1e-9};
    std::size_t width = 6;
    for (const KernelSummary& summary : summaries) {
        all += summary.total;
        width = std::max(width, summary.kernel.size());
    }
    std::string table = fmt::format("{:<{}} {:>9} {:>12} {:>11} {:>6}\n", "kernel", width, "launches",
                                    "total ms", "median ms", "share");
    for (const KernelSummary& summary : summaries)
        table +=
            fmt::format("{:<{}} {:9} {:12.3f} {:11.3f} {:5.0f}%\n", summary.kernel, width, summary.launches,
                        summary.total.count(), summary.median.count(), 100 * (summary.total / all));
    return table;
}

std::string sizes_text(const Sizes& sizes) {
    return fmt::format("{}", fmt::join(sizes, "x"));
}

std::string perfetto_trace(const Recording& recording) {
    Json events = Json::array();
    std::map<Id, std::size_t> tracks;
    for (const auto& [id, queue] : recording.queues) {
        const std::size_t track = tracks[id] = tracks.size() + 1;
        for (const auto& [what, name] : {std::pair("process_name", queue.program),
                                         {"thread_name", fmt::format("Queue {} on {}", track, queue.device)}})
            events.push_back({{"name", what},
                              {"ph", "M"},
                              {"pid", queue.process},
                              {"tid", track},
                              {"args", {{"name", name}}}});
    }
    std::uint64_t zero = UINT64_MAX;
    for (const RecordedLaunch& launch : recording.launches)
        zero = std::min(zero, launch.timing ? launch.timing->start : zero);
    for (const RecordedTransfer& transfer : recording.transfers)
        zero = std::min(zero, transfer.timing ? transfer.timing->start : zero);
    const auto add = [&](std::string_view name, const char* category, Id queue,
                         const std::optional<Timing>& timing, const Json& details) {
        if (!timing) return;
        events.push_back({{"name", name},
                          {"cat", category},
                          {"ph", "X"},
                          {"pid", recording.queues.at(queue).process},
                          {"tid", tracks[queue]},
                          {"ts", static_cast<double>(timing->start - zero) / 1000},
                          {"dur", static_cast<double>(timing->duration) / 1000},
                          {"args", details}});
    };
    std::size_t number = 0;
    for (const RecordedLaunch& launch : recording.launches)
        add(launch.kernel, "kernel", launch.queue, launch.timing,
            {{"launch", ++number},
             {"global", sizes_text(launch.global)},
             {"local", sizes_text(launch.local)}});
    for (const RecordedTransfer& transfer : recording.transfers)
        add(transfer_names.at(static_cast<std::size_t>(transfer.kind)), "transfer", transfer.queue,
            transfer.timing, {{"bytes", transfer.box.bytes()}});
    return json_text({{"traceEvents", std::move(events)}, {"displayTimeUnit", "ms"}});
}

}  // namespace klens::capture
