// How long the window takes to answer the mouse while a slow kernel holds every core, and what an idle
// viewer costs. The time runs from a fake mouse event until the X server has the changed pixels.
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
    viewer.screen().move(area.at(0.5));
    viewer.screen().button(1, true);
    std::vector<Milliseconds> times;
    while (viewer.state()["computing"] == true && times.size() < 200) {
        std::this_thread::sleep_for(std::chrono::milliseconds(30 + 7 * (times.size() % 5)));
        const Spot to = area.at(times.size() % 2 == 0 ? 0.3 : 0.7);
        const Box line{{to.x, area.corner.y + 2}, {1, 1}};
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

}  // namespace
}  // namespace klens::test

int main() {
    try {
        klens::test::measure_responsiveness({1280, 720});
        klens::test::measure_responsiveness({1920, 1080});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
