#include <fmt/format.h>

#include <random>

#include "catch.hpp"
#include "filter/library.hpp"
#include "plan/explanation.hpp"
#include "plan/lifetimes.hpp"
#include "plan/patch.hpp"
#include "plan/planner.hpp"
#include "plan/strips.hpp"
#include "support/fixtures.hpp"
#include "support/text.hpp"

// None of these has a device.
namespace klens::test {
namespace {

Task task_for(Chain chain, Size size = {100, 60}, Form form = Form::Gpu) {
    return {.source = {size, Depth::U8, form},
            .opaque = true,
            .content = 1,
            .chain = std::move(chain),
            .target_form = form};
}

Plan planned(Task task, PlanOptions options = {}) {
    static FusedFilters fused;
    const Form form = task.source.form;
    return make_plan({std::move(task)}, {.form = form, .is_cpu = form == Form::Cpu}, std::move(options),
                     fused);
}

std::vector<Launch> launches_of(const Plan& plan) {
    std::vector<Launch> launches;
    for (const Segment& segment : plan.segments)
        for_each_launch(segment, [&](const Launch& launch) { launches.push_back(launch); });
    return launches;
}

std::string commands_of(const Plan& plan) {
    std::vector<std::string> names;
    for (const Segment& segment : plan.segments) {
        for (const QueueCommand& command : segment.commands)
            names.push_back(std::holds_alternative<Fill>(command) ? "fill" : std::get<Launch>(command).name);
    }
    return join(names, " ");
}

/// All that decides what an executor does.
std::string fingerprint(const Plan& plan) {
    std::string text = explain_as_json({plan}).dump();
    for (const Segment& segment : plan.segments) text += segment.key;
    for (const Resource& resource : plan.resources) {
        if (const auto* upload = std::get_if<origin::Upload>(&resource.origin))
            text += upload->content->digest;
    }
    for (const Launch& launch : launches_of(plan)) {
        text += launch.program.key + (launch.general ? launch.general->key : "");
        if (launch.slicing)
            text += fmt::format("{} {}", launch.slicing->program.key,
                                fmt::join(launch.slicing->workload.magnitudes, " "));
    }
    return text;
}

Stage with_random_setting(Stage stage, std::mt19937& random) {
    if (stage.values.empty()) return stage;
    const std::size_t index = random() % stage.values.size();
    const Parameter& parameter = stage.filter->parameters[index];
    if (!parameter.is_numeric()) return stage;
    const Range range = parameter.range.value_or(Range{0, std::max<double>(parameter.choices.size(), 2) - 1});
    const double value = std::lerp(range.min, range.max, static_cast<double>(random() % 101) / 100);
    stage.values[index][0] = parameter.type.scalar == Scalar::Float ? value : std::round(value);
    return stage;
}

const std::string array_kernel =
    "kernel void k(global const uchar4* src, global uchar4* dst, int width, float gain) {"
    "int i = get_global_id(1) * width + get_global_id(0); dst[i] = src[i]; }";

}  // namespace

TEST_CASE("a plan binds every argument, and covers the picture in whole work-groups", "[plan]") {
    const Plan plan = planned(task_for({stage_from_text(R"(//: @group(16, 8)
        kernel void k(read_only image2d_t src, write_only image2d_t dst, sampler_t s, int height,
                      float gain,  //: 0.5
                      int twice,  //: = 4 * gain
                      local float* tile,  //: [twice * 8]
                      constant float* table)  //: [3] = i * gain
        {})")}));
    const Launch launch = launches_of(plan).at(0);
    CHECK((launch.global() == Size{112, 64} && launch.local == Size{16, 8}));
    const auto resource = [&](std::size_t i) {
        return plan.resources.at(std::get<binding::Memory>(launch.arguments.at(i)).resource);
    };
    const auto number = [&](std::size_t i) {
        return std::get<binding::Numbers>(launch.arguments.at(i)).values[0];
    };
    CHECK(std::get<origin::External>(resource(0).origin).slot == source_slot(0));
    CHECK(std::get<origin::External>(resource(1).origin).slot == target_slot(0));
    CHECK(std::holds_alternative<binding::Sampler>(launch.arguments.at(2)));
    CHECK((number(3) == 60 && number(4) == 0.5 && number(5) == 2));
    CHECK(std::get<binding::Local>(launch.arguments.at(6)).bytes == 64);
    CHECK(std::get<origin::Upload>(resource(7).origin).content->numbers == std::vector<double>{0, 0.5, 1});
}

TEST_CASE("conversions are planned only where forms differ", "[plan]") {
    const Stage image = stage_from_text("kernel void k(read_only image2d_t a, write_only image2d_t b) {}");
    const Stage array = stage_from_text(array_kernel);
    CHECK(commands_of(planned(task_for({}))) == "copy");
    CHECK(commands_of(planned(task_for({image}))) == "fill k");
    CHECK(commands_of(planned(task_for({image, image}, {9, 9}, Form::Cpu))) ==
          "buffer_to_image fill k fill k image_to_buffer");
    CHECK(commands_of(planned(task_for({array, array}))) == "to_array fill k fill k from_array");
    CHECK(commands_of(planned(task_for({image, array}, {9, 9}, Form::Cpu))) ==
          "buffer_to_image fill k image_to_buffer to_array fill k from_array");

    Task onto_texture = task_for(chain_of({"gray"}), {9, 9}, Form::Cpu);
    onto_texture.target_form = Form::Gpu;
    CHECK(commands_of(planned(onto_texture)) == "gray buffer_to_image");

    Task frames = task_for({});
    frames.source_format = RawFormat{raw_layout("nv12")};
    frames.target_format = RawFormat{raw_layout("bgra")};
    const Plan plan = planned(frames);
    CHECK(commands_of(plan) == "unpack_nv12 pack_bgra");
    CHECK(plan.resources[plan.task_resources[0].target].bytes() == 100 * 60 * 4);
}

TEST_CASE("each segment says whether it is fused, and why not", "[plan]") {
    Chain chain = chain_of({"gray", "invert", "median", "levels", "threshold:method=otsu"});
    const auto reasons = [](const Plan& plan) {
        std::vector<Fusion> found;
        for (const Segment& segment : plan.segments) found.push_back(segment.fusion);
        return found;
    };
    using enum Fusion;
    const Plan plan = planned(task_for(chain));
    CHECK(reasons(plan) == std::vector{Fused, Fused, NoNeighbour});
    CHECK(launches_of(plan).at(1).name == "median_3x3+levels");
    CHECK(reasons(planned(task_for(chain), {.fuse_into_filters = false})) ==
          std::vector{Fused, KeepsResult, NoNeighbour, NoNeighbour});
    CHECK(reasons(planned(task_for({stage_from_text(array_kernel), chain[1], parse_spec("tonemap")}))) ==
          std::vector{NotPerPixel, NoNeighbour, SeveralPasses});
    CHECK(launches_of(plan).at(0).name == "gray+invert");
    CHECK(reasons(planned(task_for(chain), {.fuse = false})) == std::vector(5, TurnedOff));
    CHECK(
        reasons(planned(task_for(chain), {.unavailable_fusions = {plan.segments[0].fused->source_digest}})) ==
        std::vector{NotBuilt, NotBuilt, Fused, NoNeighbour});
    CHECK(reasons(planned(task_for(Chain(9, parse_spec("invert"))))) == std::vector{Fused, RunIsFull});
}

TEST_CASE("a picture has as few channels as the filters and the device allow", "[plan]") {
    const auto channels_written = [](const Chain& chain, Channels source,
                                     const DeviceDescription& device = {}, bool gray_target = true) {
        Task task = task_for(chain);
        task.source.channels = source;
        task.opaque = source != Channels::GrayAlpha;
        task.gray_target = gray_target;
        FusedFilters fused;
        const Plan plan = make_plan({task}, device, {.fuse = false}, fused);
        std::string counts;
        for (const Segment& segment : plan.segments)
            counts += std::to_string(plan.resources[segment.result].layout().channel_count());
        return counts;
    };
    using enum Channels;
    const Chain chain =
        chain_of({"box", "gray", "median", "adjust:exposure=1", "adjust:tint=0.5", "invert", "threshold"});
    CHECK(channels_written(chain, Colour) == "4111441");
    CHECK(channels_written(chain, Gray) == "1111441");
    CHECK(channels_written(chain, GrayAlpha) == "2222442");
    CHECK(channels_written(chain, Gray, {}, false) == "1111444");
    CHECK(channels_written(chain, Colour, {.has_gray_images = false}) == "4222442");
    CHECK(channels_written(chain, Colour, {.has_gray_images = false, .has_gray_alpha_images = false}) ==
          "4444444");
    CHECK(channels_written(chain_of({"gray", "blend", "gray", "blend:with=sample:chart"}), Gray) == "1114");

    // A slider that brings colour needs another plan.
    Task task = task_for(chain_of({"gray", "adjust", "box"}));
    Plan plan = planned(task);
    task.chain[1].set("exposure", "1");
    CHECK(patch_plan(plan, {task}));
    task.chain[1].set("tint", "0.5");
    CHECK_FALSE(patch_plan(plan, {task}));
}

TEST_CASE("opacity may choose a filter's passes, but not its result's size", "[plan]") {
    const Chain wide = chain_of({"gaussian:sigma=10"});
    Task task = task_for(wide);
    CHECK(commands_of(planned(task)) == "gaussian_halve gaussian_small gaussian_restore");
    task.opaque = false;
    CHECK(commands_of(planned(task)) == "gaussian_y gaussian");
    Chain shown = wide;
    shown[0].shown = "gaussian_small";
    CHECK(result_shape(shown, {{100, 60}}, Form::Gpu).size == Size{54, 34});

    const Stage uneven = stage_from_text(R"(#include "klens.h"
        //: @pass @keeps_opaque @when(opaque) @size(2, 2)
        kernel void small(Input src, Output dst) { MAP_PIXELS(src, dst, p); }
        //: @pass @when(!opaque)
        kernel void whole(Input src, Output dst) { MAP_PIXELS(src, dst, p); })");
    CHECK_THROWS_WITH(planned(task_for({uneven})), MENTIONS("must not depend on 'opaque'"));
}

TEST_CASE("the viewer's plan has the command line's programs, and stand-ins beside them", "[plan]") {
    const Chain chain{parse_spec("bilateral:radius=3"), stage_from_text(array_kernel)};
    const std::vector<Launch> plain = launches_of(planned(task_for(chain)));
    const std::vector<Launch> interactive =
        launches_of(planned(task_for(chain), {.general_programs = true, .slicing = true}));
    REQUIRE(plain.size() == interactive.size());
    for (std::size_t i = 0; i < plain.size(); ++i) {
        CHECK(interactive[i].program.variant.source() == plain[i].program.variant.source());
        CHECK((interactive[i].local == plain[i].local && !plain[i].slicing && !plain[i].general));
        CHECK(interactive[i].slicing.has_value() == (plain[i].purpose == Launch::Purpose::Stage));
    }
    CHECK_THAT(plain[0].program.variant.source(),
               !MENTIONS("klens_slice") && MENTIONS("KLENS_FIXED_radius 3"));
    CHECK_THAT(interactive[0].general.value().variant.source(),
               MENTIONS("klens_slice") && !MENTIONS("KLENS_FIXED_radius 3"));
    CHECK((!interactive[0].slicing.value().may_preview && interactive[2].slicing.value().may_preview));
}

TEST_CASE("a patched plan equals one made anew, for random chains and settings", "[plan]") {
    const auto filters = built_in_filters();
    std::mt19937 random(3);
    const PlanOptions options{.general_programs = true, .slicing = true};
    int patched = 0;
    int refused = 0;
    for (int round = 0; round < 40; ++round) {
        Task task = task_for({}, {100, 60}, round % 2 == 0 ? Form::Gpu : Form::Cpu);
        for (int i = 0; i < 3; ++i) task.chain.emplace_back(filters[random() % filters.size()]);
        task.chain.insert(task.chain.begin() + round % 4, {parse_spec("adjust"), parse_spec("levels")});
        Plan plan = planned(task, options);
        for (int edit = 0; edit < 8; ++edit) {
            Stage& stage = task.chain[random() % task.chain.size()];
            stage = with_random_setting(stage, random);
            task.content += random() % 2;
            CAPTURE(round, format_spec(stage));
            const std::string before = fingerprint(plan);
            const Plan fresh = planned(task, options);
            if (patch_plan(plan, {task})) {
                ++patched;
                REQUIRE(fingerprint(plan) == fingerprint(fresh));
            } else {
                ++refused;
                REQUIRE(fingerprint(plan) == before);
                plan = fresh;
            }
        }
    }
    CHECK((patched > 5 * refused && refused > 0));
}

TEST_CASE("a patch is refused for another size, filter or pass", "[plan]") {
    Plan plan = planned(task_for(chain_of({"threshold"})));
    CHECK(patch_plan(plan, {task_for(chain_of({"threshold:level=0.3"}))}));
    CHECK_FALSE(patch_plan(plan, {task_for(chain_of({"threshold:method=otsu"}))}));
    CHECK_FALSE(patch_plan(plan, {task_for(chain_of({"threshold"}), {101, 60})}));
    CHECK_FALSE(patch_plan(plan, {task_for(chain_of({"gray"}))}));
}

TEST_CASE("memory is held only between a resource's first and last use", "[plan]") {
    const Plan plan = planned(task_for(Chain(20, parse_spec("invert"))), {.fuse = false});
    // The input and the result at 8 bits, and two pictures at 16.
    CHECK(peak_bytes(plan) == 100 * 60 * (2 * 4 + 2 * 8));
    const Lifetime third = plan.resources[plan.segments[2].result].lifetime;
    CHECK((third.first == 2 && third.last == 3));

    const std::vector<bool> runs = segments_to_run(plan, 0, [](const Segment& segment) {
        return segment.first_stage == 16 ? Cached::Pictures : Cached::Nothing;
    });
    CHECK((std::ranges::count(runs, true) == 3 && runs[17]));
}

TEST_CASE("tiles have one size, cover the picture once, and keep clear of their halo", "[plan]") {
    FusedFilters fused;
    for (const int width : {150, 151, 160, 1000}) {
        for (const int largest : {96, 101, 149, 2000}) {
            CAPTURE(width, largest);
            const TiledPlan tiled = split_into_tiles(
                planned(task_for(chain_of({"box:radius=9", "sobel"}), {width, 20})), {largest, 20}, fused);
            const int side = tiled.plan.tasks[0].source.size.width;
            CHECK((tiled.halo == 16 && side <= largest && tiled.rows.size() == 1));
            int covered = 0;
            for (const TileSpan& tile : tiled.columns) {
                CHECK((tile.keep_from == covered && tile.keep_to > covered && tile.start % 16 == 0 &&
                       tile.start + side <= width));
                CHECK((tile.start == 0 || tile.keep_from - tile.start >= 16));
                CHECK((tile.start + side == width || tile.start + side - tile.keep_to >= 16));
                covered = tile.keep_to;
            }
            CHECK(covered == width);
        }
    }
    CHECK(tile_size(planned(task_for(chain_of({"box"}), {40000, 10}))) == Size{10000, 10});
    CHECK(tile_size(planned(task_for(chain_of({"noise"}), {40000, 10}))) == Size{40000, 10});
}

TEST_CASE("in strips, a stage holds only its input and its result whole", "[plan]") {
    static constexpr std::size_t strip_bytes = 32U << 20U;
    const auto plan_of = [](Chain chain, Size size = {5472, 3648}) {
        return planned(task_for(std::move(chain), size, Form::Cpu), {.strip_bytes = strip_bytes});
    };
    const std::size_t picture = Layout{{5472, 3648}, Depth::U8, Form::Cpu}.bytes();
    Plan plan = plan_of(chain_of({"guided", "invert"}));
    CHECK(plan.segments.at(0).in_strips);
    CHECK(peak_bytes(plan) <= 2 * picture + strip_bytes);
    CHECK(peak_bytes(planned(plan.tasks[0])) > 6 * picture);
    CHECK(patch_plan(plan, std::vector(plan.tasks)));
    CHECK_FALSE(
        patch_plan(plan, {task_for(chain_of({"guided:strength=0.2", "invert"}), {5472, 3648}, Form::Cpu)}));

    // Too small to pay, with no pictures between passes, with a halo too wide, and with no reach.
    CHECK_FALSE(plan_of(chain_of({"guided"}), {1920, 1080}).segments.at(0).in_strips);
    CHECK_FALSE(plan_of(chain_of({"bilateral"})).segments.at(0).in_strips);
    CHECK_FALSE(plan_of(chain_of({"guided:radius=100"})).segments.at(0).in_strips);
    CHECK_FALSE(plan_of(chain_of({"local_laplacian"})).segments.at(0).in_strips);
}

TEST_CASE("the explanation names the strips that run would take", "[plan]") {
    const Task task = task_for(chain_of({"guided", "bilateral"}), {5472, 3648}, Form::Cpu);
    const TiledPlan tiled{planned(task)};
    int copies = 0;
    for_each_launch(planned(task, {.strip_bytes = strip_bytes_for(tiled.plan.device)}).segments.at(0),
                    [&](const Launch& launch) { copies += launch.name == "to_strip" ? 1 : 0; });
    REQUIRE(copies > 1);
    const Json stages = explain_as_json(tiled)["stages"];
    CHECK((stages.at(0)["strips"] == copies && stages.at(1)["strips"] == 1));
    CHECK_THAT(explain_as_text(tiled), MENTIONS(fmt::format("through {} strips", copies)));
}

TEST_CASE("index, frame and time follow a video unless they are set", "[plan]") {
    Stage stage = stage_from_text(
        "kernel void k(write_only image2d_t d, int index, float time, uint frame, int other) {}");
    CHECK(at_frame({stage}, {10, 20})[0].values == std::vector<Value>{10, 0.5, 10, 1});
    stage.set("index", "3");
    CHECK(at_frame({stage}, {10, 20})[0].values[0] == Value(3));
}

}  // namespace klens::test
