#include <fmt/format.h>

#include "catch.hpp"
#include "filter/table_file.hpp"
#include "image/decode.hpp"
#include "image/pixels.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

/// A kernel as a host program would have it, with a header in another folder.
struct Foreign {
    Scratch folder;
    Image picture = patchy_picture({37, 19});
    std::string input = folder.write("in.png", picture);
    std::string header = folder.write("my headers/place.h",
                                      "#define AT(step) (get_global_id(1) * step + 4 * get_global_id(0))\n");
    std::string file = folder.write("dim.cl", R"(#include "place.h"
        kernel void dim(global const T* src, int src_step, global T* dst, int div) {
            for (int c = 0; c < 4; ++c) dst[AT(src_step) + c] = src[AT(src_step) + c] / (c == 0 ? div : 1);
        }
        kernel void count(global const T* src, global uint* hist) { atomic_inc(hist + src[get_global_id(0)] / 64); })");

    [[nodiscard]] Finished klens(Words arguments) const {
        arguments.insert(arguments.end(), {"-DT=uchar", "-I", folder / "my headers"});
        return run_klens(arguments);
    }
};

const Words bgra_binds{"--bind", "src=@bgra", "--bind", "dst=@bgra", "--bind", "src_step== src.pitch"};

Words operator+(Words a, const Words& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

}  // namespace

TEST_CASE("guesses are named once, refused by --strict, and settled by --bind", "[cli]") {
    const Foreign foreign;
    const Words run{
        "run", foreign.input, "-f", foreign.file + ":kernel=dim,div=255", "-o", foreign.folder / "out.png"};
    const Finished guessed = foreign.klens(run);
    CHECK(guessed.status == 0);
    CHECK(std::ranges::count(guessed.err, '\n') == 3);
    CHECK_THAT(
        guessed.err,
        MENTIONS(
            "guessed that 'src_step' is src.pitch. If so, settle it with --bind 'src_step== src.pitch'") &&
            !MENTIONS("div"));
    const Finished refused = foreign.klens(run + Words{"--strict"});
    CHECK((refused.status == 1 && refused.err.starts_with("klens: --strict refuses guesses")));

    const Finished exact = foreign.klens(run + bgra_binds + Words{"--strict"});
    CHECK((exact.status == 0 && exact.err.empty()));
    const Rgba before = get_pixel(foreign.picture, 5, 7);
    CHECK(get_pixel(load_image(foreign.folder / "out.png"), 5, 7) ==
          Rgba{before[0], before[1], std::floor(before[2]), 1});

    const Finished stray = foreign.klens(run + Words{"--bind", "scr=@bgra"});
    CHECK(stray.status == 2);
    CHECK_THAT(stray.err, MENTIONS("fits nothing: there is dim: src, src_step, dst, div"));
}

TEST_CASE("explain gives each argument's source", "[cli]") {
    const Scratch folder;
    const std::string file = folder.write(
        "k.cl",
        "kernel void k(read_only image2d_t a, write_only image2d_t b, float c, float d, float e //: 2\n) {}");
    std::string sources;
    const Json plan = run_klens({"explain", "-f", file + ":d=1", "--form", "gpu", "--json"}).json();
    for (const Json& launch : plan.at("launches")) {
        for (const Json& argument : launch.at("arguments"))
            sources += argument.at("source").get<std::string>() + ' ';
    }
    CHECK(sources == "inferred inferred guessed declared declared ");
}

TEST_CASE("import writes a launch file that keeps the guesses, as users save it", "[cli][slow]") {
    const Foreign foreign;
    const std::string launch = foreign.folder / "dim.launch";
    const Finished imported = foreign.klens({"import", foreign.file, "-o", launch, "--bind", "src=@bgra"});
    CHECK_THAT(imported.out, MENTIONS("0 marked NEEDED and 3 marked GUESS"));
    CHECK(foreign.klens({"import", foreign.file, "-o", launch}).status == 1);
    std::string text = read_file(launch);
    CHECK_THAT(text, MENTIONS("source dim.cl\ninclude my headers\ndefine T=uchar\n") &&
                         MENTIONS("    src: @bgra\n") && MENTIONS("# launch count"));
    CHECK(run_klens({"filters", launch, "--strict"}).status == 1);

    for (const char* name : {"src_step:", "dst:", "div:"})
        text.erase(text.find(fmt::format("# {}", name)), 2);
    for (std::size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 2))
        text.insert(at, "\r");
    write_file(launch, "\xEF\xBB\xBF" + text);
    const Finished ran =
        run_klens({"run", foreign.input, "-f", launch, "--strict", "-o", foreign.folder / "out.png"});
    CHECK(ran.err.empty());
    CHECK(load_image(foreign.folder / "out.png") == foreign.picture);
    CHECK_THAT(run_klens({"import", foreign.file, "-o", "-"}).out,
               MENTIONS("# NEEDED: T is not defined.") && MENTIONS("\nlaunch dim\n"));
}

TEST_CASE("a fault in a launch file is named with its line", "[cli]") {
    const Foreign foreign;
    const std::string head = "klens-launch 1\nsource dim.cl\noptions -D T=uchar -I 'my headers'\n";
    const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
        {"", "starts with the line 'klens-launch 1'"},
        {"klens-launch 2", "a.launch:1: it is of version 2"},
        {head, "it launches nothing"},
        {head + "src: @bgra", "a.launch:4: 'src' is declared before the first launch"},
        {head + "launch dim\n  src = @bgra", "a.launch:5: 'src = @bgra' is not understood"},
        {head + "launch dim\n  scr: @bgra", "dim has no argument 'scr'; it has src, src_step"},
        {head + "launch dim\n dst: @as(t)\nlaunch dim\n src: @as(tt)",
         "@as(tt) names no earlier picture; there is src, t"},
        {head + "launch dim\n @local(1, 2, 3, 4)", "write @local(X)"},
        {head + "launch dimm", "no kernel 'dimm'; it has dim, count"},
        {head + "source gone.cl\nlaunch dim", "gone.cl"},
    }));
    const Finished run = run_klens({"filters", foreign.folder.write("a.launch", text)});
    CHECK(run.status != 0);
    CHECK_THAT(run.err, MENTIONS(message));
}

TEST_CASE("an output that is no picture saves as NumPy reads it, and NumPy's files are tables",
          "[cli][slow]") {
    const Foreign foreign;
    const Words count{"run", foreign.input, "-f", foreign.file + ":kernel=count", "--bind", "src=@r"};
    CHECK_THAT(foreign.klens(count + Words{"-o", foreign.folder / "h.npy"}).err,
               MENTIONS("--bind 'hist=[256] @zeroed @output'"));
    const Words declared = count + Words{"--bind", "hist=[2, 2]"};
    REQUIRE(foreign.klens(declared + Words{"-o", foreign.folder / "h.npy"}).status == 0);
    REQUIRE(foreign
                .klens(declared + Words{"-o", foreign.folder / "same.png", "--save",
                                        "hist=" + (foreign.folder / "h.csv")})
                .status == 0);
    std::vector<double> bins(4);
    for (int i = 0; i < 37 * 19; ++i)
        ++bins.at(std::lround(get_pixel(foreign.picture, i % 37, i / 37)[0] * 255) / 64);
    CHECK(read_file(foreign.folder / "h.csv") == fmt::format("\"hist\"\n{}\n", fmt::join(bins, "\n")));
    CHECK(load_image(foreign.folder / "same.png") == foreign.picture);

    const Finished numpy =
        Process({"/usr/bin/python3", "-c",
                 "import sys, numpy as np; h = np.load(sys.argv[1]); print(h.dtype, h.tolist());"
                 "np.save(sys.argv[1], np.asfortranarray(np.arange(6).reshape(2, 3) / 4).astype('>f2'))",
                 foreign.folder / "h.npy"})
            .wait();
    if (numpy.err.find("No module named") != std::string::npos) SKIP("NumPy is not installed");
    CHECK(numpy.out == fmt::format("uint32 [[{}, {}], [{}, {}]]\n", bins[0], bins[1], bins[2], bins[3]));
    CHECK(load_table(foreign.folder / "h.npy")->numbers == std::vector<double>{0, 0.25, 0.5, 0.75, 1, 1.25});
    CHECK_THROWS_WITH(parse_table("0,5;0,25\n"), MENTIONS("decimal commas"));
    CHECK_THROWS_WITH(parse_table("1,2,3\n4,,6\n"), MENTIONS("line 2 has an empty cell"));
    CHECK_THROWS_WITH(parse_table("1,#N/A,3\n"), MENTIONS("spreadsheet error #N/A"));
    CHECK_THROWS_WITH(parse_table("level\n1\n"), MENTIONS("line 1: 'level' is not a number"));
}

}  // namespace klens::test
