#include "graph/wiring.hpp"
#include "catch.hpp"
#include "graph/graph_text.hpp"
#include "graph/preset.hpp"
#include "plan/lifetimes.hpp"
#include "plan/planner.hpp"
#include "support/fixtures.hpp"
#include "support/random_graph.hpp"
#include "support/text.hpp"

namespace klens::test {
namespace {

/// The result as one nested expression, which neither labels nor order change.
std::string expression_of(const Chain& chain, const Outlet& outlet) {
    if (!outlet.stage) return "in";
    const Stage& stage = chain.at(*outlet.stage);
    std::string inputs = expression_of(chain, find_source(chain, *outlet.stage).value());
    for (const std::string& side : stage.filter->side_inputs()) {
        if (const auto source = find_source(chain, *outlet.stage, side))
            inputs += ", " + expression_of(chain, *source);
    }
    return fmt::format("{}({}){}{}", format_spec(stage), inputs, outlet.tap.empty() ? "" : ".", outlet.tap);
}

std::string expression_of(const Chain& chain) {
    return expression_of(chain, result_of(chain));
}

Plan plan_of_graph(const Chain& graph, Size size = {100, 60}, bool fuse = true) {
    static FusedFilters fused;
    return make_plan({{.source = {size}, .opaque = true, .chain = applied_stages(graph)}}, {}, {.fuse = fuse},
                     fused);
}

}  // namespace

TEST_CASE("a graph is read as FFmpeg reads it", "[preset]") {
    const std::vector<std::pair<std::string, std::string>> graphs{
        {"[in]gaussian:sigma=8[soft];[in][soft]blend:mode=screen",
         "blend:mode=screen(in, gaussian:sigma=8(in))"},
        {"[in][soft]blend[out];\r\n [in] gaussian [soft] ;\n", "blend(in, gaussian(in))"},
        {"gaussian:sigma=2,gray,invert", "invert(gray(gaussian:sigma=2(in)))"},
        {"gray[g];invert,[g]blend:mode=add,opacity=1,gray",
         "gray(blend:mode=add,opacity=1(gray(in), invert(in)))"},
        {"split[a][b];[a]gray[g];[g][b]blend", "blend(gray(in), in)"},
        {"convolve:matrix=1 2;3 4[m];[m]convolve:matrix=[[1],[2]]",
         "convolve:matrix=(1; 2)(convolve:matrix=(1 2; 3 4)(in))"},
        {"optical_flow[wheel][field];[field]gray", "gray(optical_flow(in).flow)"},
        {"optical_flow[wheel],gray", "gray(optical_flow(in).flow)"},
        {"bloom[b];[b.bloom_shrink[2].blurred]null", "bloom(in).bloom_shrink[2].blurred"},
        {"null", "in"}};
    for (const auto& [text, expected] : graphs) {
        CAPTURE(text);
        CHECK(expression_of(parse_graph(text)) == expected);
        CHECK(expression_of(parse_graph(format_graph(parse_graph(text)))) == expected);
    }
    CHECK(parse_graph("[in]gray[gray];[gray]invert") == chain_of({"gray", "invert"}));
}

TEST_CASE("a wrong graph gets a message that names the stage", "[preset]") {
    const std::vector<std::pair<std::string, std::string>> faults{
        {"[b]gray[a];[a]invert[b]",
         "cycle: stage 1 (gray[a]) feeds stage 2 (invert[b]) feeds stage 1 (gray[a])"},
        {"gray[a];[a][sfot]blend", "stage 2 (blend) reads [sfot], which no stage gives; there is [a], [in]"},
        {"gray;[gray]invert", "reads [gray], which no stage gives"},
        {"gray[a];invert[a]", "invert gives [a], which is taken"},
        {"[in][in]gray", "gray takes 1 picture (its input)"},
        {"gray[a][b]", "gray gives 1 picture (its result)"},
        {"[a]null[b];[b]null[a]", "cycle"},
        {"[in gray", "lacks its closing ']'"},
        {"gray[a b]", "[a b] is no label"},
        {"[in]", "names no filter"},
        {"gaussian:sigma=2[a];gery", "no filter is called 'gery'"},
        {"gaussian:sigma=2,invrt", "no filter is called 'invrt'"},
        {"gaussian=sigma=8", "write a colon"},
        {" ; ", "the graph is empty"}};
    for (const auto& [text, message] : faults) CHECK_THROWS_WITH(parse_graph(text), MENTIONS(message));
    CHECK_THROWS_WITH(plan_of_graph(parse_graph("resize[half];[in][half]blend[mix]")),
                      MENTIONS("stage 2 (blend[mix]) gets pictures of unequal sizes: its input is 100x60, "
                               "and 'with' gets 50x30"));
    CHECK_THROWS_WITH(parse_outlet(chain_of({"gray", "gray"}), "gray"),
                      MENTIONS("several stages are called 'gray'"));
}

TEST_CASE("wires lead past a stage that is bypassed or removed", "[preset]") {
    const Chain graph = parse_graph("gray[a];[a]invert[b];[b][a]blend[c];[c][b]blend:mode=add");
    const std::array expected{"blend:mode=add(blend(invert(in), in), invert(in))",
                              "blend:mode=add(blend(gray(in), gray(in)), gray(in))",
                              "blend:mode=add(invert(gray(in)), invert(gray(in)))",
                              "blend(invert(gray(in)), gray(in))"};
    for (std::size_t i = 0; i < graph.size(); ++i) {
        Chain bypassed = graph;
        bypassed[i].bypassed = true;
        CHECK(expression_of(applied_stages(bypassed)) == expected.at(i));
        CHECK(expression_of(without_stage(graph, i)) == expected.at(i));
    }
    Chain branch = parse_graph("gray[a];[in][a]blend");
    branch[1].bypassed = true;
    CHECK(applied_stages(branch).empty());
}

TEST_CASE("a preset is a stage, whose picture is that stage's input", "[preset]") {
    const Scratch folder;
    save_preset(chain_of({"invert", "blend"}), folder / "fade.json");
    const std::string fade = folder / "fade.json";
    CHECK(expression_of(with_spec(chain_of({"gray"}), fade + ":blend.opacity=1")) ==
          "blend:opacity=1(invert(gray(in)), gray(in))");
    const Chain twice =
        parse_graph("frequency_separation:even.radius=3[once];[once]frequency_separation[again];[again]gray");
    CHECK((twice.size() == 9 && parse_outlet(twice, "again") == Outlet{7} &&
           format_spec(twice[2]).find("radius=3") != std::string::npos));
    CHECK(find_source(twice, 5) == Outlet{3});
    CHECK(find_source(twice, 5, "with") == Outlet{4});
    CHECK_THROWS_WITH(parse_stages(fade + ":opacity=1"),
                      MENTIONS("STAGE.PARAMETER=VALUE, not 'opacity'. It is invert + blend"));
}

TEST_CASE("random graphs survive their text, their preset and any order", "[preset]") {
    const Scratch folder;
    std::mt19937 random(15);
    for (int round = 0; round < 8; ++round) {
        const std::string text = random_graph(random, 7);
        CAPTURE(text);
        const Chain graph = parse_graph(text);
        save_preset(graph, folder / "p.json");
        CHECK(load_preset(folder / "p.json") == graph);
        CHECK(expression_of(parse_graph(format_graph(graph))) == expression_of(graph));
        Chain shuffled = with_all_wires(graph);
        std::shuffle(shuffled.begin(), shuffled.end(), random);
        CHECK(expression_of(with_fewest_wires(in_running_order(shuffled))) == expression_of(graph));
    }
}

TEST_CASE("a stage that two others read is not fused away, and one that none reads does not run", "[plan]") {
    const Plan plan =
        plan_of_graph(parse_graph("gray[a];[a]gaussian[unused];[a]invert,invert[b];[b][a]blend"));
    REQUIRE(plan.segments.size() == 2);
    CHECK(plan.segments[0].fusion == Fusion::Branches);
    CHECK((plan.segments[1].stages.size() == 3 &&
           plan.segments[1].inputs() == std::vector(2, plan.segments[0].result)));
}

TEST_CASE("a graph of 50 stages at 4K is planned within its widest cut", "[plan]") {
    // Three strands, each of which reads the next, so three pictures live on while a fourth is written.
    std::string text = "invert[s0];invert[s1];invert[s2]";
    for (int i = 3; i < 50; ++i) text += fmt::format(";[s{}][s{}]blend[s{}]", i - 1, i - 3, i);
    const Size size{3840, 2160};
    const Plan plan = plan_of_graph(parse_graph(text), size, false);
    CHECK(plan.segments.size() == 50);
    CHECK(peak_bytes(plan) == size.area() * (2 * 4 + 4 * 8));
}

}  // namespace klens::test
