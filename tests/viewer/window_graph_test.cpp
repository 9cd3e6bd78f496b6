#include "image/false_colour.hpp"
#include "support/os.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {
namespace {

Image generation_of(const Image& picture, int count) {
    reference::Picture cells(picture);
    for (int i = 0; i < count; ++i) cells = reference::life_step(cells);
    Image image(picture.size(), Depth::U8);
    for (int y = 0; y < cells.size.height; ++y) {
        for (int x = 0; x < cells.size.width; ++x) set_pixel(image, x, y, cells(x, y));
    }
    return image;
}

}  // namespace

TEST_CASE("the Graph panel wires by dragging, and undo and a restart cover it", "[window][slow]") {
    const Desk desk;
    const Image inverted = reference::apply(desk.picture, "invert");
    const Size window{1500, 800};
    ViewerDriver viewer(
        desk.home,
        {desk.path, "-f", "invert", "-f", "gray", "-f", "blend:opacity=1", "--press", "1", "--press", "0"},
        {}, window);
    CHECK(!viewer.shows("wires:0"));
    viewer.press("Shift_L+w");
    CHECK(viewer.has_caption("2. gray: 0."));
    const Rgba thumbnail = get_pixel(viewer.look({viewer.box("node:1").at(0.5), {1, 1}}), 0, 0);
    CHECK((thumbnail[0] == thumbnail[1] && thumbnail[1] == thumbnail[2]));

    const auto wire = [&](const std::string& from, const std::string& to) {
        viewer.drag(viewer.box(from).at(0.5), viewer.box(to).at(0.5));
    };
    wire("output:0", "input:2.with");
    CHECK(pane_error(viewer, 1, inverted) < one_step);
    wire("output:2", "input:0");
    CHECK_THAT(viewer.text("notice"), MENTIONS("cycle"));
    viewer.press("Control_L+z");
    CHECK((viewer.text("chain") == "invert + gray + blend:opacity=1" &&
           pane_error(viewer, 1, desk.picture) < one_step));
    viewer.press("Control_L+y");

    viewer.click("node:1");
    CHECK(pane_error(viewer, 1, gray_of(inverted)) < one_step);
    viewer.click("node:out");
    wire("input:1", "output:in");
    wire("output:1", "input:out");
    CHECK(pane_error(viewer, 1, gray_of(desk.picture)) < one_step);
    CHECK(viewer.has_caption("ms, unused"));
    const std::string graph = viewer.text("chain");
    viewer.quit();
    ViewerDriver again(desk.home, Words{}, Words{}, window);
    CHECK((again.text("chain") == graph && again.shows("input:2.with")));
}

TEST_CASE("a pass's output is shown in false colour, probed and saved", "[window][slow]") {
    const Desk desk;
    const std::string file = desk.home.write("ramp.cl", R"(
        //: @pass
        kernel void slopes(write_only image2d_t signs, write_only image2d_t field) {
            const int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(signs, at, (float4)((float3)(at.x - 100), 1));
            write_imagef(field, at, (float4)(at.x - 100, at.y - 80, 0, 0));
        }
        //: @pass
        kernel void show(read_only image2d_t signs, read_only image2d_t field, write_only image2d_t dst) {
            write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), (float4)(0.5f, 0.5f, 0.5f, 1));
        })");
    ViewerDriver viewer(desk.home, {desk.path, "-f", file, "--press", "1", "--press", "0", "--press", "T"},
                        {}, {1280, 800});
    const auto shows_saved = [&](const std::string& name) {
        viewer.press("Control_L+s");
        viewer.enter(desk.home / name);
        const Image values = load_image(desk.home / name);
        return pane_error(viewer, 1, in_false_colour(values, false_colour_for(extremes_of(values)))) <
               1.01 / 255;
    };
    viewer.click("pass:slopes");
    CHECK((viewer.has_caption("False colour") && viewer.has_caption("139") && shows_saved("signs.exr")));
    CHECK(get_pixel(load_image(desk.home / "signs.exr"), 3, 3)[0] == -97);
    viewer.click(viewer.box("pane:1").corner);
    CHECK_THAT(viewer.text("probe"), MENTIONS("-100"));

    viewer.open_menu("pass:slopes");
    viewer.click("tap:slopes.field");
    CHECK((viewer.has_caption("Rim: 160") && shows_saved("field.exr")));
    viewer.press("Shift_L+c");
    CHECK(!viewer.has_caption("Rim"));
}

TEST_CASE("the timings keep a row for each pass while an earlier one is on show", "[window][slow]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "-f", "box", "-f", "median", "--press", "T"});
    viewer.click("pass:box");
    CHECK(viewer.text("right") == "box in stage 1 of chain A");
    viewer.click("pass:median");
    CHECK(viewer.text("right") == "median in stage 2 of chain A");
}

TEST_CASE("a still plays, steps and resets, and a slider never advances it", "[window][time][slow]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "-f", "invert", "-f", "life", "--press", "1", "--press", "0"});
    const Image start = reference::apply(desk.picture, "invert");
    const auto shows_generation = [&](int count) {
        return pane_error(viewer, 1, generation_of(start, count)) == 0;
    };
    CHECK(shows_generation(1));
    for (int i = 0; i < 3; ++i) viewer.click(">");
    CHECK((viewer.state()["frame"] == 3 && shows_generation(4)));
    for (const int generations : {5, 1}) {
        viewer.click("value:1.generations");
        viewer.enter(std::to_string(generations));
        CHECK(shows_generation(3 + generations));
    }
    // The stage keeps up while an earlier one is on show, and what is saved is the frame on screen.
    viewer.click("view:0");
    viewer.press("Shift_L+period");
    viewer.press("Shift_L+period");
    viewer.click("view:0");
    CHECK(shows_generation(6));
    viewer.press("Control_L+s");
    viewer.enter(desk.home / "saved.png");
    CHECK(largest_difference(load_image(desk.home / "saved.png"), generation_of(start, 6)) == 0);

    viewer.screen().press("Shift_L+p");
    await("more frames", [&] { return viewer.state()["frame"] > 12; });
    viewer.press("Shift_L+p");
    CHECK(shows_generation(viewer.state()["frame"].get<int>() + 1));
    viewer.click("Reset");
    CHECK((viewer.state()["frame"] == 0 && shows_generation(1)));
}

}  // namespace klens::test
