#include "catch.hpp"
#include "image/decode.hpp"
#include "support/process.hpp"

namespace klens::test {

TEST_CASE("FFmpeg runs an exported kernel by the printed command, to the same pixels", "[cli][slow]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    if (list_devices().size() != 1) SKIP("FFmpeg needs telling which of several devices to use");
    const Scratch folder;
    const Image image = patchy_picture({53, 37}, Depth::U8, Alpha::Varied);
    const std::string input = folder.write("in.png", image);
    const std::string own = folder.write("own.cl", R"(
        kernel void own(read_only image2d_t a, write_only image2d_t b, sampler_t s, uint index, int w, int2 size,
                        float3 tint) {  //: #ff8000
            const int2 at = (int2)(get_global_id(0), get_global_id(1));
            const uint4 p = read_imageui(a, s, (int2)(w - at.x + index, size.y - 1 - at.y));
            write_imageui(b, at, (uint4)(convert_uint3(convert_float3(p.xyz) * tint), p.w));
        })");
    for (const std::string& spec : Words{"bilateral:radius=2,sigma_range=0.3", "convolve:matrix=1 2 -1;",
                                         "yuv", own + ":tint=#ff0080"}) {
        INFO(spec);
        const Finished exported = run_klens({"export", spec, "--to", "ffmpeg", "-o", folder / "k [1].cl"});
        REQUIRE(exported.status == 0);
        std::string command = exported.out;
        command.replace(command.rfind("OUTPUT"), 6, R"(-y -c:v png -f image2pipe "file:$1")");
        command.replace(command.find("-i INPUT"), 8, R"(-nostdin -f png_pipe -i "file:$0")");
        const Finished ffmpeg = Process({"sh", "-c", command, input, folder / "out.png"}).wait();
        INFO(ffmpeg.err);
        REQUIRE(ffmpeg.status == 0);
        CHECK(largest_difference(load_image(folder / "out.png"),
                                 Runner(test_context()).apply(image, chain_of({spec}))) <= 1.01 / 255);
    }
}

TEST_CASE("the printed command keeps a clip's colours, and its kernel's time runs", "[cli][slow]") {
    if (!is_installed("ffmpeg")) SKIP("FFmpeg is not installed");
    if (list_devices().size() != 1) SKIP("FFmpeg needs telling which of several devices to use");
    const Scratch folder;
    const std::string kernel =
        folder.write("k.cl", R"(kernel void k(read_only image2d_t src, write_only image2d_t dst, float time) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(dst, at, read_imagef(src, at) + (float4)(0, 0, time, 0)); })");
    Words words{"export", kernel, "--to", "ffmpeg", "-o", folder / "f.cl"};
    CHECK_THAT(run_klens(words).err, MENTIONS("--rate"));
    words.insert(words.end(), {"--rate", "5"});
    std::string command = run_klens(words).out;
    command.replace(command.rfind("OUTPUT"), 7, "-v error -crf 0 out.mp4");
    command.replace(command.find("INPUT"), 5, "in.mp4");
    const Finished run = Process({"sh", "-ec", R"(cd "$0"
        ffmpeg -v error -f lavfi -i color=0x30c030:s=16x16:r=5:d=0.6,format=rgb24 -vf scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709 -crf 0 in.mp4
        )" + command + R"(
        ffprobe -v error -show_entries stream=pix_fmt,color_space -of csv=p=0 out.mp4 >&2
        ffmpeg -v error -i out.mp4 -vf zscale,format=gbrp,crop=1:1 -pix_fmt rgb24 -f rawvideo -)",
                                  folder.path()})
                             .wait();
    CHECK(run.err == "yuv420p,bt709\n");
    REQUIRE(run.out.size() == 9);
    for (std::size_t i = 0; i < 9; ++i)
        CHECK(static_cast<unsigned char>(run.out[i]) ==
              Approx(std::array<std::size_t, 3>{48, 192, 48 + 51 * (i / 3)}.at(i % 3)).margin(4));
}

TEST_CASE("what FFmpeg cannot run is refused with the reason", "[cli]") {
    const Scratch folder;
    const std::vector<std::pair<std::string, std::string>> cases{
        {"gaussian:sigma=9", "it runs 2 passes"},
        {"gaussian", "work-groups"},
        {"nlmeans", "work-groups"},
        {"lut", "'file' is a buffer"},
        {"blend:with=sample:chart", "'with' is a second picture"},
        {folder.write("a.cl", "kernel void k(global uchar4* out) {}"), "'out' is an array of pixels"},
        {folder.write("b.cl", "kernel void k(write_only image2d_t dst, float f //: = 1 / width\n) {}"),
         "depends on the picture's size"},
        {folder.write("t.cl",
                      "kernel void k(write_only image2d_t dst, float time, float f //: = sin(time)\n) {}"),
         "depends on the frame or the time"},
        {folder.write("c.cl", "kernel void k(write_only image2d_t dst) { oops; }"), "c.cl:1:"}};
    for (const auto& [spec, message] : cases) {
        const Finished run = run_klens({"export", spec, "--to", "ffmpeg", "-o", folder / "out.cl"});
        CHECK(run.status == 1);
        CHECK_THAT(run.err, MENTIONS(message));
    }
    CHECK_FALSE(std::filesystem::exists(folder / "out.cl"));
}

}  // namespace klens::test
