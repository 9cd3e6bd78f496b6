

#include "support/os.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {

TEST_CASE("the wipe divides the sides where it is dragged", "[window]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "-f", "gray", "--press", "0"});
    const Box pane = viewer.box("pane:0");
    const Image gray = gray_of(desk.picture);
    const auto check_split_at = [&](int split) {
        const Image seen = viewer.look(pane);
        // The line and its grip cover the columns between.
        CHECK(largest_difference(columns_of(seen, 0, split - 14), columns_of(desk.picture, 0, split - 14)) ==
              0);
        CHECK(largest_difference(columns_of(seen, split + 14, 240), columns_of(gray, split + 14, 240)) <=
              one_step);
    };
    check_split_at(90);
    viewer.drag(pane.at(0.375, 0.1), {pane.corner.x + 50, pane.corner.y});
    check_split_at(50);

    viewer.screen().key("space", true);
    viewer.settle();
    CHECK(pane_error(viewer, 0, desk.picture) == 0);
    viewer.screen().key("space", false);
    viewer.click("Side by side");
    viewer.drag(viewer.box("pane:0").at(0.5), viewer.box("pane:0").at(0.7, 0.8));
    CHECK(viewer.box("pane:0").corner.y > pane.corner.y);
    CHECK(viewer.box("pane:1").corner.y == viewer.box("pane:0").corner.y);
    CHECK(pane_error(viewer, 1, gray) <= one_step);
}

TEST_CASE("the grid shows each variation, and a click adopts one", "[window][slow]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "-f", "levels", "--press", "0"}, under_layer(), {1920, 1080});
    viewer.click("Grid");
    CHECK(pane_error(viewer, 3, reference::apply(desk.picture, "invert")) <= one_step);
    CHECK(pane_error(viewer, 2, gray_of(desk.picture)) <= one_step);
    viewer.click("pane:2");
    CHECK(viewer.text("chain") == "gray");

    viewer.click("Grid");
    viewer.click("vary");
    viewer.click("row:Sweep weights");
    CHECK(pane_error(viewer, 1, reference::apply(desk.picture, "gray:weights=bt709")) <= one_step);
    viewer.click("pane:1");
    CHECK(viewer.text("chain") == "gray:weights=bt709");
    CHECK(viewer.quit().status == 0);
}

TEST_CASE("a filter that does not build spoils only its own pane", "[window]") {
    const Desk desk;
    const std::string broken =
        desk.home.write("broken.cl", "kernel void k(write_only image2d_t dst) { oops; }");
    ViewerDriver viewer(desk.home,
                        {desk.path, "-f", "gray", "--press", "Tab", "--press", "3", "--press", "0"}, {},
                        {1920, 1080});
    viewer.screen().drop(broken, {300, 300});
    await("the error", [&] { return !viewer.text("error").empty(); });
    CHECK_THAT(viewer.text("error"), MENTIONS("Chain B is shown unfiltered") && MENTIONS("oops"));
    CHECK(pane_error(viewer, 0, gray_of(desk.picture)) <= one_step);
}

TEST_CASE("the difference, the worst pixel and the probe lead to one wrong pixel", "[window][slow]") {
    const Desk desk;
    Image other = desk.picture;
    set_pixel(other, 201, 33, {0, 0, 0, 0});
    ViewerDriver viewer(desk.home,
                        {desk.path, desk.home.write("other.png", other), "--press", "4", "--press", "0"},
                        under_layer());
    Image heat = flat_picture(other.size(), Depth::U8, {0, 0, 0, 1});
    set_pixel(heat, 201, 33, {1, 1, 1, 1});
    CHECK(pane_error(viewer, 1, heat) == 0);

    viewer.press("w");
    viewer.press("1");
    const Spot middle = viewer.box("picture").at(0.5);
    viewer.screen().move(middle);
    await("the probe", [&] { return viewer.text("probe").starts_with("201, 33"); });
    const Rgba right = get_pixel(desk.picture, 201, 33);
    CHECK(viewer.text("probe") == "201, 33    left 0 0 0 0    right " + format_pixel(right, Depth::U8));
    const Box inside{{middle.x - 6, middle.y - 6}, {13, 13}};
    CHECK(viewer.look(inside) == flat_picture(inside.size, Depth::U8, right));
    viewer.press("c");
    CHECK(viewer.look(inside) == flat_picture(inside.size, Depth::U8, {right[0], right[0], right[0], 1}));
    for (const char* key : {"c", "c", "c", "c", "x"}) viewer.press(key);
    const Image chequered = viewer.look(inside);
    CHECK(std::abs(get_pixel(chequered, 0, 0)[0] - get_pixel(chequered, 8, 0)[0]) == Approx(0.2));
    CHECK(viewer.quit().status == 0);
}

TEST_CASE("zoomed out, fine detail does not alias", "[window]") {
    const Desk desk;
    Image stripes({2501, 900}, Depth::U8);
    for (int y = 0; y < 900; ++y) {
        for (int x = 0; x < 2501; ++x)
            set_pixel(stripes, x, y, x % 2 == 0 ? Rgba{0, 0, 0, 1} : Rgba{1, 1, 1, 1});
    }
    ViewerDriver viewer(desk.home, {desk.home.write("stripes.png", stripes), "--press", "1"});
    const Box pane = viewer.box("pane:1");
    const Box inner{pane.at(0.05, 0.05), {pane.size.width * 9 / 10, pane.size.height * 9 / 10}};
    CHECK(largest_difference(viewer.look(inner), flat_picture(inner.size, Depth::U8, {0.5, 0.5, 0.5, 1})) <
          0.05);
}

TEST_CASE("float pictures have exposure, and show NaN and infinity", "[window]") {
    const Desk desk;
    const std::string spoil =
        desk.home.write("spoil.cl", R"(kernel void spoil(read_only image2d_t src, write_only image2d_t dst) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(dst, at, at.x == 1 ? (float4)(NAN) : at.x == 2 ? (float4)(INFINITY) : read_imagef(src, at));
    })");
    const std::string bright = desk.home.write("bright.hdr", flat_picture({8, 8}, Depth::F32, {2, 2, 2, 1}));
    ViewerDriver viewer(desk.home, {bright, "-f", spoil, "--press", "1", "--press", "0"});
    const auto seen = [&](int x) { return get_pixel(viewer.look(viewer.box("pane:1")), x, 4); };
    CHECK((seen(0) == Rgba{1, 1, 1, 1} && seen(1) == Rgba{1, 0, 1, 1} && seen(2) == Rgba{0, 1, 1, 1}));
    for (int i = 0; i < 4; ++i) viewer.press("Shift_L+e");
    CHECK(seen(0)[0] == Approx(188 / 255.0).margin(1.1 / 255));  // A half, in sRGB.
}

TEST_CASE("the device and the transport switch while the chain stays", "[window][slow]") {
    const Desk desk;
    Words environment = under_layer();
    environment.push_back(two_devices);
    ViewerDriver viewer(desk.home, {desk.path, "-f", "gray", "--press", "1", "--press", "0"}, environment);
    const auto check_link = [&](int device, bool shared) {
        CHECK((viewer.state()["device"] == device && viewer.state()["shared"] == shared));
        CHECK(pane_error(viewer, 1, gray_of(desk.picture)) <= one_step);
    };
    check_link(0, true);  // The layer lets only the first device share.
    viewer.click("Copy");
    check_link(0, false);
    viewer.click("Shared");
    check_link(0, true);
    viewer.press("d");
    check_link(1, false);
    viewer.click("Shared");
    check_link(1, false);
    CHECK_THAT(viewer.text("notice"), MENTIONS("cannot share"));

    // After the original and the chain comes the chain on the other device.
    for (const char* key : {"bracketleft", "bracketleft", "x", "m"}) viewer.press(key);
    check_link(1, false);
    viewer.press("Control_L+e");
    viewer.enter("t");
    CHECK_THAT(read_file(desk.home / "photos/t.csv"), MENTIONS("kernel,\"On "));
    CHECK(viewer.quit().status == 0);
}

TEST_CASE("the inspector searches, compares, copies and measures", "[window][slow]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "-f", "gray", "--device", "0"}, {two_devices});
    viewer.click("Devices");
    CHECK((viewer.shows("measured:Arithmetic") && viewer.has_caption("(cl_khr_gl_sharing)") &&
           viewer.has_caption("install")));
    viewer.click("Formats");
    CHECK(viewer.shows("format:RGBA FLOAT RW+"));
    viewer.click("Properties");
    viewer.click("Copy JSON");
    const Json copied = Json::parse(viewer.screen().clipboard());
    const Json listed = run_klens({"devices", "--json"}, {two_devices}).json()["platforms"][0]["devices"];
    CHECK(copied["image_formats"] == listed[0]["image_formats"]);

    viewer.click("against");
    viewer.click("row:1  " + listed.at(1)["properties"]["CL_DEVICE_NAME"].get<std::string>());
    CHECK(viewer.shows("property:CL_DEVICE_VENDOR"));
    viewer.click("differences");
    CHECK((viewer.shows("property:CL_DEVICE_NAME") && !viewer.shows("property:CL_DEVICE_VENDOR")));
    viewer.click("differences");
    viewer.click("search");
    viewer.enter("address bits");
    CHECK((viewer.shows("property:CL_DEVICE_ADDRESS_BITS") && !viewer.shows("property:CL_DEVICE_NAME")));

    viewer.click("search");
    viewer.enter("zz");
    CHECK(viewer.shows("nothing"));
    viewer.click("Save report");
    viewer.press("Return");
    viewer.click("against");
    viewer.click("row:A saved report...");
    viewer.enter("devices.json");
    viewer.click("against");
    CHECK(viewer.shows("row:devices.json: " + copied["properties"]["CL_DEVICE_NAME"].get<std::string>()));
    viewer.press("Escape");

    viewer.press("Shift_L+d");
    viewer.click("Use");
    CHECK(viewer.state()["device"] == 1);
}

TEST_CASE("a scripted run reports its transport, and shared fails rather than copies", "[window]") {
    const Desk desk;
    const Screen screen({1280, 720});
    const auto run = [&](const std::string& fault, Words arguments) {
        Words environment = under_layer(fault);
        environment.insert(environment.end(), {screen.variable(), "XDG_CONFIG_HOME=" + desk.home / "config"});
        arguments.insert(arguments.end(), {desk.path, "-f", "gray", "--frames", "3", "--json"});
        return run_klens(arguments, environment);
    };
    const Finished shared = run("honest", {"--egl", "--screenshot", desk.home / "shot.png"});
    REQUIRE(shared.status == 0);
    const Json report = shared.json();
    CHECK((report["transport"] == "shared" && report["host_copy_bytes"] == 0 && report["frames"] == 3));
    CHECK((report["kernel_ms"] > 0 && report["update_ms"] > report["kernel_ms"]));
    CHECK(std::filesystem::exists(desk.home / "shot.png"));

    const Json copied = run("query_1000", {}).json();
    CHECK((copied["transport"] == "copy" && copied["host_copy_bytes"] >= desk.picture.bytes().size()));
    CHECK_THAT(copied["transport_reason"].get<std::string>(), MENTIONS("-1000"));
    const Finished refused = run("query_1000", {"--transport", "shared"});
    CHECK((refused.status == 1 && refused.out.empty()));
    CHECK(run("honest", {"--device", "nonesuch"}).status == 2);
    CHECK_FALSE(std::filesystem::exists(desk.home / "config"));
}

}  // namespace klens::test
