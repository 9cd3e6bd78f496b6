#include <fmt/format.h>

#include "support/os.hpp"
#include "support/profiles.hpp"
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
    CHECK(viewer.quit().status == 0);
}

TEST_CASE("a camera's frames come through FFmpeg, and it is not switched on at the next start", "[window]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    const Scratch home;
    // Stands in for the device. PATH cannot hold the colon in the folder's name, so it is reached through a
    // link.
    const std::string mock = home.write("bin/ffmpeg", fmt::format(R"sh(#!/bin/sh
case "$*" in *"-f v4l2 -i /dev/video9"*) ;; *) exit 3 ;; esac
PATH=${{PATH#*:}} exec ffmpeg -v error -re -f lavfi -i '{}' -f image2pipe -c:v pam -pix_fmt rgba -
)sh",
                                                                  counting_frames));
    std::filesystem::permissions(mock, std::filesystem::perms::owner_all);
    const std::filesystem::path link =
        std::filesystem::temp_directory_path() / fmt::format("klens-bin-{}", getpid());
    std::filesystem::create_directory_symlink(home / "bin", link);
    {
        ViewerDriver viewer(home, {"/dev/video9", "-f", "invert", "--press", "1"},
                            {fmt::format("PATH={}:{}", link.string(), std::getenv("PATH"))});
        await("later frames", [&] { return shown_colour(viewer)[0] < 0.97; });
        CHECK(viewer.quit().status == 0);
    }
    std::filesystem::remove(link);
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
    drop(desk.home.write("empty.mp4", ""), "notice", "cannot play");
    drop(desk.home.write("large.bmp", Image({2000, 1200}, Depth::U8)), "error", "out of memory");
    drop(desk.path, "picture", "b ##1.png");
    viewer.press("0");
    CHECK(pane_error(viewer, 1, gray_of(desk.picture)) <= one_step);
}

}  // namespace klens::test
