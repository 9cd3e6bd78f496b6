#include "catch.hpp"
#include "graph/wiring.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

/// Plain kernels over images. HERE is the work-item's pixel.
Stage looping_stage(const std::string& kernels) {
    return stage_from_text("#define HERE (int2)(get_global_id(0), get_global_id(1))\n" + kernels);
}

double level_after(Runner& runner, const Stage& stage, double start, Depth depth = Depth::F32) {
    return get_pixel(runner.apply(flat_picture({5, 3}, depth, {start, start, start, 1}), {stage}), 4, 2)[0];
}

/// The red of each frame's result, for flat frames of those levels.
std::vector<double> levels_over_time(Runner& runner, const Stage& stage, const std::vector<double>& inputs) {
    std::vector<double> results;
    for (const double level : inputs) {
        runner.load(flat_picture({5, 3}, Depth::F32, {level, 0, 0, 1}));
        runner.run({stage}, {.moment = {std::ssize(results)}, .keeps_history = true});
        results.push_back(get_pixel(runner.result(), 4, 2)[0]);
    }
    return results;
}

const char* const accumulator = R"(
    kernel void sum(read_only image2d_t src, write_only image2d_t dst,
                    read_only image2d_t last,  //: @previous
                    float gain)                //: 1
    { write_imagef(dst, HERE, read_imagef(last, HERE) + (float4)(gain * read_imagef(src, HERE).x, 0, 0, 0)); })";

}  // namespace

TEST_CASE("@repeat swaps its pictures, at full precision and with the turn's number", "[loops]") {
    Runner runner(test_context());
    Stage stage = looping_stage(R"(
        //: @repeat(count)
        kernel void add(read_only image2d_t src, write_only image2d_t dst, int turn,
                        int count,   //: 4
                        float step,  //: 1
                        float slope) //: 0
        { write_imagef(dst, HERE, read_imagef(src, HERE) + (float4)(step + slope * turn, 0, 0, 0)); })");
    CHECK(stage.guesses().empty());
    stage.set("slope", "10");
    CHECK(level_after(runner, stage, 0.5) == 0.5 + 4 + 10 * (0 + 1 + 2 + 3));
    stage.set("count", "0");
    CHECK(level_after(runner, stage, 0.5) == 0.5);
    // Each step is a tenth of an 8-bit level.
    stage = Stage(stage.filter);
    stage.set("count", "200");
    stage.set("step", "0.000392157");
    CHECK(std::lround(255 * level_after(runner, stage, 0, Depth::U8)) == 20);
    const RunReport report = runner.run({stage});
    CHECK(std::ranges::find(report.passes, "add", &PassTiming::name)->launches == 200);
    CHECK(report.passes.size() <= 3);
    runner.run(showing({stage}, {0, "add[9]"}));
    CHECK(std::abs(get_pixel(runner.result(), 0, 0)[0] - 1.0 / 255) < 1e-6);
}

TEST_CASE("a loop takes a run of passes, and the passes after it see the input again", "[loops][slow]") {
    Runner runner(test_context());
    Stage stage = looping_stage(R"(
        //: @pass @repeat(count, plus_one)
        kernel void twice(read_only image2d_t src, write_only image2d_t doubled, int count) //: 3
        { write_imagef(doubled, HERE, 2 * read_imagef(src, HERE)); }
        //: @pass @repeat(turn + 1)
        kernel void plus_one(read_only image2d_t doubled, write_only image2d_t next)
        { write_imagef(next, HERE, read_imagef(doubled, HERE) + 1); }
        //: @pass
        kernel void finish(read_only image2d_t next, read_only image2d_t src, write_only image2d_t dst)
        { write_imagef(dst, HERE, 1000 * read_imagef(src, HERE) + read_imagef(next, HERE)); })");
    CHECK(level_after(runner, stage, 5) == 5000 + ((5 * 2 + 1) * 2 + 2) * 2 + 3);
    stage.set("count", "0");
    CHECK(level_after(runner, stage, 5) == 5005);
}

TEST_CASE("where a loop could swap other pictures, its guess is named, and @swap settles it",
          "[loops][slow]") {
    Runner runner(test_context());
    const auto loop = [](const std::string& attributes, const std::string& pictures,
                         const std::string& body) {
        return looping_stage(R"(
            #define GET(picture) read_imagef(picture, HERE)
            #define IN read_only image2d_t
            #define OUT write_only image2d_t
            //: @pass
            kernel void start(IN src, OUT u, OUT v) //: @export
            { write_imagef(u, HERE, 1); write_imagef(v, HERE, 10); }
            //: @pass @repeat(3) )" +
                             attributes + "\nkernel void turns(" + pictures + ")\n{" + body + "}\n");
    };
    const auto guess_of = [](const Stage& stage) {
        return stage.guesses().empty() ? "" : stage.guesses()[0]->declaration;
    };

    const std::string solve = "write_imagef(dst, HERE, 2 * GET(u) + GET(src));";
    Stage stage = loop("", "IN src, IN u, OUT dst", solve);
    CHECK((level_after(runner, stage, 100) == 708 && guess_of(stage) == "@swap(u, dst)"));
    stage = loop("@swap(src, dst)", "IN src, IN u, OUT dst", solve);
    CHECK((level_after(runner, stage, 100) == 106 && guess_of(stage).empty()));

    const std::string react =
        "write_imagef(u2, HERE, GET(u) + GET(v)); write_imagef(v2, HERE, GET(v) + GET(src));";
    stage = loop("", "IN u, IN v, IN src, OUT u2, OUT v2", react);
    CHECK((level_after(runner, stage, 100) == 331 && guess_of(stage) == "@swap(u, u2) @swap(v, v2)"));
    CHECK(level_after(runner, loop("@swap(none)", "IN u, IN v, IN src, OUT u2, OUT v2", react), 100) == 11);

    stage = loop("", "IN src, IN u, OUT dst, OUT next //: @as(u)\n",
                 solve + "write_imagef(next, HERE, GET(u) + 1);");
    CHECK((level_after(runner, stage, 100) == 106 && guess_of(stage) == "@swap(none)"));
    CHECK_THROWS_WITH(loop("@swap(dst, u)", "IN src, IN u, OUT dst", solve),
                      MENTIONS("an input of its first"));
}

TEST_CASE("a loop's state may be the last frame, or a wire in its place", "[loops][time]") {
    Runner runner(test_context());
    Stage stage = looping_stage(R"(
        //: @repeat(3)
        kernel void grow(read_only image2d_t src, read_only image2d_t state,  //: @previous @picture
                         write_only image2d_t dst)
        { write_imagef(dst, HERE, 2 * read_imagef(state, HERE) + read_imagef(src, HERE)); })");
    CHECK(levels_over_time(runner, stage, {1, 0}) == std::vector<double>{15, 120});
    stage.wires["state"] = "in";
    CHECK(levels_over_time(runner, stage, {1, 0}) == std::vector<double>{15, 0});
}

TEST_CASE("the last launch can be seen before it is clipped, and without its padding", "[loops]") {
    Runner runner(test_context());
    const Stage stage = looping_stage(R"(
        __attribute__((reqd_work_group_size(4, 4, 1)))
        kernel void below(read_only image2d_t src, write_only image2d_t dst)
        { write_imagef(dst, HERE, read_imagef(src, HERE) - 2.5f); })");
    const Image white = flat_picture({5, 3}, Depth::U8, {1, 1, 1, 1});
    CHECK(get_pixel(runner.apply(white, {stage}), 4, 2)[0] == 0);
    const Image inside = runner.apply(white, showing({stage}, {0, "below"}));
    CHECK((inside.size() == white.size() && get_pixel(inside, 4, 2)[0] == -1.5));
}

TEST_CASE("a pyramid over arrays is given each level's sizes", "[loops]") {
    Runner runner(test_context());
    const Stage stage = looping_stage(R"(
        //: @pass
        kernel void start(global const float4* src, global float4* base, int width)
        { base[HERE.y * width + HERE.x] = HERE.x + 100 * HERE.y; }
        //: @pass @down(2)
        kernel void halve(global const float4* base, global float4* dst, int base_width, int width)
        { dst[HERE.y * width + HERE.x] = base[2 * (HERE.y * base_width + HERE.x)]; })");
    const Image quarter = runner.apply(flat_picture({21, 13}, Depth::F32, {0, 0, 0, 1}), {stage});
    CHECK((quarter.size() == Size{6, 4} && get_pixel(quarter, 5, 3)[0] == 20 + 100 * 12));
    CHECK(std::ranges::count(stage.guesses(), "", &BindingNote::name) == 0);
}

TEST_CASE("an array that is changed in place keeps its input beside the last frame", "[time]") {
    Runner runner(test_context());
    const auto in_place = [](const std::string& previous) {
        return looping_stage(
            "kernel void add(global float4* image, global const float4* last, //: " + previous +
            "\nint width) { const int i = HERE.y * width + HERE.x; image[i] += last[i]; }");
    };
    CHECK(levels_over_time(runner, in_place("@previous"), {1, 10, 100}) == std::vector<double>{2, 12, 112});
    CHECK(levels_over_time(runner, in_place("@previous(image)"), {1, 10, 100}) ==
          std::vector<double>{2, 11, 110});
}

TEST_CASE("@previous gives the last result, and a frame can be computed again from the same history",
          "[time]") {
    Runner runner(test_context());
    Stage stage = looping_stage(accumulator);
    CHECK(levels_over_time(runner, stage, {1, 10, 100}) == std::vector<double>{2, 12, 112});

    const auto level_at = [&](Runner& on, Moment moment, bool keeps = true) {
        on.run({stage}, {.moment = moment, .keeps_history = keeps});
        return get_pixel(on.result(), 0, 0)[0];
    };
    stage.set("gain", "2");
    CHECK(level_at(runner, {2}) == 212);
    CHECK(level_at(runner, {2}) == 212);

    // As a verdict or a tuning does, while the frames go on.
    Runner replay(runner.pipeline().kernels());
    replay.load(flat_picture({5, 3}, Depth::F32, {1, 0, 0, 1}));
    CHECK(level_at(replay, {2}, false) == 14);
    CHECK(level_at(runner, {3}) == 412);
    CHECK(level_at(replay, {2}, false) == 14);

    // A second chain starts from the first one's history, and then has its own.
    stage.set("gain", "0");
    CHECK(level_at(runner, {3, 0, 1}) == 212);
    CHECK((level_at(runner, {4, 0, 1}) == 212 && level_at(runner, {4}) == 412));

    CHECK(level_at(runner, {9}) == 100);
    CHECK(level_at(runner, {10, 10}) == 100);
}

TEST_CASE("@previous(NAME) gives the last frame's input, output or buffer", "[time][slow]") {
    for (const Form form : {Form::Cpu, Form::Gpu}) {
        Runner runner(test_context(form));
        CHECK(levels_over_time(runner, looping_stage(R"(
            kernel void change(read_only image2d_t src, write_only image2d_t dst, read_only image2d_t old) //: @previous(src)
            { write_imagef(dst, HERE, read_imagef(src, HERE) - read_imagef(old, HERE)); })"),
                               {1, 10, 100}) == std::vector<double>{0, 9, 90});
        CHECK(levels_over_time(runner, looping_stage(R"(
            kernel void delay(global const float4* src,  //: @input @rgba
                              global float4* held,  //: @output @rgba
                              global float4* dst,  //: @result @rgba
                              global const float4* old,  //: @previous(held) @zeroed @rgba
                              int width)
            { const int i = HERE.y * width + HERE.x; held[i] = src[i]; dst[i] = old[i]; })"),
                               {1, 10, 100}) == std::vector<double>{0, 1, 10});
        CHECK(levels_over_time(runner, looping_stage(R"(
            //: @pass @size(1, 1)
            kernel void count(read_only image2d_t src, global const float* before,  //: @previous(total)
                              global float* total)  //: [1]
            { total[0] = before[0] + read_imagef(src, HERE).x; }
            //: @pass
            kernel void show(write_only image2d_t dst, global const float* total, global const float* before)
            { write_imagef(dst, HERE, total[0] + 1000 * before[0]); })"),
                               {1, 10, 100}) == std::vector<double>{1, 1011, 11111});
    }
}

}  // namespace klens::test
