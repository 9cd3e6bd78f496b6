// Works the viewer at random, and fails if a worker crashes, or if its memory or its GL and OpenCL objects
// grow.
//
//   soak [ACTIONS [chain|graph|capture|debugger|kills|saves]]
#include <fmt/format.h>

#include <csignal>
#include <random>

#include "layer/layer.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "support/viewer_driver.hpp"

namespace klens::test {
namespace {

Words keys_in(std::string_view text) {
    const std::vector<std::string_view> keys = words_of(text, " ");
    return {keys.begin(), keys.end()};
}

/// None that keeps something on purpose, as pinning does, or opens a dialog.
const Words chain_keys = keys_in(
    "Down Down Up Right Right Left Left BackSpace r b Tab Control_L+z Control_L+y Control_L+Up "
    "Control_L+Down 1 2 3 4 5 v x w f 0 "
    "equal minus c e Shift_L+e m t l k u s Shift_L+t 6 q j z bracketleft bracketright Next Prior");
const Words graph_keys = keys_in(
    "Down Down Up Right Left r b v Control_L+z Control_L+y 1 2 4 Shift_L+w Shift_L+l Shift_L+c Next Prior");
const Words debugger_keys = keys_in("Down Right Right Left Left F7 F9 F10 F10 Next Prior");

/// It differs at each save, so that no cache serves.
std::string kernel_text(int version) {
    return fmt::format(R"(kernel void soften(read_only image2d_t src, write_only image2d_t dst, int width,
                                        int radius) {{  //: 2 [0, 6]
    const int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0;
    for (int i = -radius; i <= radius; ++i) sum += read_imagef(src, (int2)(clamp(x + i, 0, width - 1), y));
    if (x + y == 0) printf("{}\n");
    write_imagef(dst, (int2)(x, y), sum / (2 * radius + 1));
}})",
                       version);
}

struct Scenario {
    Words arguments;
    std::function<void(ViewerDriver&, std::mt19937&)> act;
};

std::function<void(ViewerDriver&, std::mt19937&)> pressing(const Words& keys) {
    return [&keys](ViewerDriver& viewer, std::mt19937& random) {
        const auto spot = [&] {
            return Spot{20 + static_cast<int>(random() % 600), 90 + static_cast<int>(random() % 200)};
        };
        if (random() % 10 == 0) return viewer.drag(spot(), spot());
        viewer.screen().press(keys.at(random() % keys.size()));
        if (random() % 8 == 0) viewer.settle();
    };
}

void kill_workers(ViewerDriver& viewer) {
    for (const pid_t worker : children_of(viewer.process_id())) kill(worker, SIGKILL);
    viewer.press("F5");
}

/// A worker's size follows its age, which would differ from round to round.
void renew_worker(ViewerDriver& viewer) {
    viewer.settle();
    const std::vector<pid_t> old = children_of(viewer.process_id());
    kill_workers(viewer);
    await("the worker's end", [&] { return std::ranges::none_of(old, is_alive); });
    viewer.press("F5");
}

std::map<std::string, Scenario> scenarios(const Scratch& home) {
    for (int i = 0; i < 4; ++i)
        home.write(fmt::format("photos/{}.png", i),
                   patchy_picture({200 + 40 * i, 160}, i == 3 ? Depth::U16 : Depth::U8));
    const std::string photo = home / "photos/0.png";
    const std::string kernel = home.write("soften.cl", kernel_text(0));
    const Words chain{photo, "-f", "adjust", "-f", "gray", "-f", "box", "-f", "levels"};
    const auto work_capture = [](ViewerDriver& viewer, std::mt19937& random) {
        viewer.click(fmt::format("launch:{}", 1 + random() % 7));
        if (viewer.shows("value:amount")) {
            viewer.click("value:amount");
            viewer.enter(std::to_string(random() % 100));
        }
        if (random() % 4 == 0 && viewer.shows("Reset")) viewer.click("Reset");
    };
    const auto debug = [](ViewerDriver& viewer, std::mt19937& random) {
        if (random() % 2 == 0) return viewer.press(debugger_keys.at(random() % debugger_keys.size()));
        viewer.click(viewer.box("pane:1").at(static_cast<double>(1 + random() % 98) / 100,
                                             static_cast<double>(1 + random() % 98) / 100));
    };
    const auto kill = [](ViewerDriver& viewer, std::mt19937& random) {
        pressing(chain_keys)(viewer, random);
        if (random() % 10 == 0) kill_workers(viewer);
    };
    const auto save = [kernel, count = 0](ViewerDriver& viewer, std::mt19937&) mutable {
        write_file(kernel, kernel_text(++count));
        await("the build", [&] { return viewer.text("printed") == std::to_string(count); });
        viewer.settle();
    };
    return {
        {"chain", {chain, pressing(chain_keys)}},
        {"graph",
         {{photo, "--graph", "[in]box[soft];[in]invert[other];[soft][other]blend:mode=screen", "-f",
           "levels"},
          pressing(graph_keys)}},
        {"capture", {{home.write("run.klcap", read_file(test_file("data/capture-1.klcap")))}, work_capture}},
        {"debugger", {{photo, "-f", kernel, "--press", "1", "--press", "Shift+J"}, debug}},
        {"kills", {chain, kill}},
        {"saves", {{photo, "-f", kernel}, save}}};
}

bool soak(int actions, const std::string& name) {
    constexpr int rounds = 10;
    const Scratch home;
    std::map<std::string, Scenario> all = scenarios(home);
    if (!all.contains(name)) throw UsageError("there is no scenario called " + name);
    Scenario& scenario = all[name];
    const std::string census = home / "census";
    ViewerDriver viewer(
        home, scenario.arguments,
        {"OPENCL_LAYERS=" + layer::library_path(), "LD_PRELOAD=" + layer::library_path(),
         "KLENS_LAYER=honest", "KLENS_LAYER_CENSUS=" + census, "XDG_CACHE_HOME=" + home / "cache"},
        {1100, 620});
    std::mt19937 random(1);
    std::array<std::array<double, 5>, 2> peaks{};  // Of the earlier and the later rounds.
    fmt::print("{:>8} {:>8} {:>9} {:>11} {:>8} {:>13}\n", "actions", "MiB", "textures", "CL memory",
               "kernels", "window's MiB");
    for (int round = 0; round < rounds; ++round) {
        for (int i = 0; i < actions / rounds; ++i) scenario.act(viewer, random);
        viewer.press(name == "debugger" ? "1" : "2");
        if (name == "kills") renew_worker(viewer);
        // A worker that has crashed is small too.
        if (const std::string error = viewer.text("error"); error.find("crashed") != std::string::npos)
            throw Error(error);
        std::array<double, 5> now{};
        std::vector<pid_t> processes = children_of(viewer.process_id());
        processes.push_back(viewer.process_id());
        for (const pid_t process : processes) {
            std::array<double, 5> own{static_cast<double>(resident_bytes(process)) / (1U << 20U)};
            std::ifstream(census + std::to_string(process)) >> own[1] >> own[2] >> own[3];
            if (process == viewer.process_id()) own[4] = own[0];
            std::ranges::transform(now, own, now.begin(), std::plus());
        }
        fmt::print("{:8} {:8.0f} {:9} {:11} {:8} {:13.0f}\n", (round + 1) * (actions / rounds), now[0],
                   now[1], now[2], now[3], now[4]);
        std::fflush(stdout);
        std::array<double, 5>& peak = peaks.at(round < 6 ? 0 : 1);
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
                   static_cast<int>(klens::parse_number(argc > 1 ? argv[1] : "").value_or(5000)),
                   argc > 2 ? argv[2] : "chain")
                   ? 0
                   : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
