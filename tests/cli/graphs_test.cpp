#include "catch.hpp"
#include "klens/engine.hpp"
#include "reference/reference.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {

TEST_CASE("run takes a graph, and shows what is inside it", "[cli][slow]") {
    const Scratch folder;
    const Image picture = patchy_picture({40, 30});
    const std::string in = folder.write("in.png", picture);
    const std::string graph = "[in]gaussian:sigma=2[soft];[in][soft]blend:mode=screen";
    const auto run = [&](const Words& more, const std::string& output) {
        Words arguments{"run", in, "-o", folder / output};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return run_klens(arguments);
    };
    const Image soft = reference::apply(picture, "gaussian:sigma=2");
    const Image expected =
        reference::apply(picture, "blend:mode=screen,with=" + folder.write("soft.exr", soft));
    REQUIRE(run({"--graph", graph}, "out.png").status == 0);
    CHECK(largest_difference(load_image(folder / "out.png"), expected) < 0.6 / 255);
    CHECK(largest_difference(Engine().apply(FilterChain::from_graph(graph), picture), expected) < 0.6 / 255);
    REQUIRE(run({"--graph", graph, "-f", "invert", "--show", "soft"}, "soft.png").status == 0);
    CHECK(largest_difference(load_image(folder / "soft.png"), soft) < 0.6 / 255);

    const std::string signs = folder.write("signs.cl", R"(
        kernel void signs(write_only image2d_t dst,  //: @result
                          write_only image2d_t field) {
            const int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(dst, at, 1.0f);
            write_imagef(field, at, (float4)(at.x == 0 ? 3 : -3, at.y == 9, 0, 0));
        })");
    CHECK(run({"-f", signs, "--show", "1.signs.field"}, "field.exr").err.empty());
    CHECK(get_pixel(load_image(folder / "field.exr"), 5, 9) == Rgba{-3, 1, 0, 0});
    CHECK_THAT(run({"-f", signs, "--show", "signs.field"}, "field.png").err,
               MENTIONS("vectors of up to 3.16"));
    CHECK(largest_difference(cropped(load_image(folder / "field.png"), {0, 0, 1, 1}),
                             flat_picture({1, 1}, Depth::F32, {1, 0.051, 0.051, 1})) < 0.003);

    CHECK_THAT(run({"--graph", "gray[lost];invert"}, "x.png").err,
               MENTIONS("stage 1 (gray[lost]) does not lead to the result"));
    for (const Words& wrong : {Words{"--graph", "[a]gray[a]"}, Words{"-f", "gray", "--show", "2"},
                               Words{"-f", "gray", "--show", "1.none"}})
        CHECK(run(wrong, "wrong.png").status == 2);
}

TEST_CASE("every command that takes -f takes --graph", "[cli][slow]") {
    const Scratch folder;
    const Image picture = patchy_picture({40, 30});
    const std::string in = folder.write("in.png", picture);
    const std::string graph = "invert[a];[in][a]blend";
    const std::string quarter = folder.write(
        "quarter.png",
        convert_depth(
            reference::apply(picture, "blend:opacity=0.25,with=" +
                                          folder.write("a.exr", reference::apply(picture, "invert"))),
            Depth::U16));
    const auto ask = [](Words arguments) {
        arguments.emplace_back("--json");
        const Finished finished = run_klens(arguments);
        INFO(finished.err);
        REQUIRE(finished.status == 0);
        return finished.json();
    };
    CHECK(ask({"explain", in, "--graph", graph})["launches"].size() == 2);
    CHECK(ask({"bench", in, "--graph", graph, "--runs", "2"})["passes"].size() == 2);
    CHECK(ask({"bench", in, "--graph", graph, "--against", "blend"})["max_diff"] == 0);
    CHECK(ask({"compare", quarter, in, "--graph", graph + ":opacity=0.25"})["psnr"] > 50);
    CHECK(ask({"tune", "--graph", graph, "--forget"})["filters"].size() == 2);
    CHECK(ask({"fit", in, "--reference", quarter, "--graph", graph + ":mode=normal", "--budget", "5"})
              .dump()
              .find("opacity=0.25") != std::string::npos);
}

TEST_CASE("run, a stream and the library agree frame by frame", "[cli][time][slow]") {
    const Scratch folder;
    const Image picture = patchy_picture({32, 20});
    const std::string in = folder.write("in.png", picture);
    reference::Picture cells(picture);
    for (int i = 0; i < 5; ++i) cells = reference::life_step(cells);
    REQUIRE(run_klens({"run", in, "-f", "life", "--frames", "5", "-o", folder / "last.png"}).status == 0);
    const Image last = load_image(folder / "last.png");
    for (int i = 0; i < 32 * 20; ++i) REQUIRE(get_pixel(last, i % 32, i / 32) == cells(i % 32, i / 32));
    CHECK(run_klens({"run", in, "-f", "life", "--frames", "5", "-o", folder / "all.y4m", "--json"})
              .json()["frames"] == 5);
    CHECK(read_file(folder / "all.y4m").ends_with(std::string(32 * 20 / 2, '\x80')));
    CHECK(run_klens({"run", folder / "all.y4m", "-f", "life", "--frames", "5", "-o", folder / "x.y4m"})
              .status == 2);
    CHECK(run_klens({"bench", in, "-f", "life", "--frames", "5", "--against", "life", "--json"})
              .json()["max_diff"] == 0);

    // Several frames of a stream are under way at once.
    const FrameFormat format{picture.size(), "rgba"};
    const std::string spec = "temporal_denoise:noise=0.5";
    Engine engine;
    std::string frames;
    std::string expected;
    for (unsigned seed = 0; seed < 12; ++seed) {
        Image frame = patchy_picture(picture.size(), Depth::U8, Alpha::Opaque, seed);
        frames.append(reinterpret_cast<const char*>(frame.bytes().data()), frame.bytes().size());
        engine.apply({spec}, frame.bytes(), format, frame.bytes(), format);
        expected.append(reinterpret_cast<const char*>(frame.bytes().data()), frame.bytes().size());
    }
    REQUIRE(run_klens({"run", folder.write("in.raw", frames), "--in-format", "rgba", "--size", "32x20",
                       "--out-format", "rgba", "-f", spec, "-o", folder / "out.raw"})
                .status == 0);
    CHECK((read_file(folder / "out.raw") == expected && expected != frames));
}

}  // namespace klens::test
