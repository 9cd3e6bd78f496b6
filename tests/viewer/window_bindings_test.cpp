#include "image/npy.hpp"
#include "support/os.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {

TEST_CASE("the Bindings panel declares what is missing, and saves a launch file", "[window][slow]") {
    Desk desk;
    const std::string file = desk.home.write("photos/paint.cl", R"(
        kernel void paint(global uchar4* dst, int width, global uint* counts) {
            dst[get_global_id(1) * width + get_global_id(0)] = (uchar4)(255, 0, 0, 255);
            atomic_inc(counts + 1);
        })");
    ViewerDriver viewer(desk.home, {desk.path, "-f", file, "--press", "1", "--press", "0"}, {}, {1280, 900});
    CHECK_THAT(viewer.text("error"), MENTIONS("until each argument is declared"));
    viewer.click("missing:0");
    CHECK(viewer.shows("missing:0:counts"));
    viewer.click("binding:0:counts");
    viewer.enter("[3] @output");
    CHECK((viewer.text("error").empty() && viewer.shows("guessed:0:dst")));
    CHECK(get_pixel(viewer.look(viewer.box("pane:1")), 9, 9) == Rgba{1, 0, 0, 1});

    viewer.click("binding:0:dst");
    viewer.click("row:@output @bgra");
    CHECK((viewer.shows("declared:0:dst") && !viewer.shows("guesses:0")));
    CHECK(get_pixel(viewer.look(viewer.box("pane:1")), 9, 9) == Rgba{0, 0, 1, 1});
    viewer.click("binding:0:dst");
    viewer.enter("@output @brga @nonsense");
    CHECK_THAT(viewer.text("notice"), MENTIONS("@nonsense means nothing here"));

    viewer.click("Save launch file");
    viewer.enter(desk.home / "saved");
    CHECK(parse_spec(desk.home / "saved.launch").guesses().empty());

    viewer.click("arrays:0");
    CHECK(viewer.shows("array plot"));
    viewer.click("Save array");
    viewer.enter(desk.home / "counts");
    CHECK(decode_npy(read_file(desk.home / "counts.npy")).numbers == std::vector<double>{0, 240 * 160, 0});

    // The declarations outlast a save of the source, and a restart.
    write_file(file,
               "kernel void paint(global uchar4* dst, int width, global uint* counts) { if (get_global_id(1) "
               "> 9) dst[get_global_id(1) * width + get_global_id(0)] = 255; }");
    await("the warning",
          [&] { return viewer.text("error").find("leaves 2400 of 38400 pixels") != std::string::npos; });
    viewer.quit();
    CHECK(ViewerDriver(desk.home, Words{}, Words{}, {1280, 900}).shows("declared:0:dst"));
}

}  // namespace klens::test
