// How soon the Source panel has another pixel's values, from the click. Its arguments go to the viewer.
#include <fmt/format.h>

#include "image/samples.hpp"
#include "support/viewer_driver.hpp"

namespace klens::test {
namespace {

constexpr const char* plain_blur =
    "kernel void blur(read_only image2d_t src, write_only image2d_t dst, sampler_t edge) {\n"
    "    const int x = get_global_id(0), y = get_global_id(1);\n"
    "    float4 sum = 0;\n"
    "    for (int i = 0; i < 25; ++i) sum += read_imagef(src, edge, (int2)(x + i % 5 - 2, y + i / 5 - 2));\n"
    "    write_imagef(dst, (int2)(x, y), sum / 25);\n}\n";

void measure_picking(const Scratch& home, const std::string& spec, Words arguments) {
    arguments.insert(arguments.end(), {home / "chart.bmp", "-f", spec});
    ViewerDriver viewer(home, arguments);
    if (!viewer.shows("panel:source")) viewer.click("Source");
    const auto traced_pixel = [&] {
        const std::string rows = viewer.state().at("source").dump();
        return rows.substr(std::min(rows.find("Pixel ("), rows.size()), 20);
    };
    std::vector<Milliseconds> times;
    for (int pick = 0; pick <= 21; ++pick) {
        const std::string before = traced_pixel();
        viewer.screen().move(viewer.box("pane:1").at(0.55 + 0.02 * pick, 0.1 + 0.2 * (pick % 5)));
        viewer.screen().button(1, true);
        viewer.settle();
        times.push_back(host_time([&] {
            viewer.screen().button(1, false);
            await("the trace", [&] { return traced_pixel() != before; });
        }));
        viewer.settle();
    }
    const Milliseconds first = times.front();
    times.erase(times.begin());
    fmt::print("{}: the first pixel {:.0f} ms; others, median {:.1f} ms, slowest {:.1f} ms\n",
               std::filesystem::path(spec).filename().string(), first.count(), median(times).count(),
               quantile(times, 1).count());
}

}  // namespace
}  // namespace klens::test

int main(int argc, char** argv) {
    try {
        const klens::test::Scratch home;
        home.write("chart.bmp", klens::test_chart({3840, 2160}));
        for (const std::string& spec :
             {home.write("blur.cl", klens::test::plain_blur), std::string("gray"), std::string("bilateral")})
            klens::test::measure_picking(home, spec, {argv + 1, argv + argc});
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
