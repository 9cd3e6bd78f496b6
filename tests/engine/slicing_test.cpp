#include "catch.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

/// Adds to each pixel in place, so that one that runs twice shows, and records what it is told of the launch.
const std::string laborious = R"(kernel void k(global uchar4* pixels, int work) {
    float idle = get_global_id(0) % 2;
    for (int i = 0; i < work; ++i) idle = 1 - idle * idle;
    if (idle == 2) return;  // Never, but it keeps the loop.
    pixels[get_global_id(1) * get_global_size(0) + get_group_id(0) * get_local_size(0) + get_local_id(0)].xy += (uchar2)(1, get_global_size(1));
})";

struct SlowKernel {
    Runner runner{test_context()};
    Runner calibration{runner.context()};
    Image picture = patchy_picture(test_device().is_cpu() ? Size{640, 400} : Size{2560, 1600});
    Stage stage = stage_from_text(laborious);
    Image expected = calibration.apply(picture, {stage});
    std::vector<double> shares;
    RunControl control{[] { return false; },
                       [this](const std::string&, double share) { shares.push_back(share); }};

    /// Gives it about a second's work on this device.
    SlowKernel() {
        Milliseconds time{};
        for (stage.values[0] = 16; time.count() < 60 && stage.values[0][0] < 1e8; stage.values[0][0] *= 2)
            time = calibration.run({stage}).kernel_time();
        runner.load(picture);
        stage.values[0] = std::round(stage.values[0][0] * 500 / time.count());
    }
};

}  // namespace

TEST_CASE("a slow kernel reports progress, and its slices make the same picture", "[pipeline]") {
    SlowKernel slow;
    slow.runner.run({slow.stage}, {.control = &slow.control});
    CHECK(slow.runner.result() == slow.expected);
    CHECK(slow.shares.size() >= 2);
    CHECK(std::ranges::is_sorted(slow.shares));

    slow.control.cancelled = [] { return true; };
    CHECK_THROWS_AS(slow.runner.run({slow.stage}, {.control = &slow.control}), Cancelled);
    slow.control.cancelled = [] { return false; };

    slow.control.visible = Region{0.6, 0.1, 0.9, 0.3};
    CHECK(std::ranges::any_of(slow.runner.run({slow.stage}, {.control = &slow.control}).passes,
                              &PassTiming::partial));
    const Image partial = slow.runner.result();
    const auto [width, height] = partial.size();
    for (const auto& [x, y] :
         {std::pair(width * 6 / 10, height / 10), {width * 9 / 10 - 1, height * 3 / 10 - 1}})
        CHECK(get_pixel(partial, x, y) == get_pixel(slow.expected, x, y));
    CHECK(get_pixel(partial, 0, height - 1) == get_pixel(slow.picture, 0, height - 1));
}

TEST_CASE("a kernel is sliced only until it is known to be quick, and then the plain one is timed",
          "[pipeline]") {
    std::atomic<bool> built = false;
    Runner runner(std::make_shared<KernelCache>(test_context(), [&] { built = true; }));
    const RunControl control{[] { return false; }, [](const std::string&, double) {}};
    runner.load(patchy_picture({40, 30}));
    // The two stages differ in a whole number, which may mean anything.
    Chain chain{stage_from_text(laborious), stage_from_text(laborious)};
    chain[1].set("work", "2");
    const auto count = [&](bool PassTiming::*flag) {
        return std::ranges::count_if(runner.run(chain, {.interactive = true, .control = &control}).passes,
                                     flag);
    };
    CHECK(count(&PassTiming::provisional) == 2);
    await("the plain build", [&] { return built.load(); });
    CHECK(count(&PassTiming::sliced) == 0);
    CHECK(count(&PassTiming::provisional) == 0);
}

TEST_CASE("kernels with barriers, prototypes or macros for signatures run in slices too", "[pipeline]") {
    const std::string body = R"({
        local uchar4 row[8];
        const int i = get_global_id(1) * width + get_global_id(0);
        row[get_local_id(0)] = src[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        dst[i] = row[7 - get_local_id(0)];
    })";
    const std::string head =
        "__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k(global uchar4* src, global uchar4* "
        "dst, int width)";
    const RunControl control{[] { return false; }, [](const std::string&, double) {}};
    const Image picture = patchy_picture({64, 48});
    Runner runner(test_context());
    const Image expected = runner.apply(picture, {stage_from_text(head + body)});
    CHECK(get_pixel(expected, 0, 0) == get_pixel(picture, 7, 0));
    const std::array starts{head, head + ";\n" + head, "#define HEAD " + head + "\nHEAD"};
    for (const std::string& start : starts) {
        Runner fresh(runner.context());
        fresh.load(picture);
        const RunReport report = fresh.run({stage_from_text(start + body)}, {.control = &control});
        CHECK(std::ranges::any_of(report.passes, &PassTiming::sliced) == (start == head));
        CHECK(fresh.result() == expected);
    }
}

}  // namespace klens::test
