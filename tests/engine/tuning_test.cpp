#include "analysis/tuner.hpp"
#include "catch.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

/// Shows its constant in red, and its work-group's shape in green and blue.
const std::string revealing = R"(#define LEVEL 102  //: @tune(51, 153)
    kernel void k(write_only image2d_t dst) {
        write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), (float4)(LEVEL, get_local_size(0), get_local_size(1), 255) / 255);
    })";

/// WASTE changes only the work, by a factor that no noise can hide. WRONG saves more, at the pixels' cost.
const std::string wasteful = R"(#define WASTE 2000  //: @tune(1)
    #define WRONG 0  //: @tune(1)
    //: @group(1, 1)
    kernel void k(read_only image2d_t src, write_only image2d_t dst) {
        const int2 at = (int2)(get_group_id(0), get_group_id(1));
        float idle = at.x % 2;
        for (int i = 0; i < (WRONG ? 0 : 10 * WASTE); ++i) idle = 1 - idle * idle;
        if (idle == 2) return;
        write_imagef(dst, at, read_imagef(src, at) + WRONG * 2.0f / 255);
    })";

std::vector<Milliseconds> times_of(std::size_t count, const std::function<double(double)>& time) {
    std::vector<Milliseconds> times;
    for (std::size_t i = 0; i < count; ++i) times.emplace_back(time(static_cast<double>(i)));
    return times;
}

}  // namespace

TEST_CASE("a speedup is told from noise, and drift cancels", "[analysis]") {
    const auto drifting = [](double i) { return 10 + i; };
    const auto jitter = [](double i) { return 1 + 0.025 * std::sin(2.4 * i); };
    CHECK(speedup_from(times_of(8, drifting),
                       times_of(8, [&](double i) { return drifting(i) / 1.8 * jitter(i); }))
              .text() == "1.8x faster (\u00b13%)");
    CHECK(speedup_from(times_of(30, drifting),
                       times_of(30, [&](double i) { return drifting(i) * (i == 4 ? 0.01 : 1.25); }))
              .text() == "1.25x slower (\u00b11%)");
    const auto noisy = [](double i) { return 10 * (0.95 + 0.3 * std::sin(2.4 * i)); };
    CHECK_THAT(speedup_from(times_of(20, [](double) { return 10; }), times_of(20, noisy)).text(),
               MENTIONS("within noise"));
    CHECK(speedup_from(times_of(200, drifting), times_of(200, [&](double i) { return drifting(i) * 1.01; }))
              .is_noise);
    CHECK(speedup_from(times_of(3, drifting), times_of(3, [&](double i) { return drifting(i) * 1.1; }))
              .is_noise);
    CHECK(speedup_from(times_of(3, drifting), times_of(3, [&](double i) { return drifting(i) / 2; }))
              .is_faster());
}

TEST_CASE("a remembered tuning applies to its own source, form and device", "[pipeline]") {
    const Scratch folder;
    const Context context(test_device(), {.tuning_directory = folder.path()});
    const Stage stage = stage_from_text(revealing);
    const auto corner = [](const Context& on, const Stage& of, Size size = {8, 6}) {
        return format_pixel(get_pixel(Runner(on).apply(Image(size, Depth::U8), {of}), 0, 0), Depth::U8);
    };
    const std::filesystem::path file =
        TuningBook(context).remember(*stage.filter, {{{"LEVEL", 153}}, {{"k", {2, 3}}}});
    CHECK(corner(context, stage) == "153 2 3 255");
    // The kernel has no bounds check, so a shape that does not divide the picture must give way.
    CHECK(corner(context, stage, {1, 1}) == "153 1 1 255");
    CHECK(corner(context, stage_from_text(revealing + "\n// edited")).starts_with("102 "));
    Context elsewhere = context;
    elsewhere.device.identity += " with a new driver";
    CHECK(corner(elsewhere, stage).starts_with("102 "));

    write_file(file, read_file(test_file("data/tuning-v1.json")));
    CHECK(corner(context, stage) == "51 4 2 255");
    write_file(file, R"({"format": "klens-tuning", "version": 1, "constants": {"LEV)");
    CHECK(corner(context, stage).starts_with("102 "));
}

TEST_CASE("tune keeps the fastest variant with the same pixels, until it is told to forget", "[cli][slow]") {
    const Scratch folder;
    const Words home{"XDG_CONFIG_HOME=" + folder / "config"};
    const std::string picture = folder.write("in.png", patchy_picture({32, 24}));
    const std::string file = folder.write("mine.cl", wasteful);
    const auto runs_tuned = [&] {
        return run_klens({"bench", picture, "-f", file, "--runs", "1"}, home).out.find("k (tuned)") !=
               std::string::npos;
    };

    const Finished tuned = run_klens({"tune", picture, "-f", file, "--json"}, home);
    const Json report = tuned.json().at("filters").at(0);
    CHECK(report["winner"]["constants"] == Json{{"WASTE", 1}});
    CHECK_THAT(tuned.err, MENTIONS("WRONG=1  rejected: largest difference 2/255 at (0, 0)") && MENTIONS("%"));
    CHECK(runs_tuned());
    CHECK(run_klens({"tune", picture, "-f", file, "--budget", "0.1"}, home).status == 0);
    CHECK(runs_tuned());
    // Only one of the two has a tuning, and that must not count.
    const std::string edited = folder.write("edited.cl", wasteful + "\n// edited");
    CHECK(run_klens({"bench", picture, "-f", edited, "--against", file, "--json"}, home).json()["speedup"] >
          0.1);
    CHECK(run_klens({"tune", picture, "-f", file, "--budget", "nan"}, home).status == 2);
    CHECK(run_klens({"tune", "-f", file, "--forget"}, home).status == 0);
    CHECK_FALSE(runs_tuned());
    CHECK(run_klens({"tune", "-f", file}, home).status == 2);
}

TEST_CASE("the tuner tries shapes that divide the picture, and stops when told", "[analysis]") {
    const Context context = test_context();
    StageBenchmark benchmark(std::make_shared<KernelCache>(context), patchy_picture({24, 8}), {});
    Tuner tuner(stage_from_text("kernel void k(write_only image2d_t dst) { write_imagef(dst, "
                                "(int2)(get_global_id(0), get_global_id(1)), 1); }"),
                {});
    while (tuner.trials().size() < 3) REQUIRE(tuner.step(benchmark));
    CHECK((tuner.trials()[1].label == "k 8x8" && tuner.trials()[2].label == "k 1x4"));
    // Another takes over, as after a worker's restart, and repeats no trial.
    Tuner successor(tuner.trials()[0].stage, {});
    successor.resume(tuner.trials(), tuner.best(), tuner.spent());
    while (successor.trials().size() < 4) REQUIRE(successor.step(benchmark));
    CHECK(std::ranges::count(tuner.trials(), successor.trials()[3].label, &Trial::label) == 0);
    tuner.stop();
    CHECK_FALSE(tuner.step(benchmark));
    CHECK(tuner.trials().size() == 3);
}

}  // namespace klens::test
