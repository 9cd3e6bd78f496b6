// How long the window takes to answer the mouse while a slow kernel holds every core, what an idle
// viewer costs, how soon a saved file shows, and how fast video plays. Times run until the X server has the
// changed pixels.
#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "image/samples.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "support/viewer_driver.hpp"

namespace klens::test {
namespace {

Milliseconds processor_time(pid_t process) {
    const std::string stat = read_file(fmt::format("/proc/{}/stat", process));
    const std::vector<std::string_view> fields =
        split(std::string_view(stat).substr(stat.rfind(')') + 2), ' ');
    return Milliseconds(1000 * (parse_number(fields.at(11)).value() + parse_number(fields.at(12)).value()) /
                        static_cast<double>(sysconf(_SC_CLK_TCK)));
}

/// Drags the wipe to and fro, which redraws the whole picture each time, for as long as the kernel runs.
std::vector<Milliseconds> time_answers(ViewerDriver& viewer) {
    const Box area = viewer.box("picture");
    viewer.screen().move(viewer.box("wipe").at(0.5));
    viewer.screen().button(1, true);
    std::vector<Milliseconds> times;
    while (viewer.state()["computing"] == true && times.size() < 200) {
        std::this_thread::sleep_for(std::chrono::milliseconds(30 + 7 * (times.size() % 5)));
        const Spot to = area.at(times.size() % 2 == 0 ? 0.3 : 0.7);
        const Box line{{to.x, area.corner.y + 6}, {1, 1}};
        const Image before = viewer.look(line);
        times.push_back(host_time([&] {
            viewer.screen().move(to);
            await("the wipe", [&] { return viewer.look(line) != before; });
        }));
    }
    return times;
}

void measure_responsiveness(Size window) {
    const Scratch home;
    ViewerDriver viewer(
        home, {home.write("chart.bmp", test_chart({3840, 2160})), "-f", "bilateral", "--device", "cpu"}, {},
        window);
    std::this_thread::sleep_for(std::chrono::seconds(5));
    const Milliseconds before = processor_time(viewer.process_id());
    std::this_thread::sleep_for(std::chrono::seconds(5));
    const Milliseconds idle = processor_time(viewer.process_id()) - before;

    viewer.screen().move(viewer.box("slider:0.radius").at(1));
    viewer.screen().button(1, true);
    viewer.screen().button(1, false);
    await("the kernel to start", [&] { return viewer.state()["computing"] == true; });
    const Clock::time_point start = Clock::now();
    const std::vector<Milliseconds> times = time_answers(viewer);
    fmt::print(
        "{}x{} window: {} answers during {:.1f} s of a kernel: median {:.1f} ms, 95th percentile {:.1f} ms, "
        "slowest {:.1f} ms. "
        "Idle: {:.0f} ms of processor time in 5 s\n",
        window.width, window.height, times.size(), Milliseconds(Clock::now() - start).count() / 1000,
        median(times).count(), quantile(times, 0.95).count(), quantile(times, 1).count(), idle.count());
}

/// From a save until the X server has the new pixels, against the driver's own time for a file like it.
void measure_reloading() {
    const Scratch home;
    // No driver's cache has seen it.
    const auto version = [](int red) {
        return fmt::format(
            "kernel void k(read_only image2d_t src, write_only image2d_t dst) {{ const int2 at = "
            "(int2)(get_global_id(0), get_global_id(1));"
            "write_imagef(dst, at, (float4)({} / 255.0f, read_imagef(src, at).y * 0.{}f, 0, 1)); }}",
            red, Clock::now().time_since_epoch().count());
    };
    const Image picture = test_chart({512, 512});
    const std::string file = home.write("k.cl", version(0));
    ViewerDriver viewer(home, {home.write("chart.bmp", picture), "-f", file, "--press", "1"});
    const Box spot{viewer.box("pane:1").at(0.5), {1, 1}};
    Runner runner(test_context());
    runner.apply(picture, {stage_from_text(version(0))});
    std::vector<Milliseconds> saves;
    std::vector<Milliseconds> builds;
    for (int red = 1; red <= 11; ++red) {
        saves.push_back(host_time([&] {
            std::ofstream(file) << version(red);
            await("the picture",
                  [&] { return std::lround(255 * get_pixel(viewer.look(spot), 0, 0)[0]) == red; });
        }));
        await("the verdict",
              [&] { return viewer.text("verdict").starts_with(fmt::format("against build {}:", red)); });
        std::this_thread::sleep_for(std::chrono::milliseconds(3000 + 13 * red));
        // PoCL finishes its build at the first launch.
        const Chain chain{stage_from_text(version(red))};
        const Milliseconds first = host_time([&] { runner.run(chain); });
        builds.push_back(first - host_time([&] { runner.run(chain); }));
    }
    fmt::print(
        "Save to picture at 512x512: median {:.0f} ms, slowest {:.0f} ms. The driver's build alone: median "
        "{:.0f} ms\n",
        median(saves).count(), quantile(saves, 1).count(), median(builds).count());
}

/// Turns the wheel over a capture's list. Times run until the rows have moved.
void measure_scrolling(const std::string& capture) {
    const Scratch home;
    ViewerDriver viewer(home, std::vector{capture}, {}, Size{1280, 720});
    const Box rows = viewer.box("list");
    viewer.screen().move(rows.at(0.5));
    viewer.settle();
    std::vector<Milliseconds> times;
    while (times.size() < 200) {
        const Image before = viewer.look(rows);
        times.push_back(host_time([&] {
            viewer.screen().button(5, true);
            viewer.screen().button(5, false);
            await("the list", [&] { return viewer.look(rows) != before; });
        }));
        viewer.settle();
    }
    fmt::print("Scrolling a capture: median {:.1f} ms, 95th percentile {:.1f} ms, slowest {:.1f} ms\n",
               median(times).count(), quantile(times, 0.95).count(), quantile(times, 1).count());
}

/// The clip claims 240 frames a second, so that its own pace is not the limit.
void measure_playback(Size size) {
    const Scratch home;
    const std::string clip = home / "clip.mp4";
    const Finished made = Process({"ffmpeg", "-v", "error", "-f", "lavfi", "-i",
                                   fmt::format("testsrc2=s={}x{}:r=240:d=1", size.width, size.height),
                                   "-preset", "ultrafast", clip})
                              .wait();
    if (made.status != 0) throw Error("FFmpeg could not make a clip");
    for (const char* spec : {"gray", "gaussian", "bilateral"}) {
        ViewerDriver viewer(home, {clip, "-f", spec, "--press", "Shift+P"});
        viewer.screen().press("Shift_L+p");
        std::vector<double> rates;
        for (int second = 0; second < 5; ++second) {
            std::this_thread::sleep_for(std::chrono::seconds(1));
            rates.push_back(viewer.state()["fps"]);
        }
        fmt::print("Playing {}x{} H.264 through {}: {:.0f} frames a second\n", size.width, size.height, spec,
                   median(rates));
    }
}

}  // namespace
}  // namespace klens::test

/// Given a capture, it measures only how that scrolls.
int main(int argc, char** argv) {
    try {
        if (argc == 2) {
            klens::test::measure_scrolling(argv[1]);
            return 0;
        }
        klens::test::measure_responsiveness({1280, 720});
        klens::test::measure_responsiveness({1920, 1080});
        klens::test::measure_reloading();
        klens::test::measure_playback({1920, 1080});
        klens::test::measure_playback({3840, 2160});
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
