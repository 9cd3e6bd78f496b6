#include "pipeline/tiles.hpp"

#include "catch.hpp"
#include "filter/library.hpp"
#include "image/decode.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {

TEST_CASE("tiles give the same result, for every built-in that states its reach", "[pipeline][slow]") {
    Runner runner(test_context());
    const Image image = patchy_picture({150, 140});
    // Each reaches just beyond a multiple of 16, so that a reach stated too low would show.
    std::vector<Chain> chains{chain_of({"gaussian:sigma=5.5"}), chain_of({"guided:radius=9"}),
                              chain_of({"nlmeans:search=15,patch=2"}),
                              chain_of({"skin_smooth:radius=14,sigma_space=9,sigma_range=1"}),
                              chain_of({"box:radius=16", "sobel"})};
    for (const auto& filter : built_in_filters()) {
        if (filter->reach && filter->name != "tonemap") chains.push_back({Stage(filter)});
    }
    for (const Chain& chain : chains) {
        INFO(format_spec(chain[0]));
        CHECK(filter_in_tiles(runner, image, chain, {112, 96}).picture == runner.apply(image, chain));
    }
    for (const char* whole : {"tonemap", "threshold:method=otsu", "noise", "resize"})
        CHECK_THROWS_WITH(filter_in_tiles(runner, image, chain_of({whole}), {112, 96}),
                          MENTIONS("depends on the whole picture"));
}

TEST_CASE("strips give the same result, and one time for each pass", "[pipeline][slow]") {
    Runner runner(test_context(Form::Cpu));
    const Size size{70, 677};
    const std::vector<std::pair<Image, Chain>> cases{
        {patchy_picture(size), chain_of({"guided:radius=8"})},
        {patchy_picture(size, Depth::U16, Alpha::Varied), chain_of({"guided", "invert"})},
        {grayed(patchy_picture(size)), chain_of({"invert", "guided", "box"})}};
    for (const auto& [image, chain] : cases) {
        const Image whole = runner.apply(image, chain);
        const RunReport report = runner.run(chain, {.recompute = true, .strip_bytes = 1});
        CHECK(runner.result() == whole);
        CHECK(std::ranges::count(report.passes, "from_strip", &PassTiming::name) == 1);
        CHECK(std::ranges::max(report.passes, {}, &PassTiming::launches).launches >= 3);
    }
}

TEST_CASE("run turns to tiles when the device cannot hold a picture, or says why not", "[cli][slow]") {
    const Scratch folder;
    const Image image = patchy_picture({2100, 1100});
    const std::string input = folder.write("in.bmp", image);
    const Finished tiled = run_klens({"run", input, "-f", "box", "-o", folder / "out.bmp", "--json"},
                                     under_layer("little_memory"));
    CHECK(tiled.json()["passes"].size() > 1);
    CHECK(load_image(folder / "out.bmp") == Runner(test_context()).apply(image, chain_of({"box"})));
    // These fit, and what lies between the stages does not: at once, or after the source has been released.
    for (const auto& [size, second] :
         {std::pair{Size{1500, 1100}, "box"}, {Size{1100, 900}, "skin_smooth"}}) {
        const Image smaller = patchy_picture(size);
        const Finished late = run_klens({"run", folder.write("in.bmp", smaller), "-f", "box", "-f", second,
                                         "-o", folder / "out.bmp", "--json"},
                                        under_layer("little_memory"));
        CHECK(late.json()["passes"].size() > 3);
        CHECK(load_image(folder / "out.bmp") ==
              Runner(test_context()).apply(smaller, chain_of({"box", second})));
    }

    const std::string kernel =
        "kernel void k(read_only image2d_t a, write_only image2d_t b) { int2 at = (int2)(get_global_id(0), "
        "get_global_id(1)); write_imagef(b, at, read_imagef(a, at)); }";
    const Image wide = patchy_picture({70000, 2});
    const Words command{"run",
                        folder.write("wide.png", wide),
                        "-f",
                        folder / "k.cl",
                        "-o",
                        folder / "out.png",
                        "--native-images"};
    folder.write("k.cl", kernel);
    CHECK_THAT(run_klens(command).err, MENTIONS("its images end at") && MENTIONS("put //: @reach(N)"));
    folder.write("k.cl", "//: @reach(0)\n" + kernel);
    CHECK(run_klens(command).err.empty());
    CHECK(load_image(folder / "out.png") == wide);

    // A formula that fails matters only to a picture that needs tiles.
    folder.write("k.cl", "//: @reach(1 / 0)\n" + kernel);
    CHECK_THAT(run_klens(command).err, MENTIONS("gives inf"));
    folder.write("wide.png", patchy_picture({70, 2}));
    CHECK(run_klens(command).err.empty());
}

}  // namespace klens::test
