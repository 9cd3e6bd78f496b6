#include "catch.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {

TEST_CASE("new writes a starter or a copy that runs, and replaces nothing", "[cli]") {
    const Scratch folder;
    Runner runner(test_context());
    const Image image = flat_picture({20, 20}, Depth::U8, {0.8, 0.8, 0.8, 1});
    REQUIRE(run_klens({"new", folder / "3 mix"}).status == 0);
    CHECK(get_pixel(runner.apply(image, chain_of({folder / "3 mix.cl"})), 0, 0)[0] == 0.4);

    const Image busy = patchy_picture({40, 20});
    REQUIRE(run_klens({"new", folder / "box"}).status == 0);
    CHECK(runner.apply(busy, chain_of({folder / "box.cl"})) == runner.apply(busy, chain_of({"box"})));
    REQUIRE(run_klens({"new", folder / "mine.cl", "--from", "invert"}).status == 0);
    CHECK(get_pixel(runner.apply(image, chain_of({folder / "mine.cl"})), 0, 0)[0] == 0.2);

    const std::string before = read_file(folder / "mine.cl");
    CHECK(run_klens({"new", folder / "mine"}).status == 1);
    CHECK(read_file(folder / "mine.cl") == before);
    CHECK(run_klens({"new", folder / "other", "--from", "blur"}).status == 2);
}

}  // namespace klens::test
