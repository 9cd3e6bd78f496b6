#include <atomic>

#include "catch.hpp"
#include "filter/library.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

std::string kernels_of(const RunReport& report) {
    std::string names;
    for (const PassTiming& pass : report.passes) names += pass.cached ? "" : pass.name + " ";
    return names;
}

Stage mapping(const std::string& result, const std::string& before = "", const std::string& arguments = "") {
    return stage_from_text("#include \"klens.h\"\n" + before + "\nkernel void mine(Input in, Output out" +
                           arguments + ") { MAP_PIXELS(in, out, " + result + "); }");
}

/// Checks the pixels against those of the same stages run apart.
std::string run_both_ways(Runner& runner, const Chain& chain, double tolerance = 1.001 / 255) {
    runner.run(chain, {.apart = true});
    const Image apart = runner.result();
    const RunReport report = runner.run(chain, {.recompute = true});
    CHECK(largest_difference(runner.result(), apart) <= tolerance);
    return kernels_of(report);
}

}  // namespace

TEST_CASE("neighbouring per-pixel filters fuse, and give the same pixels", "[pipeline][slow]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    // The exposure clips an 8-bit picture, which the levels would otherwise bring back.
    const Chain chain = chain_of({"adjust:exposure=2", "levels:out_white=0.5", "noise", "blend:mode=screen",
                                  "lut", "invert", "threshold:softness=1", "gray"});
    runner.load(patchy_picture({37, 19}));
    CHECK(run_both_ways(runner, chain) == "adjust+levels+noise+blend+lut+invert+threshold+gray ");
    runner.load(patchy_picture({37, 19}, Depth::F32, Alpha::Varied));
    CHECK(run_both_ways(runner,
                        chain_of({"adjust:exposure=2", "blend:with=sample:chart", "adjust:exposure=-3"}),
                        1e-5) == "adjust+blend+adjust ");
}

TEST_CASE("only kernels that keep to their own pixel are fused", "[pipeline][slow]") {
    Runner runner(test_context());
    runner.load(patchy_picture({37, 19}));
    const Stage invert = parse_spec("invert");
    const std::string shade =
        "#define K 0.5f\nenum { A = 1, B };\nPixels shade(Pixels p, float by) { p.r *= K * by * A; return p; "
        "}";
    const Stage own = mapping("shade(p, (float)x / width)", shade, ", int width");
    CHECK(run_both_ways(runner, {own, invert, own}) == "mine+invert+mine ");
    CHECK(run_both_ways(runner, {invert, mapping("load(in, x + 1, y)")}) == "invert mine ");
    CHECK(run_both_ways(
              runner,
              {invert, mapping("by_row(p)", "Pixels by_row(Pixels p) { p.g = item_y() % 2; return p; }")}) ==
          "invert mine ");
    for (const std::string control : {"if (true) %", "for (int i = 0; i < 2; ++i) { % }"}) {
        const Stage guarded = stage_from_text(
            "#include \"klens.h\"\nkernel void mine(Input in, Output out) { " +
            std::string(control).replace(control.find('%'), 1, "MAP_PIXELS(in, out, p);") + " }");
        CHECK(run_both_ways(runner, {invert, guarded}) == "invert mine ");
    }
    // Only the fused kernel declares this name, so two copies clash.
    const Stage hidden =
        mapping("p", "#if KLENS_ITEM_X * KLENS_ITEM_Y > 1\nPixels same(Pixels p) { return p; }\n#endif");
    CHECK(run_both_ways(runner, {hidden, hidden}) == "mine mine ");
    CHECK_THROWS_WITH(runner.run({invert, mapping("oops")}), MENTIONS("mine.cl:3:"));
}

TEST_CASE("per-pixel filters fuse into the filter before them, and give the same pixels",
          "[pipeline][slow]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    runner.load(patchy_picture({70, 19}));
    // The sharpening overshoots, which must be clipped before the levels bring it back.
    CHECK_THAT(run_both_ways(runner, chain_of({"convolve", "levels:out_black=0.3,out_white=0.6",
                                               "blend:with=sample:chart", "noise", "dilate", "gray"})),
               Catch::Matchers::Matches(R"(convolve\+levels\+blend\+noise dilate\w*\+gray )"));
    Chain chain = chain_of({"gray", "gaussian:sigma=1", "adjust:tint=0.5"});
    CHECK_THAT(run_both_ways(runner, chain), MENTIONS("+adjust"));
    const std::size_t plans = runner.pipeline().plans_made();
    chain[1].set("sigma", "0.9");
    chain[2].set("exposure", "-1");
    CHECK_THAT(run_both_ways(runner, chain), MENTIONS("+adjust"));
    CHECK(runner.pipeline().plans_made() == plans);
}

TEST_CASE("a filter's passes agree that its input is gray, though a fused stage reads colour",
          "[pipeline][slow]") {
    Runner runner(test_context());
    runner.load(grayed(patchy_picture({70, 50})));
    CHECK_THAT(run_both_ways(runner, chain_of({"dilate:radius=21", "blend:with=sample:chart"})),
               MENTIONS("dilate+blend"));
}

TEST_CASE("every built-in that stores its own result takes a per-pixel filter in", "[pipeline][slow]") {
    if (std::getenv("KLENS_THOROUGH") == nullptr) SKIP("it needs KLENS_THOROUGH=1, and three minutes");
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    runner.load(patchy_picture({70, 20}));
    Words specs = built_in_filter_names();
    specs.insert(specs.end(), {"box:radius=30", "gaussian:sigma=7", "median:radius=2", "median:radius=5",
                               "resize:method=area", "resize:scale=0.1", "threshold:method=otsu"});
    for (const std::string& spec : specs) {
        const Stage stage = parse_spec(spec);
        if (stage.filter->remembers() || spec == "tonemap" || spec == "local_laplacian" || spec == "yuv")
            continue;
        CAPTURE(spec);
        CHECK_THAT(run_both_ways(runner, {stage, parse_spec("adjust:tint=0.5")}), MENTIONS("+adjust"));
    }
}

TEST_CASE("a kernel that hands its output to a helper takes no stage in", "[pipeline][slow]") {
    Runner runner(test_context());
    runner.load(patchy_picture({37, 19}));
    const auto shifting = [](const std::string& statement) {
        return stage_from_text(R"(#include "klens.h"
            KLENS_INLINE void put(Output to, Pixels p) { store(to, item_x(), item_y(), p); }
            kernel void mine(Input in, Output out) {
                const Pixels p = load(in, item_x() + 1, item_y());
            )" + statement + "\n}");
    };
    const Stage invert = parse_spec("invert");
    const std::string stores = "store(out, item_x(), item_y(), p);";
    CHECK(run_both_ways(runner, {shifting("(void)0, " + stores), invert}) == "mine+invert ");
    CHECK(run_both_ways(runner, {shifting(stores + "put(out, p);"), invert}) == "mine invert ");
    // The reader sees only the second branch.
    const std::string kernels = run_both_ways(
        runner, {shifting("#if KLENS_CPU\nput(out, p);\n#else\n" + stores + "\n#endif"), invert});
    CHECK(kernels == (runner.context().form() == Form::Cpu ? "mine invert " : "mine+invert "));
}

TEST_CASE("an interactive run starts apart, and fuses in the background", "[pipeline]") {
    std::atomic<bool> built = false;
    Runner runner(std::make_shared<KernelCache>(test_context(), [&] { built = true; }));
    runner.load(patchy_picture({40, 30}));
    const Chain chain = chain_of({"gray", "invert", "convolve"});
    const RunReport first = runner.run(chain, {.interactive = true});
    CHECK((kernels_of(first) == "gray invert convolve " && first.passes[0].provisional));
    await("the fused build", [&] { return built.load(); });
    CHECK(kernels_of(runner.run(chain, {.interactive = true})) == "gray+invert convolve ");
}

TEST_CASE("a cached stage stops being provisional when no fusion is awaited any more", "[pipeline]") {
    Runner runner(test_context());
    runner.load(patchy_picture({40, 30}));
    const Chain chain = chain_of({"gray", "invert", "convolve"});
    runner.run(chain, {.apart = true});  // Each stage's own final program is now built.
    REQUIRE(runner.run(chain, {.interactive = true, .recompute = true}).passes.at(0).provisional);
    const bool apart = GENERATE(false, true);
    const RunReport next =
        runner.run(apart ? chain : Chain{chain[0], chain[2]}, {.interactive = true, .apart = apart});
    CHECK(next.passes.at(0).cached);
    CHECK_FALSE(next.passes.at(0).provisional);
}

TEST_CASE("a long chain keeps a bounded number of results, and the input of the stage being edited",
          "[pipeline]") {
    ContextOptions options = test_options();
    options.kept_result_bytes = 0;
    Runner runner(Context(test_device(), options));
    const Image picture = patchy_picture({40, 30});
    runner.load(picture);
    Chain chain(12, parse_spec("adjust:exposure=0.1"));
    const auto reruns_after_edit = [&](const char* exposure) {
        chain[5].set("exposure", exposure);
        return std::ranges::count(runner.run(chain, {.apart = true}).passes, false, &PassTiming::cached);
    };
    CHECK(reruns_after_edit("-1") == 12);
    CHECK(reruns_after_edit("-2") == 12);
    CHECK(reruns_after_edit("-3") == 7);
    CHECK(largest_difference(runner.result(), Runner(test_context()).apply(picture, chain)) <= 1.001 / 255);
}

}  // namespace klens::test
