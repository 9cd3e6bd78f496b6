#include "catch.hpp"
#include "support/child.hpp"
#include "support/process.hpp"

namespace klens::test {

TEST_CASE("a specimen that skips, and may fail first", "[.][specimen]") {
    CHECK(std::getenv("KLENS_SPECIMEN_FAILS") == nullptr);
    SKIP("it is a specimen");
}

TEST_CASE("a skip never hides a failure", "[cli]") {
    const Words command{own_program().string(), "[specimen]"};
    CHECK(Process(command).wait().status == skipped_status);
    CHECK(Process(command, {"KLENS_SPECIMEN_FAILS=1"}).wait().status == 1);
}

}  // namespace klens::test
