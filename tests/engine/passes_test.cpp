// The syntax for several passes, as plain OpenCL kernels in a user's file use it.
#include "catch.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

const std::string own_pixel = "const int2 at = (int2)(get_global_id(0), get_global_id(1));";

}  // namespace

TEST_CASE("a reduction's buffer starts from zero on every run", "[pipeline]") {
    const Stage count_bright = stage_from_text(R"(
        //: @pass
        kernel void count(read_only image2d_t src,
                          global int* total)  //: [1] @zeroed
        {)" + own_pixel + R"( if (read_imagef(src, at).x > 0.5f) atomic_inc(total); }
        //: @pass @size(2, 1) @depth(32)
        kernel void show(write_only image2d_t dst, global const int* total, int width) {
        )" + own_pixel + "write_imagef(dst, at, (float4)(*total, width, at.x, 1)); }");
    Image image = flat_picture({7, 5}, Depth::U8, {0, 0, 0, 1});
    for (int x = 0; x < 3; ++x) set_pixel(image, x, 2, {1, 1, 1, 1});
    Runner runner(test_context());
    for (int run = 0; run < 2; ++run) {
        const Image result = runner.apply(image, {count_bright});
        REQUIRE(result.size() == Size{2, 1});
        CHECK(get_pixel(result, 1, 0) == Rgba{3, 7, 1, 1});
    }
}

TEST_CASE("a skipped pass hands on what it was given", "[pipeline]") {
    Stage stage = stage_from_text(R"(
        //: @pass @when(steps >= 1)
        kernel void first(read_only image2d_t src, write_only image2d_t halved,
                          int steps)  //: 0
        {)" + own_pixel + R"( write_imagef(halved, at, read_imagef(src, at) / 2); }
        //: @pass @when(steps >= 2 || steps < 0)
        kernel void second(read_only image2d_t halved, write_only image2d_t dst) {
        )" + own_pixel + "write_imagef(dst, at, read_imagef(halved, at) + 1); }");
    Runner runner(test_context());
    for (const auto& [steps, value] :
         {std::pair("0", 8.0), std::pair("1", 4.0), std::pair("2", 5.0), std::pair("-1", 9.0)}) {
        stage.set("steps", steps);
        CHECK(get_pixel(runner.apply(flat_picture({3, 2}, Depth::F32, {8, 8, 8, 8}), {stage}), 1, 1)[0] ==
              value);
    }
}

TEST_CASE("a cached stage is computed again when its file's content changes", "[pipeline]") {
    const Scratch folder;
    Runner runner(test_context());
    runner.load(patchy_picture({9, 9}));
    for (const double level : {0.2, 0.6}) {
        const std::string layer =
            folder.write("layer.png", flat_picture({9, 9}, Depth::U8, {level, level, level, 1}));
        CHECK(runner.run(chain_of({"blend:opacity=1,with=" + layer, "invert"})).uploaded_bytes ==
              (runner.context().description.has_gray_images ? 81 : 4 * 81));
        CHECK(get_pixel(runner.result(), 4, 4)[0] == Approx(1 - level));
    }
}

}  // namespace klens::test
