// Works the viewer at random, and fails if its memory or its GL and OpenCL objects grow.
//
//   soak [ACTIONS]
#include <fmt/format.h>

#include <random>

#include "layer/layer.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "support/viewer_driver.hpp"

namespace klens::test {
namespace {

/// None that keeps something on purpose, as pinning does, or opens a dialog.
const Words soak_keys{"Down",
                      "Down",
                      "Up",
                      "Right",
                      "Right",
                      "Left",
                      "Left",
                      "BackSpace",
                      "r",
                      "b",
                      "Tab",
                      "Control_L+z",
                      "Control_L+y",
                      "Control_L+Up",
                      "Control_L+Down",
                      "1",
                      "2",
                      "3",
                      "4",
                      "5",
                      "v",
                      "x",
                      "w",
                      "f",
                      "0",
                      "equal",
                      "minus",
                      "c",
                      "e",
                      "Shift_L+e",
                      "m",
                      "t",
                      "l",
                      "k",
                      "u",
                      "s",
                      "Shift_L+t",
                      "6",
                      "q",
                      "j",
                      "z",
                      "bracketleft",
                      "bracketright",
                      "Next",
                      "Prior"};

void act_at_random(ViewerDriver& viewer, std::mt19937& random) {
    const auto spot = [&] {
        return Spot{20 + static_cast<int>(random() % 600), 90 + static_cast<int>(random() % 200)};
    };
    if (random() % 10 == 0) {
        viewer.drag(spot(), spot());
    } else {
        viewer.screen().press(soak_keys.at(random() % soak_keys.size()));
        if (random() % 8 == 0) viewer.settle();
    }
}

bool soak(int actions) {
    constexpr int rounds = 10;
    const Scratch home;
    for (int i = 0; i < 4; ++i)
        home.write(fmt::format("photos/{}.png", i),
                   patchy_picture({200 + 40 * i, 160}, i == 3 ? Depth::U16 : Depth::U8));
    const std::string census = home / "census";
    ViewerDriver viewer(home,
                        {home / "photos/0.png", "-f", "adjust", "-f", "gray", "-f", "box", "-f", "levels"},
                        {"OPENCL_LAYERS=" + layer::library_path(), "LD_PRELOAD=" + layer::library_path(),
                         "KLENS_LAYER=honest", "KLENS_LAYER_CENSUS=" + census},
                        {960, 540});
    std::mt19937 random(1);
    std::array<std::array<double, 4>, 2> peaks{};  // Of the earlier and the later rounds.
    fmt::print("{:>8} {:>8} {:>9} {:>11} {:>8}\n", "actions", "MiB", "textures", "CL memory", "kernels");
    for (int round = 0; round < rounds; ++round) {
        for (int i = 0; i < actions / rounds; ++i) act_at_random(viewer, random);
        viewer.press("2");
        std::array<double, 4> now{};
        std::vector<pid_t> processes = children_of(viewer.process_id());
        processes.push_back(viewer.process_id());
        for (const pid_t process : processes) {
            std::array<double, 4> own{static_cast<double>(resident_bytes(process)) / (1U << 20U)};
            std::ifstream(census + std::to_string(process)) >> own[1] >> own[2] >> own[3];
            std::ranges::transform(now, own, now.begin(), std::plus());
        }
        fmt::print("{:8} {:8.0f} {:9} {:11} {:8}\n", (round + 1) * (actions / rounds), now[0], now[1], now[2],
                   now[3]);
        std::fflush(stdout);
        std::array<double, 4>& peak = peaks.at(round < 6 ? 0 : 1);
        std::ranges::transform(peak, now, peak.begin(), [](double a, double b) { return std::max(a, b); });
    }
    // What is on show differs from round to round, and caches are still filling.
    const bool steady = std::ranges::equal(
        peaks[0], peaks[1], [](double early, double late) { return late <= 1.15 * early + 12; });
    return viewer.quit().status == 0 && steady;
}

}  // namespace
}  // namespace klens::test

int main(int argc, char** argv) {
    try {
        return klens::test::soak(
                   static_cast<int>(klens::parse_number(argc > 1 ? argv[1] : "").value_or(5000)))
                   ? 0
                   : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
