#include "image/samples.hpp"
#include "support/os.hpp"
#include "viewer/window_fixture.hpp"

namespace klens::test {

TEST_CASE("the Source panel traces a pixel, shows a variable, and marks errors and faults",
          "[window][slow]") {
    if (!has_cpu()) SKIP(no_cpu);
    const Scratch home;
    const auto source = [](const std::string& middle) {
        return "kernel void k(read_only image2d_t src, write_only image2d_t dst,\n"
               "              int turns) {  //: 3 [1, 9]\n"
               "    const int x = get_global_id(0), y = get_global_id(1);\n"
               "    float sum = read_imagef(src, (int2)(x, y)).w;\n"
               "    for (int i = 0; i < turns; ++i)\n"
               "        sum += x;\n"
               "    if (x > 40)\n"
               "        sum = 0;\n" +
               middle + "\n    write_imagef(dst, (int2)(x, y), (float4)(sum / 200, 0, 0, 1));\n}\n";
    };
    const std::string file = home.write("k ##1.cl", source(""));
    const std::string editor =
        home.write("editor", "#!/bin/sh\nprintf '%s|' \"$@\" > \"$0.new\" && mv \"$0.new\" \"$0.said\"\n");
    std::filesystem::permissions(editor, std::filesystem::perms::owner_all);
    ViewerDriver viewer(home, {home.write("in.png", test_chart({64, 48})), "-f", file, "--device", "cpu"},
                        {"VISUAL=" + editor});
    const auto has_row = [&](const std::string& start) {
        const Json rows = viewer.state().at("source");
        return std::ranges::any_of(
            rows, [&](const Json& row) { return row.get<std::string>().starts_with(start); });
    };
    const auto await_row = [&](const std::string& start) { await(start, [&] { return has_row(start); }); };
    const auto pixel = [&](int x, int y) { return viewer.box("pane:1").at((x + 0.5) / 64, (y + 0.5) / 48); };

    viewer.click("Source");
    viewer.click(pixel(10, 20));
    CHECK((has_row("3: x = 10 y = 20") && has_row("6: sum = 31 3/3") && has_row("8: dimmed") &&
           has_row("read 1 of src")));
    for (int step = 0; step < 4; ++step) viewer.press("F9");
    CHECK(has_row("6: sum = 21 2/3"));
    viewer.click("value:0.turns");
    viewer.enter("5");
    CHECK(has_row("6: sum = 51 5/5"));

    viewer.click("name:6:sum");
    viewer.screen().move(viewer.box("pane:0").at(20.5 / 64, 0.5));
    await("the probe", [&] { return !viewer.text("probe").empty(); });
    CHECK((viewer.has_caption("sum, after line 6") && viewer.has_caption("316")));
    CHECK_THAT(viewer.text("probe"), MENTIONS("left 101"));
    write_file(file, '\n' + source(""));
    await("the watch to follow its line", [&] { return viewer.has_caption("sum, after line 7"); });
    viewer.settle();
    viewer.click("Show the result");

    write_file(file, source("    sum += no_such;"));
    await_row("9: use of undeclared identifier");
    viewer.settle();
    viewer.click("message:9");
    await("the editor", [&] { return std::filesystem::exists(editor + ".said"); });
    CHECK(read_file(editor + ".said") == "+9|" + file + '|');

    write_file(file, source("    sum = fmax(sqrt(sum - 2), 0.0f);"));
    viewer.press("F7");
    await_row("9: NaN is born");
    viewer.press("F7");
    write_file(file, source("    for (volatile int i = 0; x == 50; ++i) {}"));
    await("the button", [&] { return viewer.shows("Stop"); });
    viewer.click("Stop");
    await("the line", [&] {
        return viewer.text("error").find("It spins in the loop at k ##1.cl:9") != std::string::npos;
    });
}

}  // namespace klens::test
