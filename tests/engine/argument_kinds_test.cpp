// Each kind of argument, on a device. The expected values are worked out here.
#include <fmt/format.h>

#include <numeric>

#include "analysis/output_array.hpp"
#include "analysis/result_audit.hpp"
#include "catch.hpp"
#include "graph/preset.hpp"
#include "image/npy.hpp"
#include "image/pixels.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

using Numbers = std::vector<double>;

const std::string work_item =
    "const int x = get_global_id(0), y = get_global_id(1); const int2 at = (int2)(x, y);";

/// What `body` leaves in `out`, which has that many floats. It runs once.
Numbers probed(const std::string& head, const std::string& arguments, const std::string& body,
               std::size_t count, std::vector<std::string> binds = {},
               const std::map<std::string, std::string>& settings = {},
               const Image& picture = Image({2, 2}, Depth::U8)) {
    binds.insert(binds.end(), {fmt::format("out=[{}] @output", count), "@global(1)"});
    Stage stage = stage_from_text(
        fmt::format("{}\nkernel void k(global float* out, {}\n) {{ {} }}", head, arguments, body), binds);
    for (const auto& [name, value] : settings) stage.set(name, value);
    Runner runner(test_context());
    runner.load(picture);
    return arrays_of(runner.run({stage}).passes).at(0)->numbers;
}

Image mapped(const Image& image, Size size, const std::function<Rgba(int, int)>& pixel) {
    Image result(size, image.depth());
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) set_pixel(result, x, y, pixel(x, y));
    }
    return result;
}

Image without_red(const Image& image) {
    return mapped(image, image.size(), [&](int x, int y) {
        Rgba pixel = get_pixel(image, x, y);
        pixel[0] = 0;
        return pixel;
    });
}

}  // namespace

TEST_CASE("structs are laid out as the device has them, by value and by pointer", "[bindings][slow]") {
    const std::string types = R"(typedef struct { char flag; float3 tint; } Inner;
        typedef struct __attribute__((packed)) { uchar a; int b; } Tight;
        typedef struct {
            short n;     //: -3 [-9, 9]
            Inner inner[2];
            long big;
            Tight tight;
            float knots[3];  //: (1, 2, 3)
        } Params;)";
    const std::string declared = GENERATE("Params p", "constant Params* q", "global const Params* q");
    const std::string name = declared.substr(declared.size() - 1);
    const std::string body =
        "out[0] = p.n; out[1] = p.inner[1].flag; out[2] = p.inner[1].tint.z; out[3] = p.big >> 32; out[4] = "
        "p.tight.b; out[5] = p.knots[2];";
    CHECK(probed(types, declared, (name == "q" ? "const Params p = *q;" : "") + body, 6,
                 {name + ".tight.b== 10 * width"},
                 {{name + ".inner[1].flag", "-7"},
                  {name + ".inner[1].tint", "1,2,0.5"},
                  {name + ".big", "21474836480"}}) == Numbers{-3, -7, 0.5, 5, 20, 3});
}

TEST_CASE("wide vectors, halves and doubles arrive whole", "[bindings]") {
    CHECK(probed("", "float16 m, uchar8 b, global const half* h",
                 "out[0] = m.sf; out[1] = b.s7; out[2] = vload_half(2, h);", 3, {"h=[3] = i / 8"},
                 {{"m", "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15.5"}, {"b", "1,2,3,4,5,6,7,200"}}) ==
          Numbers{15.5, 200, 0.25});
    if (!test_device().lists_extension("cl_khr_fp64")) SKIP("the device has no doubles");
    CHECK(probed("#pragma OPENCL EXTENSION cl_khr_fp64 : enable", "double2 d", "out[0] = (d.y - 1) * 0x1p40;",
                 1, {}, {{"d", fmt::format("0,{}", 1 + std::exp2(-40))}}) == Numbers{1});
}

TEST_CASE("tables come from files, into buffers and every kind of image", "[bindings]") {
    const Scratch folder;
    const std::string text = folder.write("t.csv", "\xEF\xBB\xBF# levels\r\n1, 2, 0xFFFFFFFF\r\n4, 5, 6\r\n");
    Numbers counting(24);
    std::iota(counting.begin(), counting.end(), 0);
    const std::string cube = folder.write("c.npy", encode_npy({{Scalar::Uint, 1, 2}, {2, 3, 4}, counting}));
    CHECK(probed("",
                 "global const uint* t, int n, read_only image1d_t line, read_only image2d_t flat, read_only "
                 "image3d_t volume, "
                 "read_only image2d_array_t layers, read_only image1d_array_t lines, read_only "
                 "image1d_buffer_t row",
                 "out[0] = t[2] == UINT_MAX; out[1] = n; out[2] = read_imagef(line, 3).x; out[3] = "
                 "read_imagef(flat, (int2)(2, 1)).w;"
                 "out[4] = read_imageui(volume, (int4)(3, 1, 1, 0)).x; out[5] = read_imagef(layers, "
                 "(int4)(1, 2, 1, 0)).x;"
                 "out[6] = read_imagef(lines, (int2)(1, 1)).x; out[7] = read_imagef(row, 2).x;",
                 8,
                 {"t=@file", "n== t_length", "line=[4] = i * i", "flat=@file", "volume=@file", "layers=@file",
                  "lines=@file", "row=[3] = -i"},
                 {{"t", text}, {"flat", cube}, {"volume", cube}, {"layers", cube}, {"lines", text}}) ==
          Numbers{1, 6, 9, 23, 19, 21, 5, -2});
    CHECK_THROWS_WITH(probed("", "global const uchar* t", "out[0] = t[1];", 1, {"t=@file"}, {{"t", text}}),
                      MENTIONS("holds 4294967295 as its number 3"));
    CHECK_THROWS_WITH(probed("", "global const uchar* t", "out[0] = t[1];", 1, {"t=@file"}),
                      MENTIONS("set t=FILE"));
}

TEST_CASE("samplers take each mode", "[bindings]") {
    const std::string body =
        "out[0] = read_imagef(t, a, (float2)(1.0f, 0.5f)).x; out[1] = read_imagef(t, b, (float2)(-3, 0)).x;"
        "out[2] = read_imagef(t, c, (float2)(1.125f, 0)).x; out[3] = read_imagef(t, d, (float2)(1.125f, "
        "0)).x;"
        "out[4] = read_imagef(t, e, (float2)(9, 0)).x;";
    CHECK(probed("", "read_only image2d_t t, sampler_t a, sampler_t b, sampler_t c, sampler_t d, sampler_t e",
                 body, 5,
                 {"t=[1, 4] = i + 1", "a=@sampler(linear)", "b=@sampler(border)",
                  "c=@sampler(normalized, repeat)", "d=@sampler(normalized, mirror)"}) ==
          Numbers{1.5, 0, 1, 4, 4});
}

TEST_CASE("a picture lies in an array as it is declared", "[bindings][slow]") {
    const Image pixel = flat_picture({3, 2}, Depth::U8, {1, 0.2, 0, 0.6});
    const auto [type, layout, indices, expected] =
        GENERATE(table<std::string, std::string, std::array<int, 3>, Numbers>({
            {"uchar", "@bgra", {0, 1, 3}, {0, 51, 153}},
            {"uint", "@argb", {0, 5, 5}, {0x0033ff99, 0x0033ff99, 0x0033ff99}},
            {"ushort", "@rgb @planar", {5, 6, 12}, {65535, 13107, 0}},
            {"short", "@rgb @range(-100, 100) @pitch(20) @offset(6)", {3, 14, 15}, {100, -60, -100}},
            {"float", "@gbr @range(255) @stride(5)", {15, 16, 17}, {51, 0, 255}},
            {"uchar", "@y(bt709, limited)", {0, 5, 5}, {94, 94, 94}},
            {"uchar", "@uv", {0, 1, 3}, {68, 234, 234}},
        }));
    INFO(layout);
    const Numbers got = probed(
        "", fmt::format("global const {}* in", type),
        fmt::format("out[0] = in[{}]; out[1] = in[{}]; out[2] = in[{}];", indices[0], indices[1], indices[2]),
        3, {"in=" + layout}, {}, pixel);
    for (std::size_t i = 0; i < 3; ++i) CHECK(std::abs(got[i] - expected[i]) < 1e-3);
}

TEST_CASE("a picture comes back from each kind of storage", "[bindings][slow]") {
    Runner runner(test_context());
    const Image image = patchy_picture({37, 19}, Depth::U8, Alpha::Varied);
    const std::string clear_red = "(float4)(0, 1, 1, 1) * ";
    const auto [arguments, body, layout] = GENERATE_COPY(table<std::string, std::string, std::string>({
        {"global const half* src, global half* dst, int n",
         "for (int c = 0; c < 4; ++c) { int i = (c * get_global_size(1) + y) * n + x; vstore_half(c == 2 ? 0 "
         ": vload_half(i, src), i, dst); }",
         "@bgra @planar @stride(40)"},
        {"read_only image2d_t src, write_only image2d_t dst, int n",
         "uint4 p = read_imageui(src, at); p.y = p.y < 256 ? p.y % 257 : 0; write_imageui(dst, at, p);",
         "@argb @range(65535)"},
        {"read_only image2d_array_t src, write_only image2d_array_t dst, int n",
         "write_imagef(dst, (int4)(at, 0, 0), " + clear_red + "read_imagef(src, (int4)(at, 0, 0)));",
         "@rgba"},
        {"read_only image3d_t src, write_only image2d_t dst, int n",
         "write_imagef(dst, at, " + clear_red + "read_imagef(src, (int4)(at, 0, 0)));", "@rgba"},
    }));
    INFO(arguments);
    const Stage stage =
        stage_from_text(fmt::format("kernel void k({}) {{ {} {} }}", arguments, work_item, body),
                        {"src=@input " + layout, "dst=@output " + layout, "n== src.stride"});
    CHECK(runner.apply(image, {stage}) == without_red(image));
}

TEST_CASE("a read_write image starts as the input, in the OpenCL C that has one", "[bindings]") {
    constexpr cl_device_info max_read_write_image_args = 0x104C;  // OpenCL 1.2's headers lack it.
    cl_uint most = 0;
    clGetDeviceInfo(test_device().handle(), max_read_write_image_args, sizeof most, &most, nullptr);
    if (most == 0) SKIP("the device has no read_write images");
    const Image image = patchy_picture({37, 19});
    const std::string text = "kernel void k(read_write image2d_t p) {" + work_item +
                             "write_imagef(p, at, (float4)(0, 1, 1, 1) * read_imagef(p, at)); }";
    CHECK(Runner(test_context()).apply(image, {stage_from_text(text, {}, GENERATE("", "-cl-std=CL3.0"))}) ==
          without_red(image));
}

TEST_CASE("planes are split, and joined again", "[bindings][slow]") {
    // Chroma is flat within each 2x2 block, so subsampling loses nothing.
    const Image blocks = patchy_picture({19, 10});
    const Image image =
        mapped(blocks, {37, 19}, [&](int x, int y) { return get_pixel(blocks, x / 2, y / 2); });
    const std::string text =
        "kernel void k(read_only image2d_t a, read_only image2d_t b, write_only image2d_t c, write_only "
        "image2d_t d) {" +
        work_item +
        "write_imagef(c, at, read_imagef(a, at).x); if (all(at < get_image_dim(d))) write_imagef(d, at, "
        "read_imagef(b, at)); }";
    const Stage stage = stage_from_text(text, {"a=@y(bt709)", "b=@uv(bt709)", "c=@y(bt709)", "d=@uv(bt709)"});
    CHECK(largest_difference(Runner(test_context()).apply(image, {stage}), image) < 2.1 / 255);
}

TEST_CASE("a transpose and a kernel that assumes its work-group run right", "[bindings]") {
    Runner runner(test_context());
    const Image image = patchy_picture({37, 19});
    const Image turned = mapped(image, {19, 37}, [&](int x, int y) { return get_pixel(image, y, x); });
    CHECK(runner.apply(image,
                       {stage_from_text(
                           "kernel void k(global const uint* in, global uint* out, int width, int height) {" +
                           work_item + "out[x * height + y] = in[y * width + x]; }")}) == turned);
    CHECK(runner.apply(image,
                       {stage_from_text("kernel void k(read_only image2d_t in, write_only image2d_t out) {"
                                        "int2 at = (int2)(get_group_id(0) * 16 + get_local_id(0), "
                                        "get_group_id(1) * 16 + get_local_id(1));"
                                        "write_imagef(out, at, read_imagef(in, at)); }")}) == image);
}

TEST_CASE("a signature follows the device's macros and the form", "[bindings][slow]") {
    const Form form = GENERATE(Form::Gpu, Form::Cpu);
    const Context context = test_context(form);
    Stage stage = stage_from_text(R"(#include "klens.h"
        #ifdef cl_khr_fp16
        typedef short Step;
        #else
        typedef long Step;
        #endif
        kernel void k(Input src, Output dst, Step step  //: 3
        #if KLENS_CPU
            , float on_cpu) {  //: 0.5
            const float level = on_cpu;
        #else
            , int on_gpu) {  //: 7
            const float level = on_gpu;
        #endif
            const Pixels p = {level, step, sizeof step, 1.0f};
            store(dst, item_x(), item_y(), p);
        })");
    stage.set("on_cpu", "0.25");
    stage.set("step", "-5");
    CHECK(
        get_pixel(Runner(context).apply(Image({2, 2}, Depth::F32), {stage}), 1, 1) ==
        Rgba{form == Form::Cpu ? 0.25 : 7, -5, context.device.lists_extension("cl_khr_fp16") ? 2.0 : 8.0, 1});
}

TEST_CASE("a signature that the driver reads otherwise is refused", "[bindings]") {
    // Only the reader has this file.
    const Stage stage = stage_from_text(
        "kernel void k(write_only image2d_t dst\n#if __has_include(\"/klens/prelude.h\")\n, int "
        "extra\n#endif\n) {}");
    CHECK_THROWS_WITH(Runner(test_context()).apply(Image({2, 2}, Depth::U8), {stage}),
                      MENTIONS("reads the arguments of k as (dst, extra)"));
}

TEST_CASE("a -D can be a control or a tunable", "[bindings][slow]") {
    Runner runner(test_context());
    Stage stage = stage_from_text(
        "enum { LOW = 2, HIGH = 9 };\nkernel void k(write_only image2d_t dst) { int list[N];"
        "write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), (float4)(sizeof list, GAIN, MODE, "
        "TILE)); }",
        {"N=[1, 9]", "GAIN=[0, 4]", "MODE={LOW, HIGH}", "TILE=@tune(4, 8)"},
        "-D N=3 -D GAIN=0.5f -D MODE=LOW -D TILE=4");
    const auto pixel = [&] { return get_pixel(runner.apply(Image({2, 2}, Depth::F32), {stage}), 1, 1); };
    CHECK(pixel() == Rgba{12, 0.5, 2, 4});
    stage.set("N", "5");
    stage.set("GAIN", "2");
    stage.set("MODE", "HIGH");
    stage.tuning = Tuning{{{"TILE", 8}}};
    CHECK(pixel() == Rgba{20, 2, 9, 8});
}

TEST_CASE("a version 1 launch file and a version 2 preset run", "[bindings]") {
    const Image image = patchy_picture({37, 19});
    const Image expected = mapped(image, image.size(), [&](int x, int y) {
        const Rgba p = get_pixel(image, x, y);
        return Rgba{p[0] / 4, p[1] / 4, p[2] / 4 + 0.25, 1};
    });
    const Chain preset = load_preset(test_file("data/preset-v2.json"));
    for (const Chain& chain : {Chain{parse_spec(test_file("data/version-1.launch").string())}, preset}) {
        CHECK(largest_difference(Runner(test_context()).apply(image, chain), expected) < 1.01 / 255);
        CHECK(chain[0].guesses().empty());
    }
    const Scratch folder;
    save_preset(preset, folder / "again.json");
    CHECK(load_preset(folder / "again.json") == preset);
}

TEST_CASE("unwritten pixels, NaN and heavy clipping are reported", "[bindings][slow]") {
    const auto [body, warning] = GENERATE(table<std::string, std::string>({
        {"dst[i] = src[i];", ""},
        {"if (x < 30) dst[i] = src[i];", "leaves 133 of 703 pixels, first at (30, 0), unwritten"},
        {"dst[i] = x == 2 ? sqrt(-1 - src[i]) : src[i];",
         "NaN or infinity in 19 of 703 pixels, first at (2, 0)"},
        {"dst[i] = 255 - src[i];", "--bind 'src=@range(255)' --bind 'dst=@range(255)'"},
        {"dst[i] = src[i] / 255;", "black everywhere"},
        {"dst[i] = (float4)(src[i].y, 0, 0, 1);", "--bind 'dst=@gray'"},
        {"dst[i] = src[i] * gains[x % 4];", "beyond an array"},
    }));
    Runner runner(test_context());
    runner.load(patchy_picture({37, 19}));
    const Stage stage = stage_from_text(
        "kernel void k(global const float4* src, global float4* dst, int width, constant float* gains) {" +
            work_item + "int i = y * width + x;" + body + "}",
        {"gains=[3] = 1"});
    const std::vector<std::string> warnings = audit_results(runner, {stage, parse_spec("invert")}, Depth::U8);
    REQUIRE(warnings.size() == (warning.empty() ? 0 : 1));
    for (const std::string& found : warnings) CHECK_THAT(found, MENTIONS(warning));
}

}  // namespace klens::test
