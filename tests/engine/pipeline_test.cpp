#include <atomic>

#include "catch.hpp"
#include "layer/layer.hpp"
#include "reference/reference.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

constexpr std::string_view plain_invert = R"(
    kernel void invert(write_only image2d_t dst, sampler_t s, read_only image2d_t src, float gain) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        const float4 v = read_imagef(src, s, at);
        write_imagef(dst, at, (float4)(gain * (1.0f - v.xyz), v.w));
    })";

std::string what_ran(const RunReport& report) {
    std::string names;
    for (const PassTiming& pass : report.passes) names += pass.cached ? "" : pass.name + " ";
    return names;
}

}  // namespace

TEST_CASE("an empty chain copies exactly, at each depth and in each form", "[pipeline]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    for (const Depth depth : {Depth::U8, Depth::U16, Depth::F32}) {
        const Image image = patchy_picture({33, 7}, depth, Alpha::Varied);
        CHECK(runner.apply(image, {}) == image);
    }
}

TEST_CASE("a kernel with no comments runs, alone and among built-ins", "[pipeline]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    const Stage invert = stage_from_text(plain_invert);
    CHECK(runner.apply(flat_picture({17, 5}, Depth::U8, {1, 0.2, 0, 0.6}), {invert}) ==
          flat_picture({17, 5}, Depth::U8, {0, 0.8, 1, 0.6}));
    const Image image = patchy_picture({37, 19});
    CHECK(largest_difference(runner.apply(image, {invert, parse_spec("gaussian"), invert}),
                             reference::apply(image, "gaussian")) <= 0.6 / 255);
}

TEST_CASE("stages and passes keep more precision than the picture", "[pipeline]") {
    Runner runner(test_context());
    const Image image = patchy_picture({20, 9});
    const Stage scale = stage_from_text(R"(#include "klens.h"
        kernel void scale(Input src, Output dst, float by) {
            Pixels p = load(src, item_x(), item_y());
            p.r *= by, p.g *= by, p.b *= by;
            store(dst, item_x(), item_y(), p);
        })");
    Chain down_and_up{scale, scale};
    down_and_up[0].set("by", "0.02");
    down_and_up[1].set("by", "50");
    CHECK(runner.apply(image, down_and_up) == image);

    // The second pass reads both the first's output, which is out of range, and the filter's input.
    CHECK(runner.apply(image, {stage_from_text(R"(#include "klens.h"
        //: @pass
        kernel void first(Input src, Output negated, float by) {  //: -3
            Pixels p = load(src, item_x(), item_y());
            p.r *= by;
            store(negated, item_x(), item_y(), p);
        }
        //: @pass
        kernel void second(Input negated, Input src, Output dst, float by) {
            Pixels p = load(src, item_x(), item_y());
            p.r = 2.0f * p.r - load(negated, item_x(), item_y()).r / by;
            store(dst, item_x(), item_y(), p);
        })")}) == image);
}

TEST_CASE("an edit reruns only what follows it", "[pipeline]") {
    const Context context = test_context();
    Runner runner(context);
    const Image image = patchy_picture({40, 30});
    runner.load(image);
    Chain chain = chain_of({"gray", "bilateral:radius=2", "convolve"});
    CHECK(what_ran(runner.run(chain)) == "gray bilateral convolve ");

    chain[1].set("sigma_range", "0.3");
    const std::size_t launches = layer::counts().launches;
    const RunReport report = runner.run(chain);
    CHECK(what_ran(report) == "bilateral convolve ");
    CHECK(layer::counts().launches - launches == 2);
    CHECK(report.kernel_time() == report.passes.at(1).duration() + report.passes.at(2).duration());
    CHECK(runner.result() == Runner(context).apply(image, chain));

    CHECK(what_ran(runner.run(chain, {.recompute = true})) == "gray bilateral convolve ");
    runner.load(patchy_picture({40, 30}, Depth::U8, Alpha::Opaque, 2));
    CHECK(what_ran(runner.run(chain)) == "gray bilateral convolve ");
}

TEST_CASE("a slider or a new frame patches the plan", "[pipeline]") {
    Runner runner(test_context());
    Chain chain = chain_of({"adjust", "gray", "gaussian"});
    for (const char* value : {"3.0", "2.9", "2.8"}) {
        const Image image = patchy_picture({40, 30}, Depth::U8, Alpha::Opaque, value[2]);
        chain[0].set("exposure", value);
        chain[2].set("sigma", value);
        CHECK(runner.apply(image, chain) == Runner(runner.context()).apply(image, chain));
    }
    CHECK(runner.pipeline().plans_made() == 1);
}

TEST_CASE("an interactive run starts with the general kernel and swaps in the specialised one",
          "[pipeline]") {
    const Context context = test_context();
    std::atomic<bool> built = false;
    Runner runner(std::make_shared<KernelCache>(context, [&] { built = true; }));
    runner.load(patchy_picture({40, 30}));
    const auto run = [&] {
        return runner.run(chain_of({"bilateral:radius=2", "gray"}), {.interactive = true}).passes.at(0);
    };
    CHECK(run().provisional);
    const Image general = runner.result();
    await("the specialised build", [&] { return built.load(); });
    const PassTiming again = run();
    CHECK((!again.provisional && !again.cached));
    CHECK(largest_difference(runner.result(), general) < 1.5 / 255);
    CHECK(run().cached);
}

TEST_CASE("builds are cached on disk, and damage and edited headers are noticed", "[pipeline]") {
    const Scratch folder;
    const Context context(test_device(), {.cache_directory = folder / "cache"});
    folder.write("my headers/level.h", "\xEF\xBB\xBF#pragma once\r\nconstant float level = 0.2f;");
    const std::string filter = folder.write("fill.cl", R"(#include "my headers/level.h"
        #include "my headers/level.h"
        kernel void fill(write_only image2d_t dst) { write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), (float4)(level)); })");
    const ScopedVariable strict("KLENS_LAYER", "honest");
    const auto builds_for = [&](double level) {
        const std::size_t before = layer::counts().builds_from_source;
        CHECK(Runner(context).apply(patchy_picture({3, 2}), chain_of({filter})) ==
              flat_picture({3, 2}, Depth::U8, {level, level, level, level}));
        return layer::counts().builds_from_source - before;
    };
    CHECK(builds_for(0.2) > 0);
    CHECK(builds_for(0.2) == 0);
    for (const auto& entry : std::filesystem::directory_iterator(folder / "cache/builds"))
        std::filesystem::resize_file(entry, entry.file_size() - 9);
    CHECK(builds_for(0.2) > 0);
    folder.write("my headers/level.h", "#pragma once\nconstant float level = 0.6f;");
    CHECK(builds_for(0.6) == 1);
}

TEST_CASE("a build error names the user's file and line, and the pipeline goes on", "[pipeline]") {
    Runner runner(test_context());
    const Image image = patchy_picture({3, 2});
    const Stage broken = stage_from_text(
        "#if 0\n#include \"klens.h\"\n#endif\n#include \"klens.h\"\nkernel void k(Input src,\n  Output dst) "
        "{\n  oops;\n}");
    CHECK_THROWS_WITH(runner.apply(image, {broken}), MENTIONS("mine.cl:7") && MENTIONS("oops"));
    CHECK_THROWS_WITH(
        runner.apply(image, {stage_from_text("#include \"gone.h\"\n" + std::string(plain_invert))}),
        MENTIONS("gone.h"));
    CHECK_THROWS_WITH(
        runner.apply(
            image,
            {stage_from_text(
                "#if 0\n#include \"klens.h\"\n#endif\nkernel void k(write_only image2d_t d) { oops; }")}),
        MENTIONS("mine.cl:4"));
    CHECK(runner.apply(image, {}) == image);
}

TEST_CASE("a picture beyond the device's images is refused with the limit", "[pipeline]") {
    CHECK_THROWS_WITH(Runner(test_context(Form::Gpu)).load(Image({1 << 20, 1}, Depth::U8)),
                      MENTIONS("its images end at"));
}

TEST_CASE("kernels run within whatever work-group size a driver allows", "[pipeline][faults]") {
    const ScopedVariable fault("KLENS_LAYER", GENERATE("group_of_one", "refuses_groups"));
    const Image image = patchy_picture({37, 19});
    const Image result = Runner(test_context()).apply(image, chain_of({"gaussian"}));
    CHECK(largest_difference(result, reference::apply(image, "gaussian")) <= 0.6 / 255);
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("event times that disagree with the host's clock are marked", "[pipeline][faults]") {
    const std::string playing =
        GENERATE("honest", "end_before_start", "zero_times", "slow_clock", "fast_clock");
    const ScopedVariable fault("KLENS_LAYER", playing);
    Runner runner(test_context());
    runner.load(patchy_picture({200, 100}));
    runner.run(chain_of({"gray"}));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // A rate shows only over some time.
    const RunReport report = runner.run(chain_of({"gray"}));
    INFO(playing);
    CHECK(report.times_suspect == (playing != "honest"));
    CHECK(report.kernel_time().count() >= 0);
    const PassTiming& pass = report.passes.at(0);
    if (playing == "honest")
        CHECK((pass.queued <= pass.submitted && pass.submitted <= pass.started && pass.started < pass.ended));
}

}  // namespace klens::test
