#include "catch.hpp"
#include "graph/graph_text.hpp"
#include "graph/wiring.hpp"
#include "image/false_colour.hpp"
#include "plan/probes.hpp"
#include "reference/reference.hpp"
#include "support/fixtures.hpp"
#include "support/random_graph.hpp"

namespace klens::test {
namespace {

std::vector<std::size_t> stages_that_ran(const RunReport& report) {
    std::set<std::size_t> stages;
    for (const PassTiming& pass : report.passes) {
        if (!pass.cached) stages.insert(pass.stage);
    }
    return {stages.begin(), stages.end()};
}

/// Each stage alone, from float files.
Image run_through_files(Runner& runner, const Chain& graph, const Image& picture) {
    const Scratch folder;
    std::vector<Image> results;
    for (std::size_t i = 0; i < graph.size(); ++i) {
        const auto picture_at = [&](const Outlet& outlet) {
            return outlet.stage ? results.at(*outlet.stage) : picture;
        };
        Stage alone = parse_spec(format_spec(graph[i]));
        if (const auto side = find_source(graph, i, "with"))
            alone.set("with", folder.write("with.exr", picture_at(*side)));
        results.push_back(runner.apply(
            load_image(folder.write("in.exr", picture_at(find_source(graph, i).value()))), {alone}));
    }
    return results.at(result_of(graph).stage.value());
}

Image tap_of(Runner& runner, const Stage& stage, const std::string& tap) {
    runner.run(showing({stage}, {0, tap}));
    return runner.result();
}

}  // namespace

TEST_CASE("a graph gives what its stages give one by one, through float files", "[graph]") {
    Runner runner(test_context());
    const Image picture = patchy_picture({45, 31}, Depth::F32);
    std::mt19937 random(1);
    for (int round = 0; round < 12; ++round) {
        const std::string text = random_graph(random, 8);
        CAPTURE(text);
        const Chain graph = parse_graph(text);
        const Image expected = run_through_files(runner, graph, picture);
        runner.load(picture);
        runner.run(graph, {.apart = true});
        CHECK(largest_difference(runner.result(), expected) == 0);
    }
}

TEST_CASE("on random graphs, cached equals uncached and fused equals unfused", "[graph][slow]") {
    const Image picture = patchy_picture({45, 31});
    std::mt19937 random(2);
    ContextOptions options = test_options();
    // Room for none of the pictures, for some, and for all.
    options.kept_result_bytes = GENERATE(0, 60'000, 1U << 20U);
    const auto kernels = std::make_shared<KernelCache>(Context(test_device(), options));
    std::size_t fused = 0;
    for (int round = 0; round < 5; ++round) {
        const std::string text = random_graph(random, 9);
        Chain graph = parse_graph(text);
        Runner edited(kernels);
        edited.load(picture);
        for (int edit = 0; edit < 12; ++edit) {
            CAPTURE(text, edit);
            const std::size_t index = random() % graph.size();
            if (edit % 3 == 0) graph[index].bypassed = !graph[index].bypassed;
            if (edit % 3 == 1 && index > 0) graph = rewired(graph, index, "", Outlet{random() % index});
            if (graph[index].filter->name == "blend")
                graph[index].set("opacity", fmt::format("0.{}", random() % 10));
            edited.run(graph, {.apart = true});
            Runner fresh(kernels);
            fresh.load(picture);
            fresh.run(graph, {.apart = true});
            CHECK(largest_difference(edited.result(), fresh.result()) == 0);
            if (edit % 6 != 0) continue;
            fused += std::ranges::count_if(fresh.run(graph).passes,
                                           [](const PassTiming& pass) { return pass.stages > 1; });
            CHECK(largest_difference(edited.result(), fresh.result()) < 1.01 / 255);
        }
    }
    CHECK(fused > 2);
}

TEST_CASE("only what lies downstream of a change runs again, in bounded memory", "[graph]") {
    const Image picture = patchy_picture({64, 40}, Depth::F32);
    const std::size_t one = Layout{picture.size(), Depth::F32, test_context().form()}.bytes();
    ContextOptions options = test_options();
    options.kept_result_bytes = 6 * one;
    Runner runner{Context(test_device(), options)};
    runner.load(picture);
    Chain graph = parse_graph("[in][in]blend[a];[in]invert[b];[a]invert[c];[b]invert[d];[c][d]blend");
    runner.run(graph, {.apart = true});
    graph[0].set("opacity", "0.1");
    CHECK(stages_that_ran(runner.run(graph, {.apart = true})) == std::vector<std::size_t>{0, 2, 4});

    std::string text = "invert[s0];invert[s1];invert[s2]";
    for (int i = 3; i < 50; ++i) text += fmt::format(";[s{}][s{}]blend[s{}]", i - 1, i - 3, i);
    graph = parse_graph(text);
    CHECK(runner.run(graph, {.apart = true}).working_bytes <= (4 + 6) * one);
    // The first move must make the stage's inputs again, and the cache then keeps them.
    for (const char* opacity : {"0.1", "0.2"}) {
        graph[20].set("opacity", opacity);
        const RunReport report = runner.run(graph, {.apart = true});
        CHECK(report.working_bytes <= (4 + 6) * one);
        if (opacity == std::string("0.2")) CHECK(stages_that_ran(report).front() == 20);
    }
}

TEST_CASE("frequency separation with no retouching gives the picture back", "[graph][slow]") {
    Runner runner(test_context());
    const Image picture = patchy_picture({45, 31});
    CHECK(largest_difference(runner.apply(picture, parse_stages("frequency_separation:even.radius=0")),
                             picture) == 0);
    CHECK(largest_difference(runner.apply(picture, parse_stages("frequency_separation")), picture) >
          2.0 / 255);
}

TEST_CASE("any output or buffer of a pass can be shown, or wired on", "[graph][slow]") {
    const Stage stage = stage_from_text(R"(
        #include "klens.h"
        typedef struct { char low; float high; } Entry;
        //: @pass
        kernel void first(Input src, Output signs, Output spare)  //: @export
        {
            store_gray(signs, item_x(), item_y(), load(src, item_x(), item_y()).g - 0.5f);
            store_gray(spare, item_x(), item_y(), 7.0f);
        }
        //: @pass @size(3, 2)
        kernel void tables(global int* counts,  //: [2, 3]
                           global Entry* entries,  //: [6]
                           global half* halves,  //: [2, 3, 2] @type(half)
                           write_only image2d_t grid) //: [2, 3]
        {
            const int i = get_global_id(1) * 3 + get_global_id(0);
            counts[i] = 100000 * (i - 2);
            entries[i] = (Entry){-i, 0.5f * i};
            vstore_half2((float2)(i, -0.25f), i, halves);
            write_imagef(grid, (int2)(i % 3, i / 3), (float4)(i, 2, 3, 4));
        }
        //: @pass
        kernel void last(Input signs, Output dst) { store_gray(dst, item_x(), item_y(), 0.5f); })");
    const Image picture = patchy_picture({37, 5});
    for (const Form form : {Form::Cpu, Form::Gpu}) {
        Runner runner(test_context(form));
        runner.load(picture);
        const double green = get_pixel(picture, 20, 3)[1];
        CHECK(largest_difference(tap_of(runner, stage, "first"), tap_of(runner, stage, "last.signs")) == 0);
        CHECK(std::abs(get_pixel(runner.result(), 20, 3)[2] - (green - 0.5)) < 1e-6);
        CHECK(get_pixel(tap_of(runner, stage, "spare"), 36, 4) == Rgba{7, 7, 7, 1});
        CHECK(get_pixel(tap_of(runner, stage, "tables"), 1, 0) == Rgba{-100000, -100000, -100000, 1});
        CHECK(runner.result_size() == Size{3, 2});
        CHECK(get_pixel(tap_of(runner, stage, "entries"), 5, 0) == Rgba{-5, 2.5, 0, 1});
        CHECK(get_pixel(tap_of(runner, stage, "tables.halves"), 2, 1) == Rgba{5, -0.25, 0, 1});
        CHECK(get_pixel(tap_of(runner, stage, "grid"), 1, 1) == Rgba{4, 2, 3, 4});
        CHECK(tap_of(runner, stage, "last").depth() == Depth::F32);
        CHECK_THROWS_WITH(tap_of(runner, stage, "frist"),
                          MENTIONS("it has first.signs, first.spare, tables.counts"));

        Chain wired{stage, parse_spec("invert")};
        wired[0].labels = {"result", "seven"};
        wired[1].wires[""] = "seven";
        runner.run(wired);
        CHECK(get_pixel(runner.result(), 3, 3)[0] ==
              get_pixel(reference::apply(flat_picture({1, 1}, Depth::F32, {7, 7, 7, 1}), "invert"), 0, 0)[0]);
    }
}

TEST_CASE("the device finds the extremes that the host finds, and a thumbnail for each stage",
          "[graph][slow]") {
    const Context context = test_context();
    Image picture = patchy_picture({150, 37}, Depth::F32);
    set_pixel(picture, 149, 36, {-3, 4, 0.5, 1});
    set_pixel(picture, 7, 17, {NAN, 0.5, 0.5, 1});
    const Surface source = Transfers(context).upload(picture);
    const Surface target = make_surface(context, source.layout);
    Task task = new_task(source.layout, true);
    task.chain = parse_graph("gray[unused];[in]invert");
    task.measured = true;
    Pipeline pipeline(std::make_shared<KernelCache>(context));
    pipeline.prepare({task}, {.thumbnails = true});
    pipeline.enqueue(std::array{source.memory, target.memory});
    const RunReport report = pipeline.finish();

    CHECK(report.passes.size() == 2);
    const Extremes found = extremes_from_rows(report.probes.back().arrays.at(0)->numbers);
    const Extremes expected = extremes_of(Transfers(context).download(target));
    CHECK((found.least == expected.least && found.most == expected.most &&
           std::abs(found.length - expected.length) < 1e-5));
    const OutputArray& gray = *report.probes.front().arrays.at(0);
    CHECK((gray.name == thumbnail_array && gray.lengths == std::vector<std::size_t>{27, 112}));
    CHECK((gray.numbers[0] == gray.numbers[1] &&
           std::abs(gray.numbers[0] - reference::luma(get_pixel(picture, 0, 0))) < 0.1));
}

}  // namespace klens::test
