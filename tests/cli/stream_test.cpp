#include <fmt/format.h>

#include "catch.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

Finished piped(const std::string& input, const Words& arguments) {
    const Scratch folder;
    Words command{"sh", "-c", R"(cat "$0" | "$@" - -o -)", folder.write("in", input), klens_command({})[0],
                  "run"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return Process(command).wait();
}

/// Of 4x2 gray pixels.
std::string y4m_frame(int level) {
    return "FRAME\n" + std::string(8, static_cast<char>(level)) + std::string(4, '\x80');
}

}  // namespace

TEST_CASE("a Y4M stream keeps its order and header, and a short last frame is an error", "[cli]") {
    std::string in = "YUV4MPEG2 W4 H2 F30000:1001 It A4:3 C420mpeg2 XCOLORRANGE=FULL\n";
    std::string expected = in;
    for (int level = 0; level < 200; ++level) {
        in += y4m_frame(level);
        expected += y4m_frame(255 - level);
    }
    const Finished whole = piped(in, {"-f", "invert", "--json"});
    CHECK((whole.status == 0 && whole.out == expected));
    CHECK(Json::parse(whole.err)["frames"] == 200);

    const Finished cut = piped(in + "FRAME\nabc", {"-f", "invert"});
    CHECK((cut.status == 1 && cut.out == expected));
    CHECK_THAT(cut.err, MENTIONS("frame 201 is cut short, with 3 of its 12 bytes"));
    CHECK_THAT(piped(in, {"-f", "resize:scale=2"}).out, MENTIONS("YUV4MPEG2 W8 H4 F30000:1001"));
    const std::string beyond_rgb = "YUV4MPEG2 W2 H2 XCOLORRANGE=LIMITED\nFRAME\n\1\2\xfe\xff\1\xff";
    CHECK(piped(beyond_rgb, {"--extension", "y4m"}).out == beyond_rgb);
    const std::string mixed = "YUV4MPEG2 W2 H2 Im Cmono XCOLORRANGE=FULL\nFRAME Itii\naaaaFRAME I1pp\nbbbb";
    CHECK(piped(mixed, {"-f", "invert", "-f", "invert"}).out == mixed);
    CHECK_THAT(piped("YUV4MPEG2 W4 H2 C411\n", {}).err, MENTIONS("-pix_fmt yuv422p"));
    CHECK_THAT(piped("", {"--in-format", "rgba", "--size", "1x1"}).err, MENTIONS("holds no frame"));
}

TEST_CASE("in a raw stream a kernel gets the frame's index, and its printing stays out", "[cli]") {
    const Scratch folder;
    const std::string kernel = folder.write("k.cl", R"(kernel void k(write_only image2d_t dst, uint index) {
        printf("noise\n"); write_imagef(dst, (int2)(0), (float4)(index + 97, 46, 46, 46) / 255); })");
    const Finished run = piped(std::string(20, 'x'), {"--in-format", "rgba", "--size", "1x1", "-f", kernel});
    CHECK(run.out == "a...b...c...d...e...");
}

TEST_CASE("it streams between two FFmpegs", "[cli][slow]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    for (const char* pixels : {"yuv420p", "yuv422p"}) {
        const auto through = [&](std::string_view middle) {
            const std::string line = fmt::format(
                "ffmpeg -v error -f lavfi -i gradients=s=65x49:d=0.4:seed=1:c0=0x406080:c1=0xa08060 -pix_fmt "
                "{} -f yuv4mpegpipe - | {} | ffmpeg -v error -i - -f rawvideo -",
                pixels, middle);
            return Process({"sh", "-c", line, klens_command({})[0]}).wait().out;
        };
        const std::string ours = through(R"("$0" run - -f invert -f invert -o -)");
        const std::string theirs = through("cat");
        REQUIRE((ours.size() == theirs.size() && ours.size() > 30000));
        CHECK(std::ranges::equal(ours, theirs,
                                 [](unsigned char a, unsigned char b) { return std::abs(a - b) <= 1; }));
    }
}

}  // namespace klens::test
