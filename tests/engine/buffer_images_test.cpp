// The driver's own images are the reference for those that klens puts in their place.
#include <fmt/format.h>

#include "catch.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

struct BothKinds {
    static Context native_context() {
        ContextOptions options = test_options();
        options.native_images = true;
        return {test_device(), options};
    }

    /// The largest difference between the two.
    double apart(const Stage& stage, const Image& image, bool uses_buffers = true) {
        buffers.load(image);
        CHECK(std::ranges::any_of(buffers.run({stage}).passes, &PassTiming::images_as_buffers) ==
              uses_buffers);
        return largest_difference(buffers.result(), native.apply(image, {stage}));
    }

    Runner buffers{test_context()};
    Runner native{native_context()};
};

bool puts_buffers_for_images() {
    return test_context().description.images_as_buffers;
}

}  // namespace

TEST_CASE("buffers in place of images give the same bits", "[pipeline][slow]") {
    if (!puts_buffers_for_images()) SKIP("only PoCL gets buffers for images");
    const Stage blur = stage_from_text(R"(
        const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        float4 tap(__read_only image2d_t from, int2 at) { return read_imagef(from, edge, at); }
        kernel void blur(read_only image2d_t src, write_only image2d_t dst) {
            const int2 at = (int2)(get_global_id(0), get_global_id(1));
            float4 sum = 0;
            for (int i = 0; i < 4; ++i) sum += tap(src, at + (int2)(i % 2 * 3 - 2, i / 2 * 3 - 1));
            write_imagef(dst, at, sum / 4 * (at.x == get_image_width(dst) - 1 ? 3 : at.y == get_image_dim(src).y - 1 ? -1 : 1));
        })");
    BothKinds both;
    // Means of four are often halfway between two levels.
    for (const Depth depth : {Depth::U8, Depth::U16, Depth::F32})
        CHECK(both.apart(blur, patchy_picture({83, 60}, depth, Alpha::Varied)) == 0);
}

TEST_CASE("buffers in place of images follow each sampler", "[pipeline][slow]") {
    if (!puts_buffers_for_images()) SKIP("only PoCL gets buffers for images");
    // Each band of rows has a sampler of its own, and reads from well outside the picture to well outside it.
    std::string arguments;
    std::string reads;
    int count = 0;
    for (const char* filter : {"nearest", "linear"}) {
        for (const std::string mode : {"pixels, edge", "pixels, border", "normalized, edge",
                                       "normalized, border", "normalized, repeat", "normalized, mirror"}) {
            arguments += fmt::format("sampler_t s{},  //: @sampler({}, {})\n", count, filter, mode);
            reads += fmt::format("if (at.y / 8 == {0}) v = read_imagef(src, s{0}, place{1});\n", count++,
                                 mode.starts_with("pixels") ? " * (float2)(40, 96)" : "");
        }
    }
    const Stage sampling = stage_from_text(fmt::format(R"(kernel void sample(read_only image2d_t src,
        {} write_only image2d_t dst) {{
            const int2 at = (int2)(get_global_id(0), get_global_id(1));
            const float2 place = (float2)(at.x * 0.0831f - 1.107f, at.y % 8 * 0.3377f - 0.6731f);
            float4 v = 0;
            {} write_imagef(dst, at, v);
        }})",
                                                       arguments, reads));
    CHECK(BothKinds().apart(sampling, patchy_picture({40, 96}, Depth::F32, Alpha::Varied)) < 1e-6);
}

TEST_CASE("a kernel that cannot take buffers gets images, and the timings tell which",
          "[pipeline][cli][slow]") {
    if (!puts_buffers_for_images()) SKIP("only PoCL gets buffers for images");
    const std::string copy = R"(kernel void copy(read_only image2d_t src, write_only image2d_t dst) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(dst, at, read_imagef(src, at));
    })";
    const Image image = patchy_picture({20, 10});
    BothKinds both;
    CHECK(both.apart(stage_from_text("//: @native_images\n" + copy), image, false) == 0);
    // As buffers, these two functions would be one.
    CHECK(both.apart(stage_from_text(
                         "__attribute__((overloadable)) int way(read_only image2d_t a) { return 0; }\n"
                         "__attribute__((overloadable)) int way(write_only image2d_t a) { return 1; }\n" +
                         copy),
                     image, false) == 0);

    const Scratch folder;
    Words command{"run",      folder.write("in.png", image),
                  "-f",       folder.write("copy.cl", copy),
                  "-o",       folder / "out.png",
                  "--timings"};
    CHECK_THAT(run_klens(command).out, MENTIONS("ran as buffers"));
    command.emplace_back("--native-images");
    CHECK_THAT(run_klens(command).out, MENTIONS("copy") && !MENTIONS("buffers"));
}

}  // namespace klens::test
