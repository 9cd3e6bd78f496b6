#include "model/timing_log.hpp"

#include "catch.hpp"
#include "model/timing_export.hpp"
#include "support/fixtures.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace klens::test {
namespace {

using namespace std::chrono_literals;

/// An update at `start` whose one pass waits 1 ms and runs for `length`.
Frame frame_taking(std::chrono::milliseconds start, std::chrono::milliseconds length, std::string_view spec,
                   bool cached = false) {
    Frame frame{.link = {.device = {0, "=cmd|\"evil\", Inc"}},
                .requested = Clock::time_point(start),
                .update = length + 4ms};
    frame.request.panes = {
        {"Chain A", {std::make_shared<const Image>(Size{10, 10}, Depth::U8), chain_of({spec})}}};
    const auto on_device = start + 1000h;
    frame.presentation = {.panes = {{std::nullopt,
                                     true,
                                     {{.name = "blur",
                                       .cached = cached,
                                       .pixels = 100,
                                       .bytes = 800,
                                       .queued = on_device,
                                       .submitted = on_device,
                                       .started = on_device + 1ms,
                                       .ended = on_device + 1ms + length}}}},
                          .times = {.read_back = 2ms},
                          .enqueued = frame.requested + 1ms};
    return frame;
}

}  // namespace

TEST_CASE("statistics cover the runs with the present settings", "[model]") {
    TimingLog log;
    log.add(frame_taking(0ms, 900ms, "gaussian:sigma=50"));
    for (int i = 1; i <= 21; ++i) log.add(frame_taking(i * 1000ms, i * 1ms, "gaussian"));
    log.add(frame_taking(30000ms, 21ms, "gaussian", true));
    const PassStatistics statistics = log.statistics(log.last()->passes.at(0));
    CHECK((statistics.median == 11ms && statistics.p95 == 20ms && statistics.runs == 21));
    CHECK((statistics.history_ms.size() == 22 && statistics.history_ms.front() == 900));
    CHECK(log.last()->kernels == 0ms);
    CHECK((log.transport_cost(false) == 2ms && !log.transport_cost(true)));
}

TEST_CASE("timings export as CSV whose text stays text, and as a trace", "[model]") {
    TimingLog log;
    log.add(frame_taking(5000ms, 10ms, "gray"));
    log.add(frame_taking(5100ms, 20ms, "gray"));
    const std::string csv = timings_csv(log);
    CHECK(lines_of(csv).at(1) ==
          "1,\"'=cmd|\"\"evil\"\", Inc\",copy,kernel,\"blur\",10.000000,0,100,800,0\r");
    CHECK_THAT(csv, MENTIONS("copy,host,read_back,2.000000"));

    const Json last = Json::parse(timings_trace(log))["traceEvents"].back();
    CHECK((last["name"] == "blur" && last["ph"] == "X" && last["ts"] == 102000 && last["dur"] == 20000));
}

}  // namespace klens::test
