#include "support/os.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {

TEST_CASE("a capture opens in the window, and edits to it are replayed", "[window][slow]") {
    if (!has_cpu()) SKIP(no_cpu);
    const Scratch home;
    std::filesystem::copy(test_file("data/capture-1.klcap"), home / "a ##1.klcap");
    ViewerDriver viewer(home, {home / "a ##1.klcap", "--device", "cpu"});
    const auto replayed = [&] { return viewer.state().at("replayed"); };
    CHECK((viewer.shows("launch:7") && viewer.shows("node:2") && replayed().empty()));

    // The third launch feeds the fourth, and that the fifth.
    viewer.click("launch:3");
    viewer.click("value:amount");
    viewer.enter("11");
    CHECK(replayed() ==
          Json{{"3", "'sum' differs first at sum[0]: 11 instead of 1; 64 numbers differ, by up to 10"},
               {"4", "'sum' differs first at sum[8]: 21 instead of 11; 16 numbers differ, by up to 10"},
               {"5",
                "'numbers' differs first at numbers[0]: 28 instead of 18; 16 numbers differ, by up to 10"}});
    viewer.click("layout:order");
    viewer.click("row:gray");
    CHECK(viewer.has_caption("sum, after, as replayed"));
    viewer.click("Reset");
    CHECK(replayed().empty());

    viewer.click("launch:6");
    viewer.click("Source");
    viewer.click("pane:1");
    CHECK_THAT(viewer.state().at("source").dump(), MENTIONS("41: out = ("));
    viewer.click("name:41:at");
    CHECK(viewer.has_caption("at, after line 41"));
    viewer.click("Source");
    viewer.click("Edit the source");
    const std::filesystem::path file = std::filesystem::directory_iterator(home / "a ##1.klcap.src")->path();
    const std::string source = read_file(file);
    const auto save = [&](const std::string& colour) {
        write_file(file, std::string(source).insert(source.find("read_imagef(in, how"), colour));
    };
    const auto shown = [&] {
        return get_pixel(viewer.look({viewer.box("picture").at(0.5, 0.3), {1, 1}}), 0, 0);
    };
    save("(float4)(0, 1, 0, 1) + 0 * ");
    await("the verdict", [&] { return !viewer.text("verdict").empty(); });
    viewer.settle();
    CHECK((shown() == Rgba{0, 1, 0, 1} && replayed().size() == 7 &&
           replayed()["1"].get<std::string>().empty()));
    viewer.click("Recorded");
    CHECK(shown() != Rgba{0, 1, 0, 1});
    viewer.click("After");

    // The last good picture outlasts a mistake, and a kernel that never ends.
    save("no_such + ");
    await("the error", [&] { return viewer.text("error").find(".cl:41:") != std::string::npos; });
    CHECK(shown() == Rgba{0, 1, 0, 1});
    save("({ for (volatile int i = 0; i >= 0;) {} 0.0f; }) + ");
    await("the button", [&] { return viewer.shows("Stop"); });
    viewer.click("Stop");
    CHECK_THAT(viewer.text("error"), MENTIONS("was stopped"));
    save("(float4)(0, 0, 1, 1) + 0 * ");
    await("the new picture", [&] { return shown() == Rgba{0, 0, 1, 1}; });

    viewer.settle();
    viewer.click("Open as a filter");
    CHECK((viewer.text("chain").starts_with("shift") && viewer.text("error").empty()));
    CHECK(get_pixel(viewer.look({viewer.box("picture").at(0.6), {1, 1}}), 0, 0) == Rgba{0, 0, 1, 1});
    viewer.click("Capture");
    CHECK(viewer.state().at("launch") == 6);
    viewer.quit();
    CHECK(ViewerDriver(home, {home / "a ##1.klcap", "--device", "cpu"}).state().at("replayed").size() == 7);
}

}  // namespace klens::test
