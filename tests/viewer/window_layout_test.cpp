#include <fmt/format.h>

#include <set>

#include "image/decode.hpp"
#include "support/os.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {
namespace {

/// Widgets that leave the window or overlap, and text that is cut.
std::string layout_faults(ViewerDriver& viewer, Size window) {
    const std::set<std::string> regions{"menu", "bar", "chain", "performance", "status", "inspector", "wipe"};
    const Json state = viewer.state();
    std::vector<std::pair<std::string, Box>> boxes;
    for (const auto& widget : state["widgets"].items()) {
        const std::string kind = widget.key().substr(0, widget.key().find(':'));
        const bool scrolls = kind == "property" || kind == "format" || kind == "row" || kind == "limit";
        if (!regions.contains(widget.key()) && !scrolls && kind != "pane" && kind != "panel" &&
            kind != "trial")
            boxes.emplace_back(widget.key(), viewer.box(widget.key()));
    }
    std::string faults = state["cut"].empty() ? "" : state["cut"].dump() + " are cut; ";
    for (const auto& [name, a] : boxes) {
        if (a.corner.x < 0 || a.at(1).x >= window.width || a.at(0, 1).y >= window.height)
            faults += name + " is cut off; ";
        for (const auto& [other, b] : boxes) {
            const bool apart = a.at(1).x <= b.corner.x || b.at(1).x <= a.corner.x ||
                               a.at(0, 1).y <= b.corner.y || b.at(0, 1).y <= a.corner.y;
            if (name < other && !apart) faults += fmt::format("{} overlaps {}; ", name, other);
        }
    }
    return faults;
}

/// Points at a pixel, zooms in on it, and drags a slider and the wipe.
void check_pointer(ViewerDriver& viewer, const Image& picture) {
    const Box pane = viewer.box("pane:1");
    const Spot spot = pane.at(200.5 / 240, 30.5 / 160);

    CHECK(largest_difference(viewer.look({spot, {1, 1}}),
                             cropped(reference::apply(picture, "adjust"), {200, 30, 1, 1})) <= one_step);
    viewer.screen().move(spot);
    await("the probe", [&] { return viewer.text("probe").starts_with("200, 30 "); });
    CHECK(viewer.state()["cut"].empty());

    const Spot grip = viewer.box("wipe").corner;
    viewer.drag(grip, {grip.x + 100, grip.y});
    CHECK(std::abs(viewer.box("wipe").corner.x - grip.x - 100) <= 2);
    viewer.click(viewer.box("slider:0.saturation").at(0));
    CHECK(viewer.text("chain") == "adjust:saturation=0");
}

std::optional<std::string> wayland_glfw() {
    const std::filesystem::path unpacked =
        std::filesystem::path(klens_command({})[0]).parent_path() / "glfw-wayland/usr/lib";
    std::error_code missing;
    const std::filesystem::directory_iterator entry(unpacked, missing);
    return missing ? std::nullopt : std::optional(entry->path().string());
}

}  // namespace

TEST_CASE("nothing leaves the window or overlaps, at any supported size", "[window][slow]") {
    const Desk desk;
    const auto [window, scale] = GENERATE(table<Size, std::string>(
        {{{1024, 600}, "1"}, {{1280, 720}, "2"}, {{1920, 1080}, "1"}, {{1920, 1080}, "2"}}));
    ViewerDriver viewer(desk.home, {desk.path, desk.path, "-f", "adjust:contrast=2", "--scale", scale}, {},
                        window);
    CHECK(viewer.box("picture").size.area() > window.area() / 2);
    CHECK(viewer.box("performance").size.height < viewer.box("chain").size.height / 3);
    for (const char* key : {"1", "t", "4", "m", "l", "k", "o", "u", "q", "Shift_L+s", "n", "i"}) {
        viewer.press(key);
        INFO(key << " at " << window.width << ", scale " << scale);
        CHECK_THAT(layout_faults(viewer, window), !MENTIONS(";"));
    }
}

TEST_CASE("the pointer is exact at 200%", "[window]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "-f", "adjust", "--scale", "2"}, {}, {1920, 1080});
    check_pointer(viewer, desk.picture);
}

TEST_CASE("the viewer runs on Wayland, with no fonts installed", "[window]") {
    const std::optional<std::string> glfw = wayland_glfw();
    if (!glfw || !is_installed("weston"))
        SKIP("it needs Weston, and the GLFW for Wayland that scripts/test unpacks");
    const Desk desk;
    {
        // There a window's units are not its pixels.
        ViewerDriver viewer(desk.home, {*glfw, 2}, {desk.path, "-f", "adjust"}, {1920, 1080});

        check_pointer(viewer, desk.picture);
        viewer.click("value:0.contrast");
        viewer.enter("2");
        CHECK(viewer.text("chain") == "adjust:contrast=2,saturation=0");
        CHECK(viewer.quit().status == 0);
    }

    // This one has no pointer and no keyboard.
    const Words bare{"DISPLAY", "WAYLAND_DISPLAY=bare", "XDG_RUNTIME_DIR=" + desk.home.path().string(),
                     "LD_LIBRARY_PATH=" + *glfw};
    const Process weston(
        {"weston", "--no-config", "--backend=headless-backend.so", "--use-pixman", "--socket=bare"}, bare);
    await("Weston", [&] { return std::filesystem::exists(desk.home / "bare"); });
    const auto menu_with = [&](const std::string& variable) {
        Words environment = bare;
        environment.push_back(variable);
        const Finished run = run_klens(
            {desk.path, "-f", "gray", "--window", "1024x600", "--screenshot", desk.home / "shot.png"},
            environment);
        REQUIRE(run.status == 0);
        return cropped(load_image(desk.home / "shot.png"), {0, 0, 600, 30});
    };
    CHECK(menu_with("FONTCONFIG_FILE=" + desk.home.write("fonts.conf", "<fontconfig/>")) ==
          menu_with("FONTCONFIG_FILE"));
}

TEST_CASE("panels resize, open two at a time, and are remembered, as collapsed stages are",
          "[window][slow]") {
    const Desk desk;
    std::optional<ViewerDriver> viewer(std::in_place, desk.home,
                                       Words{desk.path, "-f", "gray", "-f", "adjust"});
    for (const char* key : {"k", "l", "o"}) viewer->press(key);
    CHECK((!viewer->shows("panel:kernels") && viewer->shows("panel:timeline") &&
           viewer->shows("panel:output")));
    const auto pull = [&](const std::string& name, int across, int down) {
        const Spot from = viewer->box(name).at(0.5);
        viewer->drag(from, {from.x + across, from.y + down});
        const Spot to = viewer->box(name).at(0.5);
        CHECK(std::abs(across != 0 ? to.x - from.x - across : to.y - from.y - down) <= 2);
    };
    pull("splitter:sidebar", -120, 0);
    pull("splitter:drawer", 0, -90);
    pull("splitter:panels", 60, 0);
    viewer->click("collapse:1");
    CHECK((viewer->shows("value:0.weights") && !viewer->shows("slider:1.contrast")));
    const Json before = viewer->state()["widgets"];
    CHECK(viewer->quit().status == 0);

    viewer.emplace(desk.home, Words{});
    for (const char* name : {"panel:timeline", "panel:output", "picture"})
        CHECK(viewer->state()["widgets"][name] == before[name]);
    CHECK_FALSE(viewer->shows("slider:1.contrast"));
    viewer->click("menu:File");
    CHECK(viewer->shows("row:b ##1.png"));
}

TEST_CASE("double clicks reset, and menus act on what they were opened on", "[window][slow]") {
    const Desk desk;
    ViewerDriver viewer(desk.home,
                        {desk.path, "-f", "gray", "-f", "adjust:contrast=2,saturation=0,exposure=1"});
    viewer.double_click("slider:1.contrast");
    viewer.double_click("label:1.exposure");
    CHECK(viewer.text("chain") == "gray + adjust:saturation=0");
    viewer.open_menu("label:1.saturation");
    viewer.click("item:Reset the value");
    viewer.open_menu("stage:0");
    CHECK((viewer.shows("dimmed:Stage earlier") && !viewer.shows("item:Reset the value")));
    viewer.click("item:Stage later");
    CHECK(viewer.text("chain") == "adjust + gray");

    viewer.press("Control_L+p");
    viewer.enter("mine");
    viewer.press("Control_L+n");
    viewer.enter("fresh");
    CHECK((viewer.text("chain") == "adjust + gray + fresh" && viewer.text("error").empty()));
    viewer.click("Presets");
    viewer.click("row:mine");
    CHECK(viewer.text("chain") == "adjust + gray");
}

TEST_CASE("the file dialog keeps the keyboard after a click, and saves at the chosen depth", "[window]") {
    const Desk desk;
    for (const char* name : {"photos/sub/a.png", "photos/sub/c.png"}) desk.home.write(name, desk.picture);
    ViewerDriver viewer(desk.home, {desk.path, "-f", "gray"});
    viewer.press("Control_L+o");
    viewer.double_click("row:sub/");
    viewer.press("Return");
    CHECK((viewer.shows("row:a.png") && viewer.text("picture") == "b ##1.png"));
    viewer.click("row:c.png");
    viewer.press("Return");
    CHECK(viewer.text("picture") == "c.png");
    viewer.press("Control_L+o");
    viewer.click("row:c.png");
    viewer.enter("a.png");
    CHECK(viewer.text("picture") == "a.png");

    viewer.press("Control_L+s");
    viewer.press("BackSpace");
    for (const char* widget : {"format", "row:TIFF", "depth", "row:16-bit", "Save"}) viewer.click(widget);
    const Image deep = load_image(desk.home / "photos/sub/result.tif");
    CHECK((deep.depth() == Depth::U16 && largest_difference(deep, gray_of(desk.picture)) < 2.0 / 65535));
    viewer.press("Control_L+s");
    for (const char* widget : {"format", "row:JPEG"}) viewer.click(widget);
    viewer.click(viewer.box("quality").at(0));
    viewer.click("Save");
    CHECK(psnr(load_image(desk.home / "photos/sub/a-gray.jpg"), gray_of(desk.picture)) < 28);
}

TEST_CASE("a picture too large for a texture or for the device opens in tiles", "[window][slow]") {
    if (!has_cpu()) SKIP(no_cpu);
    const Desk desk;
    // The second needs two float pictures between its passes, where one piece of memory ends at 256 MiB.
    const bool is_wide = GENERATE(true, false);
    const Size size = is_wide ? Size{40000, 64} : Size{4200, 4200};
    Image picture(size, Depth::U8);
    std::ranges::fill(picture.bytes(), std::byte{255});
    copy_part(desk.picture, 0, 0, picture, size.width / 2 - 120, size.height / 2 - 32, {240, 64});
    const std::string twice = desk.home.write("twice.cl", R"(#include "klens.h"
//: @reach(0) @pass
kernel void first(Input src, Output half_way) { store(half_way, item_x(), item_y(), load(src, item_x(), item_y())); }
//: @pass
kernel void second(Input half_way, Output dst) {
    Pixels p = load(half_way, item_x(), item_y());
    p.g = 0.0f;
    store(dst, item_x(), item_y(), p);
})");
    ViewerDriver viewer(
        desk.home, {desk.home.write("large.bmp", picture), "-f", twice, "--press", "1", "--device", "cpu"},
        {"POCL_MEMORY_LIMIT=1"});
    REQUIRE(viewer.text("error").empty());
    const Image magenta = flat_picture({1, 1}, Depth::U8, {1, 0, 1, 1});
    CHECK(viewer.look({viewer.box("pane:1").at(0.2, 0), {1, 1}}) == magenta);

    viewer.press("0");
    const Spot corner = viewer.box("pane:1").corner;
    Image expected = cropped(desk.picture, {0, 0, 240, 64});
    for (std::size_t i = 1; i < expected.bytes().size(); i += 4) expected.bytes()[i] = std::byte{0};
    const Box patch{{corner.x + size.width / 2 - 120, corner.y + size.height / 2 - 32}, expected.size()};
    CHECK(viewer.look(patch) == expected);
    viewer.screen().move(patch.corner);
    await("the probe", [&] {
        return viewer.text("probe").ends_with("right " + format_pixel(get_pixel(expected, 0, 0), Depth::U8));
    });
    CHECK(viewer.quit().status == 0);
}

}  // namespace klens::test
