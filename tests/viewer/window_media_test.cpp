#include <fmt/format.h>

#include "image/profile.hpp"
#include "support/os.hpp"
#include "support/profiles.hpp"
#include "video/video_reader.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {
namespace {

/// Frame N has 2 N in red.
const std::string counting_frames = "color=s=160x120:r=10:d=12,format=rgb24,geq=r=2*N:g=0:b=0";

Rgba shown_colour(ViewerDriver& viewer) {
    return get_pixel(viewer.look({viewer.box("pane:1").at(0.5), {1, 1}}), 0, 0);
}

}  // namespace

TEST_CASE("the screen honours a profile", "[window]") {
    const Scratch home;
    Image image = flat_picture({60, 40}, Depth::U8, {0.8, 0.2, 0, 1});
    image.set_profile(red_for_blue_profile());
    ViewerDriver viewer(home, {home.write("a.png", image), "-f", "invert", "--press", "1"});
    CHECK(largest_difference(flat_picture({1, 1}, Depth::U8, shown_colour(viewer)),
                             flat_picture({1, 1}, Depth::U8, {1, 0.8, 0.2, 1})) < 1.01 / 255);
}

TEST_CASE("the screen shows PQ's middle gray as sRGB's, and linear light is a switch", "[window][slow]") {
    const Scratch home;
    // In BT.2408, an 18% gray card has 26 cd/m2, which is 38% in PQ, and white has 203.
    Image image = flat_picture({60, 40}, Depth::U16, {0.38, 0.38, 0.38, 1});
    image.set_profile(profile_for(ColourTags{9, 16}));
    ViewerDriver viewer(home, {home.write("a.png", image), "-f", "adjust", "--press", "1"});
    CHECK(255 * shown_colour(viewer)[1] ==
          Approx(255 * (1.055 * std::pow(26.0 / 203, 1 / 2.4) - 0.055)).margin(1.5));
    viewer.quit();

    ViewerDriver inverting(home, {home.write("b.png", flat_picture({60, 40}, Depth::U8, {0.6, 0.6, 0.6, 1})),
                                  "-f", "invert", "--press", "1"});
    CHECK(std::lround(255 * shown_colour(inverting)[1]) == 102);
    inverting.click("linear");
    CHECK(std::lround(255 * shown_colour(inverting)[1]) == 215);
    inverting.quit();
    ViewerDriver again(home, {});
    CHECK(std::lround(255 * shown_colour(again)[1]) == 215);
}

TEST_CASE("a video plays, pauses, steps and seeks, with its filters live", "[window][slow]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    const Scratch home;
    const std::string clip = home / "-a: b;.mkv";
    REQUIRE(Process({"ffmpeg", "-v", "error", "-f", "lavfi", "-i", counting_frames, "-c:v", "libx264rgb",
                     "-qp", "0", "-g", "25", "file:" + clip})
                .wait()
                .status == 0);
    ViewerDriver viewer(home, {clip, "-f", "invert", "--press", "1", "--press", "Shift+P"}, under_layer());
    const auto check_frame = [&](int number) {
        CHECK(viewer.state()["frame"] == number);
        CHECK(std::lround(255 * shown_colour(viewer)[0]) == 255 - 2 * number);
    };
    viewer.click(viewer.box("seek").at(1));
    check_frame(119);
    viewer.press("Control_L+Left");
    check_frame(69);
    viewer.click(">");
    check_frame(70);
    viewer.press("Shift_L+comma");
    check_frame(69);
    viewer.screen().press("Shift_L+p");
    await("playing", [&] { return viewer.state()["frame"] > 72; });
    viewer.press("Shift_L+p");
    check_frame(viewer.state()["frame"].get<int>());
    viewer.press("b");
    CHECK(std::lround(255 * shown_colour(viewer)[0]) == 2 * viewer.state()["frame"].get<int>());

    viewer.press("b");
    viewer.press("Control_L+c");
    const std::string script = R"(cd "$1"; program=$2; klens() { "$program" "$@"; }; )" +
                               viewer.screen().clipboard() +
                               " && ffmpeg -v error -i ./*-invert.mkv -frames:v 1 first.png";
    REQUIRE(Process({"sh", "-c", script, "sh", home.path(), klens_command({})[0]}).wait().status == 0);
    CHECK(get_pixel(load_image(home / "first.png"), 0, 0)[0] > 0.95);

    viewer.click("Export");
    viewer.enter("whole.y4m");
    await("the export", [&] { return viewer.text("notice").starts_with("Saved"); });
    VideoReader exported(home / "whole.y4m", {});
    CHECK(get_pixel(*exported.read(119).value().image, 0, 0)[0] == Approx(17.0 / 255).margin(1.5 / 255));
    CHECK(viewer.quit().status == 0);
}

TEST_CASE("a camera's frames come through FFmpeg, and it is not switched on at the next start", "[window]") {
    const Scratch home;
    {
        ViewerDriver viewer(
            home, {"/dev/video9", "-f", "invert", "--press", "1"},
            {"LD_PRELOAD=" KLENS_TEST_CAMERA, "KLENS_TEST_CAMERA=" + counting_frames + ",realtime"});
        await("later frames", [&] { return shown_colour(viewer)[0] < 0.97; });
        CHECK(viewer.quit().status == 0);
    }
    CHECK(ViewerDriver(home, {}).text("picture") == "sample:portrait");
}

TEST_CASE("a bad file or a failed allocation leaves the viewer up, with its chain", "[window]") {
    const Desk desk;
    // It does not say how far it reads, so it cannot run in tiles.
    const std::string copy = desk.home.write(
        "copy.cl",
        "kernel void k(read_only image2d_t a, write_only image2d_t b) { int2 at = (int2)(get_global_id(0), "
        "get_global_id(1)); write_imagef(b, at, read_imagef(a, at)); }");
    ViewerDriver viewer(desk.home, {desk.path, "-f", "gray", "-f", copy, "--press", "1", "--press", "0"},
                        under_layer("little_memory"));
    const auto drop = [&](const std::string& path, const char* key, const std::string& message) {
        viewer.screen().drop(path, {300, 300});
        await(message, [&] { return viewer.text(key).find(message) != std::string::npos; });
    };
    drop(desk.home.write("cut.png", read_file(desk.path).substr(0, 500)), "notice", "cut short");
    drop(desk.home.write("empty.mp4", ""), "notice", "cannot read");
    drop(desk.home.write("large.bmp", Image({2000, 1200}, Depth::U8)), "error", "out of memory");
    drop(desk.path, "picture", "b ##1.png");
    viewer.press("0");
    CHECK(pane_error(viewer, 1, gray_of(desk.picture)) <= one_step);
}

}  // namespace klens::test
