#include <fmt/format.h>

#include "support/os.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {
namespace {

/// Fills the picture with `red`, the setting `green`, and the header's BLUE.
std::string filling(std::string_view red, std::string_view comment = "0 [0, 1]") {
    return fmt::format(
        "#include \"blue.h\"\nkernel void fill(write_only image2d_t dst,\nfloat green) //: {}\n{{\n"
        "write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), (float4)({}, green, BLUE, 1));\n}}\n",
        comment, red);
}

struct Workbench {
    Desk desk;
    std::string header = desk.home.write("src/blue.h", "#define BLUE 0");
    std::string file = desk.home.write("src/fill.cl", filling("0"));
    ViewerDriver viewer{desk.home,
                        {desk.path, "-f", file + ":green=0.2", "--press", "1", "--press", "0"},
                        under_layer("loses_device")};

    void await_colour(double red, double green, double blue) {
        await(fmt::format("the colour {} {} {}", red, green, blue), [&] {
            return get_pixel(viewer.look(viewer.box("pane:1")), 9, 9) == Rgba{red, green, blue, 1};
        });
    }
    void await_error(const std::string& part) {
        await(part, [&] { return viewer.text("error").find(part) != std::string::npos; });
    }
};

}  // namespace

TEST_CASE("each way of saving a kernel or its header shows at once, with the settings kept", "[window]") {
    Workbench bench;
    bench.await_colour(0, 0.2, 0);
    std::ofstream(bench.file) << filling("0.2f");
    bench.await_colour(0.2, 0.2, 0);
    write_file(bench.file, filling("0.4f"));  // Renames a new file over it.
    bench.await_colour(0.4, 0.2, 0);
    std::filesystem::remove(bench.file);
    bench.await_error("fill.cl");
    write_file(bench.file, filling("0.6f"));
    bench.await_colour(0.6, 0.2, 0);
    write_file(bench.header, "#define BLUE 1");
    bench.await_colour(0.6, 0.2, 1);
    write_file(bench.file, filling("0.6f", "0.5 [0.4, 1]"));
    bench.await_colour(0.6, 0.4, 1);
    bench.viewer.press("Control_L+z");
    bench.await_colour(0.6, 0.4, 1);
    CHECK(bench.viewer.text("error").empty());
    CHECK(bench.viewer.quit().status == 0);
}

TEST_CASE("the last good build keeps running while the file has an error", "[window]") {
    Workbench bench;
    write_file(bench.file, filling("oops"));
    bench.await_error("fill.cl:5:");
    CHECK_THAT(bench.viewer.text("error"), MENTIONS("last good build") && MENTIONS("(oops, green, BLUE, 1)"));
    bench.viewer.click("value:0.green");
    bench.viewer.enter("0.8");
    bench.await_colour(0, 0.8, 0);

    write_file(bench.file, filling("1", "0 [0, 1"));
    bench.await_error("fill.cl:3: argument 'green'");
    bench.await_colour(0, 0.8, 0);
    // Only a version that was not taken up names this header.
    const std::string late = bench.desk.home.write("src/late.h", "#define N 1  //: @tune(one)");
    write_file(bench.file, filling("1") + "#include \"late.h\"");
    bench.await_error("late.h:1");
    write_file(late, "// mended");
    bench.await_colour(1, 0.8, 0);
    bench.viewer.settle();
    CHECK(bench.viewer.text("error").empty());
}

TEST_CASE("the viewer outlives a lost device, and explains an invisible result", "[window]") {
    Workbench bench;
    write_file(bench.file, "#define fill fatal\n" + filling("1"));
    bench.await_error("the device has stopped");
    bench.await_colour(0, 0.2, 0);
    write_file(bench.file, filling("0.4f"));
    bench.await_colour(0.4, 0.2, 0);
    write_file(bench.header, "#define BLUE 0, 0) * (float4)(0, 0, 0");
    await("the hint", [&] { return bench.viewer.text("error").find("alpha of 0") != std::string::npos; });
    CHECK(bench.viewer.quit().status == 0);
}

TEST_CASE("a dropped file's kernels can be chosen, and what they print shows", "[window]") {
    const Desk desk;
    ViewerDriver viewer(desk.home, {desk.path, "--json", "--press", "1"});
    viewer.screen().drop(desk.home.write("two.cl", R"(kernel void unfit(local int* x) {}
        kernel void quiet(write_only image2d_t dst) {}
        kernel void loud(write_only image2d_t dst, int width) {
            if (get_global_id(0) + get_global_id(1) == 0) printf("%d wide, 100%%s\n", width);
        })"),
                         {300, 300});
    await("the file", [&] { return viewer.text("chain") == "two:kernel=quiet"; });
    viewer.settle();
    viewer.click("kernel:0");
    viewer.click("row:loud");
    await("the line", [&] { return viewer.text("printed") == "240 wide, 100%s"; });
    viewer.settle();
    CHECK(viewer.shows("Copy all"));
    CHECK(viewer.quit().json().contains("device"));
}

}  // namespace klens::test
