#include <fmt/format.h>

#include "catch.hpp"
#include "image/decode.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace klens::test {

TEST_CASE("run turns a premultiplied frame into U, Y0, V, Y1", "[cli]") {
    const Scratch folder;
    // Red at a third of full alpha, something with no alpha at all, and opaque blue alone in its pair.
    const std::string frame =
        folder.write("frame.raw", std::string("\x00\x00\x55\x55\x10\x20\x30\x00\xff\x00\x00\xff", 12));
    const Finished run = run_klens({"run", frame, "--in-format", "bgra-premultiplied", "--size", "3x1",
                                    "--out-format", "uyvy", "-o", folder / "frame.yuv", "--json"});
    REQUIRE(run.status == 0);
    const std::string written = read_file(folder / "frame.yuv");
    CHECK(std::vector<unsigned char>(written.begin(), written.end()) ==
          std::vector<unsigned char>{106, 76, 192, 0, 255, 29, 107, 29});
    CHECK(run.json()["passes"][1]["name"] == "pack_uyvy");
}

TEST_CASE("FFmpeg reads our raw frames, and we read its", "[cli][slow]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    const Scratch folder;
    // Smooth, since the two place and interpolate chroma differently; and of odd sizes.
    Image ramps({101, 75}, Depth::U8);
    for (int i = 0; i < 101 * 75; ++i) {
        const auto [x, y] = std::pair(i % 101, i / 101);
        set_pixel(ramps, x, y, {0.8 - x / 300.0, 0.2 + y / 300.0, 0.3 + (x + y) / 600.0, 1});
    }
    const std::string picture = folder.write("ramps.png", ramps);
    const auto ffmpeg = [](Words arguments) {
        arguments.insert(arguments.begin(), {"ffmpeg", "-v", "error", "-nostdin", "-y"});
        const Finished run = Process(arguments).wait();
        CHECK(run.err.empty());
    };
    for (const auto& [layout, theirs, matrix, range] :
         std::vector<std::array<std::string, 4>>{{"uyvy", "uyvy422", "bt601", "full"},
                                                 {"yuyv", "yuyv422", "bt709", "limited"},
                                                 {"nv12", "nv12", "bt2020", "limited"},
                                                 {"i420", "yuv420p", "bt709", "full"}}) {
        INFO(layout);
        const auto scale = [&, &matrix = matrix, &range = range](const char* side) {
            return fmt::format("scale={0}_color_matrix={1}:{0}_range={2}:flags=accurate_rnd+full_chroma_int",
                               side, matrix, range);
        };
        REQUIRE(run_klens({"run", picture, "--out-format", layout, "--matrix", matrix, "--range", range, "-o",
                           folder / "ours.yuv"})
                    .status == 0);
        ffmpeg({"-f", "rawvideo", "-pix_fmt", theirs, "-s", "101x75", "-i", "file:" + folder / "ours.yuv",
                "-vf", scale("in"), "-c:v", "png", "-f", "image2pipe", "file:" + folder / "read.png"});
        CHECK(largest_difference(load_image(folder / "read.png"), ramps) <= 4.01 / 255);

        ffmpeg({"-f", "png_pipe", "-i", "file:" + picture, "-vf", scale("out"), "-pix_fmt", theirs, "-f",
                "rawvideo", "file:" + folder / "theirs.yuv"});
        REQUIRE(run_klens({"run", folder / "theirs.yuv", "--in-format", layout, "--size", "101x75",
                           "--matrix", matrix, "--range", range, "-o", folder / "back.png"})
                    .status == 0);
        // FFmpeg takes the chroma of an odd last column from beyond the picture.
        Image back = load_image(folder / "back.png");
        for (int y = 0; y < 75; ++y) set_pixel(back, 100, y, get_pixel(ramps, 100, y));
        CHECK(largest_difference(back, ramps) <= 4.01 / 255);
    }
}

TEST_CASE("a mistake with raw frames is named, and nothing is written", "[cli]") {
    const Scratch folder;
    const std::string frame = folder.write("frame.raw", std::string(32, 'x'));
    const std::string out = folder / "out.png";
    const std::vector<std::tuple<Words, int, std::string>> cases{
        {{"--in-format", "uyvy", "--size", "5x2", "-o", out}, 1, "has 32 bytes, but a 5x2 uyvy frame has 24"},
        {{"--in-format", "uyvy", "--size", "4x2", "-o", out}, 1, "holds several frames"},
        {{"--in-format", "uyvy", "-o", out}, 2, "--size"},
        {{"-o", out}, 1, "add --in-format and --size"},
        {{"--range", "full", "-o", out}, 2, "are for raw frames"},
        {{"--in-format", "yv12", "--size", "4x4", "-o", out}, 2, "there are uyvy, yuyv, nv12"},
        {{"--in-format", "uyvy", "--size", "0x4", "-o", out}, 2, "WIDTHxHEIGHT"},
        {{"--in-format", "uyvy", "--size", "99999x99999", "-o", out}, 2, "over the limit"},
        {{"--in-format", "uyvy", "--size", "4x4", "--matrix", "bt2100", "-o", out}, 2, "bt709"},
        {{"--in-format", "uyvy", "--size", "4x4", "--out-format", "nv12", "-o", out},
         2,
         "names a picture format"},
        {{"--in-format", "uyvy", "--size", "4x4", "-o", folder / "out.yuv"}, 2, "add --out-format"}};
    for (auto [arguments, status, message] : cases) {
        arguments.insert(arguments.begin(), {"run", frame});
        const Finished run = run_klens(arguments);
        CHECK(run.status == status);
        CHECK_THAT(run.err, MENTIONS(message));
    }
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

}  // namespace klens::test
