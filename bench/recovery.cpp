// How the viewer gets over a kernel that crashes or never ends. Arguments: a picture, and then any for the
// viewer.

#include <fmt/format.h>

#include <fstream>
#include <future>

#include "support/faulty_kernels.hpp"
#include "support/viewer_driver.hpp"

namespace klens::test {
namespace {

class Recovery {
public:
    explicit Recovery(Words arguments) : viewer_(home_, with_filter(std::move(arguments))) {}

    void run() {
        fmt::print("Route: {}\n{:<14} {:>14} {:>20} {:>20}\n", viewer_.text("route"), "before",
                   "to the fault", "mended, to picture", "slowest key press");
        for (const auto& [name, statement] : {std::pair("a good kernel", std::string_view()),
                                              {"endless loop", endless_loop},
                                              {"a stray write", stray_write}}) {
            if (statement == stray_write && !may_crash_device()) {
                fmt::print("Skipped: {}\n", no_gpu_faults);
                continue;
            }
            std::vector<Milliseconds> faults;
            std::vector<Milliseconds> mended;
            slowest_ = {};
            for (int round = 0; round < 5; ++round) {
                faults.push_back(host_time([&, &statement = statement] { save(statement); }));
                mended.push_back(host_time([&] { save(""); }));
                press_keys_until([&] { return viewer_.text("verdict").starts_with("against"); });
            }
            fmt::print("{:<14} {:>11.0f} ms {:>7.0f} ms, {:>5.0f} ms {:>17.0f} ms\n", name,
                       median(faults).count(), median(mended).count(), quantile(mended, 1).count(),
                       slowest_.count());
            std::fflush(stdout);
        }
        fmt::print(
            "Medians of 5, and after the comma the slowest. Each save is new code, so it includes a "
            "build.\n");
        viewer_.quit();
    }

private:
    Words with_filter(Words arguments) const {
        arguments.insert(arguments.end(), {"-f", "bilateral", "-f", file_});
        return arguments;
    }

    /// Returns once the window shows what has come of it.
    void save(std::string_view statement) {
        const int red = ++saves_;
        // No cache of the driver's has this code.
        std::ofstream(file_) << painting(
            red, fmt::format("if (width == -{}) return; {}",
                             Clock::now().time_since_epoch().count() % 1'000'000'000, statement));
        const Clock::time_point start = Clock::now();
        press_keys_until([&] {
            if (statement == stray_write) return !viewer_.text("error").empty();
            if (statement == endless_loop)
                return viewer_.shows("Stop the kernel") && Clock::now() - start > std::chrono::seconds(2);
            return std::lround(255 * get_pixel(viewer_.look({viewer_.box("pane:1").at(0.9, 0.2), {1, 1}}), 0,
                                               0)[0]) == red;
        });
    }

    /// They move the wipe to and fro, so each must be drawn.
    void press_keys_until(const std::function<bool()>& done) {
        await("the viewer", [&] {
            const char* key = (leftwards_ = !leftwards_) ? "comma" : "period";
            viewer_.screen().key(key, true);
            slowest_ = std::max(
                slowest_, host_time([&] {
                    await("the key", [&] { return viewer_.state()["inputs"] >= viewer_.screen().inputs(); });
                }));
            viewer_.screen().key(key, false);
            return done();
        });
    }

    Scratch home_;
    std::string file_ = home_.write("paint.cl", painting(0));
    ViewerDriver viewer_;
    int saves_ = 0;
    bool leftwards_ = false;
    Milliseconds slowest_{};
};

}  // namespace
}  // namespace klens::test

int main(int argc, char** argv) {
    try {
        klens::test::Recovery({argv + 1, argv + argc}).run();
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
