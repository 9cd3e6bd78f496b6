#include "executor/speed_history.hpp"
#include "catch.hpp"

namespace klens::test {

TEST_CASE("a launch is quick only where an earlier one bounds its time", "[plan]") {
    const auto workload = [](double radius, std::string switches = "", std::string code = "v1") {
        return Workload{"k", std::move(code), 1e6, {radius}, std::move(switches)};
    };
    SpeedHistory history;
    CHECK(history.predict(workload(2)) == Speed::Unknown);
    history.record(workload(2), Milliseconds(10));
    CHECK(history.predict(workload(4)) == Speed::Quick);
    CHECK(history.predict(workload(40)) == Speed::Unknown);
    CHECK(history.predict(workload(2, "on")) == Speed::Unknown);

    // Two stages of one kernel do not wipe each other's record.
    history.record(workload(2, "on"), Milliseconds(900));
    CHECK(
        (history.predict(workload(2)) == Speed::Quick && history.predict(workload(2, "on")) == Speed::Slow));

    // An edit is taken to be as quick as the version before, until it has shown otherwise.
    CHECK(history.predict(workload(2, "", "v2")) == Speed::Quick);
    history.record(workload(2, "", "v2"), Milliseconds(900));
    CHECK(history.predict(workload(2.1, "", "v2")) == Speed::Slow);
}

}  // namespace klens::test
