#include <fmt/format.h>
#include <sys/stat.h>

#include <thread>

#include "image/decode.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {

TEST_CASE("dragging a slider changes the pixels on screen, and undo brings them back", "[window]") {
    const Desk desk;
    const bool shared = GENERATE(false, true);
    ViewerDriver viewer(desk.home, {desk.path, "-f", "gaussian", "--press", "1", "--press", "0"},
                        shared ? under_layer() : Words{});
    CHECK(viewer.state()["shared"] == shared);
    CHECK(pane_error(viewer, 1, reference::apply(desk.picture, "gaussian")) <= one_step);

    // The drag passes through several values, and is one step to undo.
    const Box slider = viewer.box("slider:0.sigma");
    viewer.screen().move(slider.at(0.37));
    viewer.screen().button(1, true);
    for (const double position : {0.33, 0.29, 0.25, 0.2}) {
        const std::string before = viewer.text("chain");
        viewer.screen().move(slider.at(position));
        await("the value to follow", [&] { return viewer.text("chain") != before; });
    }
    viewer.screen().button(1, false);
    viewer.settle();
    const double sigma = parse_spec(viewer.text("chain")).values[0][0];
    CHECK((sigma > 0.5 && sigma < 1.5));
    CHECK(pane_error(viewer, 1, reference::apply(desk.picture, fmt::format("gaussian:sigma={}", sigma))) <=
          one_step);

    viewer.press("Control_L+z");
    CHECK(pane_error(viewer, 1, reference::apply(desk.picture, "gaussian")) <= one_step);
    viewer.press("Control_L+y");
    CHECK(pane_error(viewer, 1, reference::apply(desk.picture, fmt::format("gaussian:sigma={}", sigma))) <=
          one_step);
    const Finished end = viewer.quit();
    CHECK(end.err.empty());
    CHECK(end.status == 0);
}

TEST_CASE("the chain editor adds, types, reorders, bypasses and removes", "[window][slow]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "--press", "1", "--press", "0"});
    CHECK(pane_error(viewer, 1, desk.picture) == 0);
    viewer.press("a");
    viewer.enter("gau");
    viewer.click("Add filter");
    viewer.click("row:gray");
    viewer.click("value:1.weights");
    viewer.click("row:bt709");
    viewer.click("value:0.sigma");
    viewer.enter("1.25");
    CHECK(viewer.text("chain") == "gaussian:sigma=1.25 + gray:weights=bt709");
    viewer.press("Return");
    viewer.enter("1e9");
    CHECK_THAT(viewer.text("notice"), MENTIONS("from 0 to 100"));

    viewer.click("view:0");
    CHECK(pane_error(viewer, 1, reference::apply(desk.picture, "gaussian:sigma=1.25")) <= one_step);
    viewer.drag(viewer.box("stage:1").at(0.5), viewer.box("stage:0").at(0.5));
    viewer.click("reset:0.weights");
    CHECK(viewer.text("chain") == "gray + gaussian:sigma=1.25");
    viewer.click("bypass:1");
    CHECK(pane_error(viewer, 1, gray_of(desk.picture)) <= one_step);
    viewer.click("remove:0");
    CHECK(pane_error(viewer, 1, desk.picture) == 0);
}

TEST_CASE("tables, second pictures, matrices and other sizes work in the window", "[window][slow]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "--press", "1", "--press", "0"}, under_layer());
    const auto await_chain = [&](const std::string& part) {
        await(part, [&] { return viewer.text("chain").find(part) != std::string::npos; });
        viewer.settle();
    };
    viewer.screen().drop(desk.home.write("photos/negative.cube", "LUT_1D_SIZE 2\n1 1 1\n0 0 0"), {300, 300});
    await_chain("negative.cube");
    CHECK(pane_error(viewer, 1, reference::apply(desk.picture, "invert")) <= one_step);

    const Image layer = patchy_picture({240, 160}, Depth::U8, Alpha::Opaque, 9);
    desk.home.write("photos/layer.png", layer);
    viewer.press("a");
    viewer.enter("blend");
    viewer.click("value:1.opacity");
    viewer.enter("1");
    viewer.click("value:1.with");
    viewer.enter("layer.png");
    await_chain("layer.png");
    CHECK(pane_error(viewer, 1, layer) <= one_step);

    viewer.click("remove:0");
    viewer.press("a");
    viewer.enter("convolve");
    viewer.click("value:1.matrix");
    viewer.enter("1 2 1;");
    CHECK(pane_error(viewer, 1, reference::apply(layer, "convolve:matrix=1 2 1;")) <= one_step);
    viewer.click("remove:1");
    viewer.press("a");
    viewer.enter("resize");
    CHECK(pane_error(viewer, 1, convert_depth(reference::apply(layer, "resize"), Depth::U16)) <= one_step);
    viewer.press("3");
    CHECK(viewer.box("pane:0").size == viewer.box("pane:1").size);
    CHECK(viewer.quit().status == 0);
}

TEST_CASE("dropped files open, and points are dragged on the picture", "[window][slow]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {"--press", "1"});
    CHECK((viewer.text("picture") == "sample:portrait" && viewer.text("chain") == "bilateral"));
    viewer.press("Delete");
    const auto drop = [&](const std::string& path, const char* key, const std::string& expected) {
        viewer.screen().drop(path, {300, 300});
        await(expected, [&] { return viewer.text(key).find(expected) != std::string::npos; });
        viewer.press("0");
    };
    drop(desk.path, "picture", "b ##1.png");
    drop(desk.home.write("photos/c.png", "no picture"), "notice", "c.png");
    drop(test_file("data/spotlight.cl"), "chain", "spotlight");
    const Box pane = viewer.box("pane:1");
    viewer.drag(viewer.box("point:centre").corner, {pane.corner.x + 60, pane.corner.y + 40});
    CHECK(viewer.text("chain") == "spotlight:centre=(0.25,0.25)");
    viewer.click("value:0.tint");
    viewer.enter("#00ff00");
    CHECK(get_pixel(viewer.look(pane), 42, 40) == Rgba{0, 1, 0, 1});

    drop(desk.home.write("broken.cl", "kernel void k(write_only image2d_t dst) {\n oops;\n}"), "error",
         "broken.cl:2");
    viewer.press("Delete");
    CHECK(viewer.text("error").empty());

    desk.home.write("photos/d.png", desk.picture);
    viewer.press("Next");
    viewer.press("Next");  // Past the one that is broken.
    CHECK(viewer.text("picture") == "d.png");
}

TEST_CASE("saving equals the copied command, and never overwrites unasked", "[window][slow]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "-f", "gray", "-f", "bilateral:radius=2"});
    const std::string existing = desk.home.write("photos/out.png", "precious");
    viewer.press("Control_L+s");
    viewer.enter("out");
    viewer.click("Keep it");
    CHECK(read_file(existing) == "precious");
    viewer.enter("out.png");
    viewer.press("y");

    viewer.press("Control_L+c");
    const std::string command = viewer.screen().clipboard();
    const std::string script = R"(cd "$1"; program=$2; klens() { "$program" "$@"; }; )" + command;
    REQUIRE(Process({"sh", "-c", script, "sh", desk.home.path(), klens_command({})[0]}).wait().status == 0);
    CHECK(read_file(existing) == read_file(desk.home / "b ##1-bilateral.png"));

    // Quitting at once must not lose the file.
    viewer.press("Control_L+s");
    viewer.screen().type("last");
    viewer.screen().press("Return");
    CHECK(viewer.quit().status == 0);
    CHECK(read_file(desk.home / "photos/last.png") == read_file(existing));
}

TEST_CASE("a save that fails keeps the window open, even after Quit", "[window]") {
    const Desk desk;
    ViewerDriver viewer(desk.home,
                        {desk.home.write("photos/large.png", patchy_picture({600, 400})), "-f", "gray"});
    // A pipe with no reader holds the save up until the test has asked to quit. Its reader then leaves early.
    const std::string pipe = desk.home / "photos/pipe.png";
    REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
    viewer.press("Control_L+s");
    viewer.enter("pipe");
    viewer.screen().press("y");
    viewer.screen().press("Control_L+q");
    await("the keys", [&] { return viewer.state()["inputs"] == viewer.screen().inputs(); });
    CHECK_THAT(viewer.text("notice"), MENTIONS("Saving"));
    std::ifstream(pipe).close();
    viewer.settle();
    CHECK_THAT(viewer.text("notice"), MENTIONS("Not saved"));
    CHECK(viewer.quit().status == 0);
}

TEST_CASE("a first start with only a picture has a filter and its sliders", "[window]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path});
    CHECK(viewer.text("chain") == "bilateral");
    CHECK(viewer.shows("value:0.radius"));
}

TEST_CASE("presets are saved and loaded, and the last state comes back", "[window]") {
    const Desk desk;
    {
        ViewerDriver viewer(desk.home, {desk.path, "-f", "gaussian:sigma=2", "--press", "1", "--press", "0"});
        viewer.press("Control_L+p");
        viewer.enter("soft");
        viewer.press("Delete");
        viewer.press("Control_L+l");
        viewer.click("row:soft.json");
        viewer.click("Open");
        CHECK(viewer.text("chain") == "gaussian:sigma=2");
        viewer.quit();
    }
    const Image expected = reference::apply(desk.picture, "gaussian:sigma=2");
    ViewerDriver again(desk.home, {});
    CHECK(pane_error(again, 1, expected) <= one_step);
    REQUIRE(
        run_klens({"run", desk.path, "--preset", desk.home / "photos/soft.json", "-o", desk.home / "out.png"})
            .status == 0);
    CHECK(pane_error(again, 1, load_image(desk.home / "out.png")) == 0);
}

TEST_CASE("the window answers while a kernel runs, and sleeps when idle", "[window]") {
    const Desk desk;
    const std::string slow = desk.home.write("slow.cl", R"(#include "klens.h"
        kernel void slow(Input src, Output dst, int rounds) {  //: 0 [0, 2000000000]
            Pixels p = load(src, item_x(), item_y());
            for (int i = 0; i < rounds; ++i) p.r = p.r * p.g + 0.1f;
            store(dst, item_x(), item_y(), p);
        })");
    ViewerDriver viewer(desk.home, {desk.path, "-f", slow});

    // The window's thread gives up the processor each time that it has woken.
    const auto wakes = [&] {
        const std::string status = read_file(fmt::format("/proc/{}/status", viewer.process_id()));
        return status.substr(status.find("\nvoluntary_ctxt_switches"));
    };
    await("a second without a wake", [&] {
        const std::string before = wakes();
        std::this_thread::sleep_for(std::chrono::seconds(1));
        return wakes() == before;
    });

    // This would take hours; the process is killed in the end.
    viewer.screen().move(viewer.box("slider:0.rounds").at(1));
    viewer.screen().button(1, true);
    viewer.screen().button(1, false);
    await("the kernel to start", [&] { return viewer.state()["computing"] == true; });
    viewer.screen().press("3");
    await("the new layout", [&] { return viewer.box("pane:1").corner.x > viewer.box("pane:0").corner.x; });
    CHECK(viewer.state()["computing"] == true);
}

}  // namespace klens::test
