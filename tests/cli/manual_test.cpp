#include "catch.hpp"
#include "graph/preset.hpp"
#include "image/decode.hpp"
#include "image/samples.hpp"
#include "reference/reference.hpp"
#include "support/os.hpp"
#include "support/screen.hpp"
#include "support/text.hpp"

namespace klens::test {
namespace {

std::vector<std::string> fenced_blocks(const std::string& page, const std::string& language) {
    const std::string text = read_file(test_file("../docs/" + page));
    const std::string fence = "```" + language + "\n";
    std::vector<std::string> blocks;
    for (std::size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
        at += fence.size();
        blocks.push_back(text.substr(at, text.find("```", at) - at));
    }
    return blocks;
}

}  // namespace

TEST_CASE("the manual's examples work as printed", "[cli]") {
    const std::vector<std::string> kernels = fenced_blocks("filter-files.md", "c");
    REQUIRE(kernels.size() == 2);
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    const Image light = flat_picture({20, 20}, Depth::U8, {0.8, 0.8, 0.8, 1});
    const Image vignetted = runner.apply(light, {stage_from_text(kernels[0])});
    CHECK((get_pixel(vignetted, 10, 10)[0] == 0.8 && get_pixel(vignetted, 0, 0)[0] == 0.4));
    CHECK(runner.apply(light, {stage_from_text(kernels[1])}) ==
          flat_picture({20, 20}, Depth::U8, {1, 1, 1, 1}));

    const Scratch folder;
    const Chain chain = load_preset(folder.write("p.json", fenced_blocks("presets.md", "json").at(0)));
    CHECK(applied_stages(chain) == chain_of({"bilateral:radius=7,mode=channel"}));
}

TEST_CASE("the manual's loop, pyramid and memory work as printed", "[cli][slow]") {
    const std::vector<std::string> kernels = fenced_blocks("loops-and-time.md", "c");
    REQUIRE(kernels.size() == 3);
    Runner runner(test_context());
    const Image black = flat_picture({16, 16}, Depth::F32, {0, 0, 0, 1});
    Image spot = black;
    set_pixel(spot, 8, 8, {1, 1, 1, 1});
    Stage heat = stage_from_text(kernels[0]);
    heat.set("steps", "2");
    CHECK(get_pixel(runner.apply(spot, {heat}), 9, 9)[0] == Approx(2.0 / 25));
    CHECK(get_pixel(runner.apply(spot, {stage_from_text(kernels[1])}), 15, 15)[0] == Approx(0.5 - 1.0 / 64));
    const Chain trails{stage_from_text(kernels[2])};
    runner.run(trails);
    runner.load(black);
    runner.run(trails, {.moment = {1}});
    CHECK(get_pixel(runner.result(), 8, 8)[0] == Approx(0.9));
    for (const std::string& kernel : kernels) CHECK(stage_from_text(kernel).guesses().empty());
}

TEST_CASE("the manual's launch file works as printed", "[cli][slow]") {
    const Scratch folder;
    folder.write("blur.cl", R"(
        #define BLUR(name, dx, dy) kernel void name(global const T* src, global T* dst, int width, int height, int radius) { \
            const int x = get_global_id(0), y = get_global_id(1); \
            if (x >= width || y >= height) return; \
            float4 sum = 0; \
            for (int i = -radius; i <= radius; ++i) \
                sum += convert_float4(src[clamp(y + i * dy, 0, height - 1) * width + clamp(x + i * dx, 0, width - 1)]); \
            dst[y * width + x] = convert_uchar4_rte(sum / (2 * radius + 1)); }
        BLUR(blur_rows, 1, 0)
        BLUR(blur_columns, 0, 1))");
    const Stage stage = parse_spec(
        folder.write("blur.launch", fenced_blocks("other-kernels.md", "launch").at(0)) + ":radius=3");
    CHECK(stage.guesses().empty());
    const Image image = patchy_picture({37, 19});
    Runner runner(test_context());
    CHECK(largest_difference(runner.apply(image, {stage}), runner.apply(image, chain_of({"box:radius=3"}))) <
          1.01 / 255);
}

TEST_CASE("the tutorial works as printed", "[cli][slow]") {
    const Scratch folder;
    const Screen screen({640, 480});
    const std::vector<std::string> kernels = fenced_blocks("tutorial.md", "c");
    const std::vector<std::string> commands = fenced_blocks("tutorial.md", "sh");
    REQUIRE((kernels.size() == 4 && commands.size() == 8));
    constexpr std::array kernel_in_use{0, 0, 1, 2, 2, 2, 2, 2};
    folder.write("grain.cl", kernels[3]);
    std::string printed;
    for (std::size_t i = 0; i < commands.size(); ++i) {
        folder.write("soften.cl", kernels.at(kernel_in_use.at(i)));
        for (const std::string_view line : words_of(commands[i], "\n")) {
            std::string command(line);
            if (command.ends_with('&')) command.replace(command.size() - 1, 1, "--frames 1");
            const Finished run =
                Process({"sh", "-c", R"(program=$1; klens() { "$program" "$@"; }; cd "$0" && )" + command,
                         folder.path(), klens_command({})[0]},
                        {screen.variable(), "XDG_CONFIG_HOME=" + folder / "config"})
                    .wait();
            CAPTURE(line, run.out, run.err);
            CHECK(run.status == (line.ends_with("# fails") ? 1 : 0));
            printed += run.out;
        }
    }
    CHECK_THAT(printed, MENTIONS("left unwritten") &&
                            (MENTIONS("), pixels identical") || MENTIONS("), largest difference 1/255")));
    CHECK_THAT(printed, MENTIONS("NaN is born at grain.cl:9: sqrt(variance), with variance = -"));
    CHECK(largest_difference(load_image(folder / "soft.png"), reference::apply(portrait(), "box:radius=5")) <=
          0.6 / 255);
}

TEST_CASE("the recipes for folders and video work as printed", "[cli][slow]") {
    if (!is_installed("parallel") || !is_installed("ffmpeg")) SKIP("it needs GNU parallel and FFmpeg");
    const Scratch folder;
    for (const char* name : {"a", "b c", "d", "e"})
        folder.write("photos/" + std::string(name) + ".jpg", patchy_picture({30, 20}));
    std::filesystem::create_symlink(klens_command({})[0], folder / "klens");
    const auto shell = [&](const std::string& line) {
        const Finished run =
            Process(
                {"bash", "-c",
                 R"(set -o pipefail; cd "$0" && mkdir -p tmp && export PATH=.:$PATH TMPDIR=tmp PARALLEL_HOME=tmp SHELL=bash && )" +
                     line,
                 folder.path()},
                {two_devices})
                .wait();
        CAPTURE(line, run.err);
        CHECK(run.status == 0);
        return run.out;
    };
    const std::vector<std::string> recipes = fenced_blocks("files.md", "sh");
    REQUIRE(recipes.size() == 4);
    Image checks({8, 8}, Depth::U8);
    for (int i = 0; i < 64; ++i)
        set_pixel(checks, i % 8, i / 8, (i + i / 8) % 2 == 0 ? Rgba{1, 1, 1, 1} : Rgba{0, 0, 0, 1});
    for (const char* name : {"photo.png", "checks.png"}) folder.write(name, checks);
    shell("klens run photo.png -o reference.npy && " + recipes[0] + recipes[1]);
    shell(recipes[2] + "mv out alone");
    shell(recipes[3]);
    CHECK(shell("diff -r alone out && ls out | wc -l") == "4\n");
    shell(
        "ffmpeg -v error -f lavfi -i testsrc=s=64x48:r=10:d=1 -f lavfi -i sine=d=1 -pix_fmt yuv420p in.mp4");
    const std::vector<std::string> clips = fenced_blocks("video.md", "sh");
    shell(std::string(lines_of(clips.front()).front()));
    CHECK(shell("ffprobe -v error -show_entries stream=codec_type,nb_frames -of csv=p=0 out.mp4")
              .starts_with("video,10\naudio,"));
    shell("rm out.mp4 && " + clips.back());
    CHECK(shell("ffprobe -v error -show_entries stream=nb_frames -of csv=p=0 out.mp4") == "10\n");
}

TEST_CASE("the gallery is up to date with the filter files", "[cli]") {
    const Finished check = Process({"python3", test_file("../scripts/gallery.py").string(), "--check",
                                    "--klens", klens_command({})[0]})
                               .wait();
    CHECK(check.err.empty());
    CHECK(check.status == 0);
}

}  // namespace klens::test
