#include <fmt/format.h>

#include "image/decode.hpp"
#include "image/display.hpp"
#include "reference/flip.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {

TEST_CASE("five actions lead from two files to a report that ranks fitted filters", "[window][slow]") {
    const Desk desk;
    const Image clean = convert_depth(reference::apply(desk.picture, "median:radius=2"), Depth::U8);
    // The grid as the user has left it: filters that need few builds.
    Json state = Json::parse(read_file(test_file("data/state-v2.json")));
    state["chains"][0] = state["workspace"]["panels"] = state["grid"]["settings"] = state["grid"]["filters"] =
        Json::array();
    for (const char* name : {"invert", "median", "nlmeans", "levels"})
        state["grid"]["filters"].push_back({{"filter", name}});
    state["workspace"].update({{"metric", "psnr"},
                               {"max_ms", nullptr},
                               {"budget_seconds", 600},
                               {"held", Json::parse(R"([["nlmeans", "patch"]])")}});
    desk.home.write("config/klens/state.json", state.dump());

    ViewerDriver viewer(desk.home, {desk.path, desk.home.write("clean.png", clean)}, {}, {1600, 900});
    viewer.click("Grid");
    const Image median = reference::apply(desk.picture, "median");
    CHECK((viewer.has_caption("Reference: clean.png") && viewer.has_caption("Best: ")));
    CHECK(viewer.has_caption(fmt::format("{:.2f} dB", psnr(median, clean))));
    viewer.click("Fit all");
    viewer.click("Report");
    viewer.screen().press("Return");
    await("the report", [&] { return viewer.text("notice").starts_with("Saved"); });
    viewer.settle();
    CHECK((viewer.has_caption("Best: median:radius=2") && viewer.has_caption("PSNR, dB (higher is better)")));
    const std::string page = read_file(desk.home / "photos/report.html");
    CHECK((page.find("1. median</b> PSNR equal") < page.find("2. nlmeans") &&
           page.find("5. invert") != std::string::npos));

    viewer.press("Control_L+Shift_L+e");
    viewer.press("Return");
    CHECK_THAT(read_file(desk.home / "photos/scores.csv"),
               MENTIONS("\"median\",\"median:radius=2\",inf,1.000000,0.000000,0,0,"));
    viewer.click("trial:0");
    CHECK(viewer.text("chain") == "median:radius=2");
}

TEST_CASE("a stage is fitted to a dragged region, and a sweep starts by itself", "[window]") {
    const Desk desk;
    const std::string filter = desk.home.write("fill.cl", R"(kernel void fill(global uchar4* dst, int width,
    int red) {  //: 0 [0, 8]
    dst[get_global_id(1) * width + get_global_id(0)] = (uchar4)(20 * red, 0, 0, 255);
})");
    Image halves = flat_picture({240, 160}, Depth::U8, {40 / 255.0, 0, 0, 1});
    copy_part(flat_picture({120, 160}, Depth::U8, {120 / 255.0, 0, 0, 1}), 0, 0, halves, 120, 0, {120, 160});
    ViewerDriver viewer(desk.home, {desk.home.write("halves.png", halves), "-f", filter, "--press", "1"});
    viewer.press("Shift_L+f");
    CHECK_THAT(viewer.text("notice"), MENTIONS("Choose a reference"));
    for (const char* widget : {"fit reference", "row:Original", "Fit stage"}) viewer.click(widget);
    await("the fit", [&] { return viewer.text("chain") == "fill:red=4"; });

    viewer.press("Shift_L+m");
    viewer.drag(viewer.box("pane:1").at(0.9, 0.8), viewer.box("pane:1").at(0.6, 0.2));
    viewer.click("Fit stage");
    await("the fit", [&] { return viewer.text("chain") == "fill:red=6"; });

    for (const char* key : {"Shift_L+s", "n"}) viewer.press(key);
    await("the sweep", [&] { return viewer.text("study").starts_with("scored against Original"); });
    viewer.settle();
    CHECK(viewer.has_caption("Best: red = 6"));
}

TEST_CASE("FLIP's map has a legend, close pixels have their values, and a saved view its labels",
          "[window][slow]") {
    const Desk desk;
    const Image picture = patchy_picture({48, 40});
    ViewerDriver viewer(
        desk.home,
        {desk.home.write("photos/small.png", picture), "-f", "invert", "--press", "0", "--press", "6"},
        GENERATE(Words{}, under_layer()));
    const std::vector<double> errors =
        reference::flip_errors(picture, convert_depth(reference::apply(picture, "invert"), Depth::U8));
    Image expected(picture.size(), Depth::U8);
    for (int i = 0; i < std::ssize(errors); ++i) set_pixel(expected, i % 48, i / 48, heat_colour(errors[i]));
    CHECK(pane_error(viewer, 1, expected) < 1.1 / 255);
    CHECK(viewer.has_caption("FLIP, mean 0."));
    viewer.press("6");
    CHECK(viewer.has_caption("32/255 or more"));

    viewer.press("3");
    const Box area = viewer.box("picture");
    const Image unlabelled = viewer.look(area);
    viewer.press("Control_L+Shift_L+s");
    viewer.press("Return");
    const Image saved = load_image(desk.home / "photos/view.png");
    REQUIRE(saved.size() == area.size);
    const Rect top{0, 0, area.size.width, 40};
    const Rect rest{0, 40, area.size.width, area.size.height - 40};
    CHECK((cropped(saved, top) != cropped(unlabelled, top) &&
           cropped(saved, rest) == cropped(unlabelled, rest)));
    // xclip would inherit the layer, and cannot load one that is built with a sanitizer.
    if (is_installed("xclip") && std::getenv("KLENS_SANITIZED") == nullptr) {
        viewer.press("Control_L+Shift_L+c");
        std::string pasted;
        await("the clipboard", [&] {
            pasted = Process({"xclip", "-out", "-selection", "clipboard", "-target", "image/png"},
                             {viewer.screen().variable()})
                         .wait()
                         .out;
            return !pasted.empty();
        });
        CHECK(decode_image(pasted, "the clipboard") == saved);
    }

    viewer.press("x");
    viewer.press("1");
    for (int i = 0; i < 12; ++i) viewer.press("equal");
    const std::string middle = format_pixel(get_pixel(picture, 24, 20), Depth::U8);
    CHECK(viewer.has_caption("24, 20: " + middle.substr(0, middle.rfind(' '))));
    CHECK(viewer.quit().status == 0);
}

TEST_CASE("a build that fails marks its stage, and a good one shows how its code has changed", "[window]") {
    if (!has_cpu()) SKIP(no_cpu);
    const Desk desk;
    const auto source = [](std::string_view red) {
        return fmt::format(
            "kernel void k(global uchar4* dst, int width) {{\n  dst[get_global_id(1) * width + "
            "get_global_id(0)] = (uchar4)({}, 0, 0, 255);\n}}",
            red);
    };
    const std::string file = desk.home.write("mine.cl", source("0x11"));
    ViewerDriver viewer(desk.home, {desk.path, "-f", "gray", "-f", file, "--device", "cpu", "--press", "Up",
                                    "--press", "J", "--press", "T"});
    write_file(file, source("oops"));
    await("the mark", [&] { return viewer.shows("failed:1"); });
    CHECK((!viewer.shows("failed:0") && viewer.text("notice") == "mine.cl was saved, but does not run"));
    CHECK_THAT(viewer.text("error"), MENTIONS("(oops, 0, 0, 255);\n" + std::string(64, ' ') + "^"));

    write_file(file, source("0x77"));
    await("the verdict", [&] { return viewer.text("verdict").ends_with("38400 pixels differ"); });
    viewer.settle();
    viewer.click("Changes");
    viewer.click("Copy code");
    CHECK_THAT(viewer.screen().clipboard(), MENTIONS("\n-") && MENTIONS("ff000011") && MENTIONS("ff000077"));
    CHECK_THAT(viewer.state()["widgets"].dump(), MENTIONS("\"limit:"));
}

}  // namespace klens::test
