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

TEST_CASE("the check of the layers refuses an include that points backwards", "[cli]") {
    const auto check = [](const std::string& file, const std::string& line) {
        const Scratch tree;
        static_cast<void>(tree.write(file, line));
        return Process({test_file("../scripts/check_layers.py"), tree.path()}).wait();
    };
    CHECK(check("engine/executor/a.cpp", R"(#include "plan/plan.hpp")").status == 0);
    CHECK_THAT(check("engine/plan/a.cpp", R"(#include "executor/kernel.hpp")").err,
               MENTIONS("a.cpp:1: plan must not include executor"));
    CHECK(check("engine/plan/a.hpp", "#include <CL/cl.h>").status == 1);
    CHECK(check("engine/executor/a.cpp", R"(#include "graph/chain.hpp")").status == 1);
    CHECK(check("viewer/loose.cpp", "").status == 1);
}

}  // namespace klens::test
