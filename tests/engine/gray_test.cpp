#include "catch.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {

TEST_CASE("a gray picture gives the pixels that it would as RGBA, in fewer channels", "[pipeline][slow]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    const Image image =
        grayed(GENERATE(patchy_picture({70, 9}), patchy_picture({70, 9}, Depth::U16, Alpha::Varied)));
    const Channels fewest = runner.context().description.channels_for(traits_of(image));
    // The blend reads a gray picture beside a coloured one.
    const Chain chain = chain_of({"convolve", "blend:with=sample:chart,mode=multiply"});
    for (const std::size_t stages : {1, 2}) {
        const Chain first(chain.begin(), chain.begin() + static_cast<std::ptrdiff_t>(stages));
        runner.load(image, {.opaque = is_opaque(image)});
        runner.run(first);
        const Image expected = runner.result();
        runner.load(image);
        runner.run(first);
        CHECK(runner.result_surface().layout.channels == (stages == 1 ? fewest : Channels::Colour));
        CHECK(largest_difference(runner.result(), expected) <= (stages == 1 ? 0 : 1.001 / 255));
    }
}

TEST_CASE("gray pictures go to the device and back unchanged, in as many bytes as they have", "[pipeline]") {
    const Context context = test_context(GENERATE(Form::Gpu, Form::Cpu));
    for (const Depth depth : {Depth::U8, Depth::U16, Depth::F32}) {
        for (const Alpha alpha : {Alpha::Opaque, Alpha::Varied}) {
            const Image image = grayed(patchy_picture({19, 3}, depth, alpha));
            Transfers transfers(context);
            const Surface surface =
                transfers.upload(image, context.description.channels_for(traits_of(image)));
            if (context.form() == Form::Cpu)
                CHECK(transfers.bytes_moved() == image.bytes().size() / (alpha == Alpha::Opaque ? 4 : 2));
            CHECK(transfers.download(surface) == image);
        }
    }
}

TEST_CASE("a gray file stays one for as long as the chain keeps it gray", "[cli]") {
    const Scratch folder;
    const auto colour_type_after = [&](const std::string& input, const char* spec) {
        REQUIRE(run_klens({"run", input, "-f", spec, "-o", folder / "out.png"}).status == 0);
        return static_cast<int>(read_file(folder / "out.png").at(25));
    };
    const Image gray = grayed(patchy_picture({20, 10}));
    save_image(gray, folder / "gray.png", {.gray = true});
    CHECK(load_image(folder / "gray.png") == gray);
    CHECK(colour_type_after(folder / "gray.png", "adjust") == 0);
    CHECK(load_image(folder / "out.png") == gray);
    CHECK(colour_type_after(folder / "gray.png", "adjust:tint=1") == 2);
    // A program that gave it RGB expects RGB.
    CHECK(colour_type_after(folder.write("rgb.png", gray), "adjust") == 2);
}

}  // namespace klens::test
