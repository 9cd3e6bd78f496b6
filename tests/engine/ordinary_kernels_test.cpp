// Kernels written for somebody else's host code, with none of our comments.
#include <fmt/format.h>

#include "catch.hpp"
#include "reference/reference.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

const std::string at = "const int2 at = (int2)(get_global_id(0), get_global_id(1));";

/// Each of these inverts R, G and B.
const std::map<std::string, std::string> inverters{
    {"uint images",
     "kernel void k(sampler_t s, write_only image2d_t out, read_only image2d_t in) {" + at +
         "uint4 p = read_imageui(in, s, at); p.xyz = 255 - p.xyz; write_imageui(out, at, p); }"},
    {"int images", "kernel void k(read_only image2d_t in, write_only image2d_t out, int rows, int cols) {" +
                       at +
                       "if (at.x >= cols || at.y >= rows) return; int4 p = read_imagei(in, at); p.xyz = 255 "
                       "- p.xyz; write_imagei(out, at, p); }"},
    {"FFmpeg's form",
     "__kernel void k(__write_only image2d_t dst, unsigned int index, __read_only image2d_t a, __read_only "
     "image2d_t b) {" +
         at + "write_imagef(dst, at, (float4)(1 + index - read_imagef(a, at).xyz, read_imagef(b, at).w)); }"},
    {"uchar4 arrays",
     "kernel void k(global uchar4* b, global uchar4* a, uint uiImageWidth) {" + at +
         "int i = at.y * uiImageWidth + at.x; b[i].xyz = (uchar)255 - a[i].xyz; b[i].w = a[i].w; }"},
    {"float4 arrays", "kernel void k(int2 size, const __global float4 * restrict a, global float4* b) {" +
                          at + "int i = at.y * size.x + at.x; b[i] = (float4)(1 - a[i].xyz, a[i].w); }"},
    {"one dimension, in place",
     "kernel void k(global uint* pixels, const ulong n) { size_t i = get_global_id(0); pixels[n - 1 - i] ^= "
     "0xffffffu; }"},
    {"a row an item",
     "kernel void k(global const uint* a, global uint* b, short w) {"
     "for (int x = 0; x < w; ++x) b[get_global_id(0) * w + x] = a[get_global_id(0) * w + x] ^ 0xffffffu; }"},
    {"a fixed group and no bounds check",
     "#define SIDE 8\n__attribute__((reqd_work_group_size(SIDE, SIDE, 1))) kernel void k(global const uint* "
     "a, global uint* b, int width) {" +
         at + "b[at.y * width + at.x] = a[at.y * width + at.x] ^ 0xffffffu; }"},
    {"rows first, by use",
     "kernel void k(global uint* a, global uint* b, int ww) { int i = get_global_id(0); int j = "
     "(int)get_global_id(1);"
     "b[ww * i + j] = a[ww * i + j] ^ 0xffffffu; }"},
    {"rows first, in an image",
     "kernel void k(read_only image2d_t a, write_only image2d_t b) { int y = get_global_id(0), x = "
     "get_global_id(1);"
     "float4 p = read_imagef(a, (int2)(x, y)); write_imagef(b, (int2)(x, y), (float4)(1 - p.xyz, p.w)); }"},
    {"columns first, misnamed",
     "kernel void k(read_only image2d_t a, write_only image2d_t b) { int row = get_global_id(0), col = "
     "get_global_id(1);"
     "float4 p = read_imagef(a, (int2)(row, col)); write_imagef(b, (int2)(row, col), (float4)(1 - p.xyz, "
     "p.w)); }"},
    {"pixels in ints",
     "kernel void k(global int* a, global int* b) { int i = get_global_id(0); b[i] = a[i] ^ (255 << 16 | "
     "0xffff); }"},
    {"macros",
     "#define IMAGE(access) __##access##_only image2d_t\n#define DEFINE(name, op) kernel void "
     "do_##name(IMAGE(read) a, \\\n"
     " IMAGE(write) b, real unused) { " +
         at +
         " float4 p = read_imagef(a, at); write_imagef(b, at, (float4)(op p.xyz, p.w)); }\n"
         "typedef float real;\n#if !defined(SIDE) && 1 > 2\nkernel void old(int x) {}\n#elif 0\n#error "
         "no\n#else\nDEFINE(it, 1 -)\n#endif\n"},
    {"a conditional signature",
     "kernel void k(\n#ifdef USE_BUFFERS\nglobal float* a,\n#else\nread_only image2d_t "
     "a,\n#endif\nwrite_only image2d_t b) {" +
         at + "float4 p = read_imagef(a, at); write_imagef(b, at, (float4)(1 - p.xyz, p.w)); }"},
};

}  // namespace

TEST_CASE("each kind of ordinary signature runs unchanged", "[pipeline]") {
    Runner runner(test_context());
    for (const auto& [kind, text] : inverters) {
        INFO(kind);
        const Stage stage = stage_from_text(text);
        for (const Size size : {Size{37, 19}, Size{1, 1}}) {
            const Image image = patchy_picture(size, Depth::U8, Alpha::Varied);
            CHECK(runner.apply(image, {stage}) ==
                  convert_depth(reference::apply(image, "invert"), Depth::U8));
        }
    }
}

TEST_CASE("arrays, images and built-ins mix in a chain, at any depth", "[pipeline][slow]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    const Stage bytes = stage_from_text(inverters.at("uchar4 arrays"));
    const Stage floats = stage_from_text(inverters.at("float4 arrays"));
    const Image image = patchy_picture({37, 19});
    CHECK(runner.apply(image, {bytes, floats, stage_from_text(inverters.at("uint images")), bytes}) == image);
    const Image deep = patchy_picture({37, 19}, Depth::U16);
    CHECK(runner.apply(deep, {floats, parse_spec("invert")}) == deep);
}

TEST_CASE("arrays of single numbers hold as many channels as the kernel's indices suggest", "[pipeline]") {
    Runner runner(test_context());
    const Image image = patchy_picture({37, 19});
    const auto check = [&](const std::string& arguments, const std::string& body, const Image& expected) {
        INFO(body);
        const Stage stage = stage_from_text("kernel void k(int width, " + arguments + "\n) {" + at +
                                            "int i = at.y * width + at.x;" + body + "}");
        CHECK(largest_difference(runner.apply(image, {stage}), expected) <= 0.51 / 255);
    };
    const Image negative = reference::apply(image, "invert");
    const Image gray = reference::apply(image, "gray");
    check("global uchar* a, global uchar* b",
          "i *= 3; b[i] = ~a[i]; b[i + 1] = ~a[i + 1]; b[i + 2] = ~a[i + 2];", negative);
    check("global float* in, global float* out, int channels",
          "for (int c = 0; c < channels; ++c) out[i * channels + c] = c == 3 ? 1 : 1 - in[i * channels + c];",
          negative);
    check("global const float* image, global float* result", "result[i] = image[i];", gray);
    check("global uchar4* rgba, global uchar* y",
          "y[i] = 0.299f * rgba[i].x + 0.587f * rgba[i].y + 0.114f * rgba[i].z + 0.5f;", gray);
    check("global float* a, //: @rgb\n global float* b //: @rgb",
          "for (int n = 3 * i; n < 3 * i + 3; ++n) b[n] = 1 - a[n];", negative);
    check("global uchar4* a, global uchar4* b, constant int* m //: (255 -1;) @matrix",
          "b[i] = convert_uchar4((int4)(m[0] + m[1] * convert_int3(a[i].xyz), 255));", negative);
    CHECK_THROWS_WITH(
        stage_from_text("kernel void k(global float* in, global float* out, global float* weights) {}"),
        MENTIONS("argument 'weights'") && MENTIONS("--bind 'weights=(1 2 1; 2 4 2; 1 2 1) @matrix'"));
}

TEST_CASE("numbers of every type become settings", "[pipeline]") {
    Stage stage = stage_from_text(
        "kernel void k(write_only image2d_t dst, uchar3 a, short b, long c, float w, int size) {" + at +
        "write_imagef(dst, at, (float4)(a.z, b, c >> 32, w * size)); }");
    for (const auto& [name, value] :
         {std::pair("a", "1,2,255"), {"b", "-32768"}, {"c", "-8589934592"}, {"w", "0.5"}, {"size", "3"}})
        stage.set(name, value);
    CHECK(get_pixel(Runner(test_context()).apply(Image({2, 2}, Depth::F32), {stage}), 1, 1) ==
          Rgba{255, -32768, -2, 1.5});
    CHECK_THROWS_AS(stage.set("a", "256"), UsageError);
}

TEST_CASE("pixels that a kernel skips are black, and stray reads do no harm", "[pipeline]") {
    Runner runner(test_context());
    const Image image = patchy_picture({1200, 40});
    runner.apply(image, {stage_from_text(inverters.at("uchar4 arrays"))});
    const Image result = runner.apply(
        image, {stage_from_text("kernel void k(global uchar4* a, global uchar4* b, int width) {" + at +
                                "int i = at.y * width + at.x; if (at.x > 0) b[i] = a[i - 3 * width]; }")});
    CHECK(get_pixel(result, 0, 9) == Rgba{0, 0, 0, 1});
    CHECK(get_pixel(result, 5, 9) == get_pixel(image, 5, 6));
}

TEST_CASE("a build error has the file, the line and its text", "[pipeline]") {
    const Scratch folder;
    folder.write("a.h", "\nfloat half_of(float x) { return x / twoo; }\n");
    const std::string path = folder.write(
        "a.cl", "#include \"a.h\"\nkernel void k(write_only image2d_t dst) { write_imageui(dst, 0, 0); }");
    CHECK_THROWS_WITH(Runner(test_context()).apply(patchy_picture({2, 2}), chain_of({path})),
                      MENTIONS("a.h:2:") && MENTIONS("return x / twoo;"));
}

TEST_CASE("what a host program would have supplied is asked for", "[pipeline]") {
    CHECK_THROWS_WITH(stage_from_text("kernel void k(write_only image2d_t dst, size_t n) {}"),
                      MENTIONS("mine.cl:1:") && MENTIONS("make it a uint"));
    CHECK_THROWS_WITH(
        Runner(test_context())
            .apply(patchy_picture({2, 2}),
                   {stage_from_text(
                       "kernel void k(write_only image2d_t dst) { write_imagef(dst, 0, MASK_SIZE); }")}),
        MENTIONS("-D MASK_SIZE=VALUE"));
}

}  // namespace klens::test
