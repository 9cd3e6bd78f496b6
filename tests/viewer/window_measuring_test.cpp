#include <fmt/format.h>

#include "support/os.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {
namespace {

/// Fills the picture with `red` and the setting `green`, after idling for `work`.
std::string toiling(std::string_view red, std::string_view work = "0") {
    return fmt::format(R"(#define SPARE 0  //: @tune(1)
        //: @group(16, 1)
        kernel void fill(global uchar4* dst, int width, int height,
                         int green) {{  //: 0 [0, 4]
            if (get_global_id(0) + get_global_id(1) == 0) printf("red %d\n", {0});
            for (volatile int i = 0; i < ({1}); ++i) {{}}
            dst[get_global_id(1) * width + get_group_id(0) * 16 + get_local_id(0)] = (uchar4)({0}, 51 * green, 0, 255);
        }})",
                       red, work);
}

struct Lab {
    Desk desk;
    std::string file;
    Words arguments{desk.path, "-f", file, "--press", "1", "--press", "0", "--device", "cpu"};
    std::optional<ViewerDriver> viewer{std::in_place, desk.home, arguments, under_layer()};

    explicit Lab(const std::string& text) : file(desk.home.write("fill.cl", text)) {}

    void await_text(const char* key, const std::string& part) {
        await(part, [&] { return viewer->text(key).find(part) != std::string::npos; });
    }
    std::string colour() {
        return format_pixel(get_pixel(viewer->look(viewer->box("pane:1")), 9, 9), Depth::U8);
    }
};

}  // namespace

TEST_CASE("each save gets a verdict, and any build can be pinned or viewed", "[window][slow]") {
    if (!has_cpu()) SKIP(no_cpu);
    Lab lab(toiling("10", "3000"));
    write_file(lab.file, toiling("10"));
    lab.await_text("verdict", "pixels identical");
    CHECK_THAT(lab.viewer->text("verdict"), MENTIONS("against build 1: ") && MENTIONS("x faster"));
    write_file(lab.file, toiling("oops"));
    lab.await_text("error", "oops");
    write_file(lab.file, toiling("14"));
    lab.await_text("verdict", "largest difference 4/255 at (0, 0)");
    CHECK_THAT(lab.viewer->text("verdict"), MENTIONS("against build 2: "));
    CHECK(lab.viewer->text("printed") == "red 14");

    lab.viewer->click("verdict");
    lab.viewer->click("Pin:1");
    lab.await_text("verdict", "against build 1: ");
    CHECK(lab.colour() == "14 0 0 255");
    lab.viewer->click("View:2");
    CHECK(lab.colour() == "10 0 0 255");
    CHECK(lab.viewer->quit().status == 0);
    lab.viewer.emplace(lab.desk.home, Words{"--device", "cpu"});
    CHECK(lab.colour() == "10 0 0 255");
}

TEST_CASE("the Tune panel finds a winner, and a click on a sweep's point shows it", "[window][slow]") {
    if (!has_cpu()) SKIP(no_cpu);
    Lab lab(toiling("10", "SPARE ? 0 : 2000"));
    lab.viewer->press("n");
    lab.viewer->click("Find the fastest");
    lab.await_text("study", "SPARE=1 wins");
    CHECK_FALSE(std::filesystem::is_empty(lab.desk.home / "config/klens/tuning"));

    lab.viewer->click("study");
    lab.viewer->click("row:green");
    lab.await_text("study", "Click a point");
    lab.viewer->settle();
    lab.viewer->click("trial:4");
    CHECK(lab.colour() == "10 153 0 255");
    CHECK(lab.viewer->text("chain") == "fill");
    lab.viewer->click("Adopt these settings");
    CHECK(lab.viewer->text("chain") == "fill:green=3");
    CHECK(lab.viewer->quit().status == 0);
}

TEST_CASE("a kernel that takes minutes shows progress, and gives way to a slider and to quitting",
          "[window]") {
    if (!has_cpu()) SKIP(no_cpu);
    Lab lab(toiling("10", "green == 1 ? 4000000 : 0"));
    const auto start_slow_run = [&](const char* key) {
        lab.viewer->screen().press(key);
        await("progress", [&] { return lab.viewer->state()["progress"] > 0; });
    };
    lab.viewer->press("Down");
    start_slow_run("Right");
    lab.viewer->press("Right");
    CHECK(lab.colour() == "10 102 0 255");
    start_slow_run("Left");
    CHECK(lab.viewer->quit().status == 0);
}

}  // namespace klens::test
