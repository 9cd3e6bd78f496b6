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
        {folder.write("c.cl", "kernel void k(write_only image2d_t dst) { oops; }"), "c.cl:1:"}};
    for (const auto& [spec, message] : cases) {
        const Finished run = run_klens({"export", spec, "--to", "ffmpeg", "-o", folder / "out.cl"});
        CHECK(run.status == 1);
        CHECK_THAT(run.err, MENTIONS(message));
    }
    CHECK_FALSE(std::filesystem::exists(folder / "out.cl"));
}

}  // namespace klens::test
