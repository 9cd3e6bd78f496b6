#include <cstring>

#include "catch.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

TEST_CASE("fast gray is the integer formula for every 8-bit colour", "[kernels]") {
    Image colours({4096, 4096}, Depth::U8);
    Image expected = colours;
    std::uint8_t* in = channels<std::uint8_t>(colours).data();
    std::uint8_t* out = channels<std::uint8_t>(expected).data();
    for (unsigned colour = 0; colour < 1U << 24U; ++colour, in += 4, out += 4) {
        in[0] = colour & 255U, in[1] = (colour >> 8U) & 255U, in[2] = colour >> 16U;
        out[0] = out[1] = out[2] = (38U * in[0] + 75U * in[1] + 15U * in[2]) >> 7U;
        in[3] = out[3] = 255;
    }
    for (const Form form : {Form::Gpu, Form::Cpu}) {
        const Image result = Runner(test_context(form)).apply(colours, chain_of({"gray:weights=fast"}));
        CHECK(std::memcmp(result.bytes().data(), expected.bytes().data(), expected.bytes().size()) == 0);
    }
}

TEST_CASE("tonemap gives 16-bit sRGB for floats, however they are scaled", "[kernels]") {
    Runner runner(test_context());
    for (const double light : {1e-4, 1.0, 3000.0}) {
        const Image gray = flat_picture({40, 30}, Depth::F32, {light, light, light, 0.5});
        const Image shown = runner.apply(gray, chain_of({"tonemap:curve=reinhard"}));
        CHECK(shown.depth() == Depth::U16);
        CHECK(get_pixel(shown, 7, 7)[1] == Approx(0.4269).margin(1e-3));  // 0.18 / 1.18, encoded.
        const Image linear = runner.apply(gray, chain_of({"tonemap:curve=reinhard,linear=true"}));
        CHECK(linear.depth() == Depth::F32);
        CHECK(get_pixel(linear, 7, 7)[1] == Approx(0.18 / 1.18).epsilon(1e-4));
    }
}

TEST_CASE("lut applies curves, a domain, and curves before a lattice", "[kernels]") {
    const std::string curves = "0 1 0\n0.8 0.5 0.5\n1 0 1\n";
    const std::string rotation = "0 0 0\n0 1 0\n0 0 1\n0 1 1\n1 0 0\n1 1 0\n1 0 1\n1 1 1\n";  // RGB to BRG.
    const std::vector<std::pair<std::string, Rgba>> cases{
        {"LUT_1D_SIZE 3\n" + curves, {0.4, 0.25, 1, 0.5}},
        {"LUT_1D_SIZE 3\nDOMAIN_MIN -0.25 0 0\nDOMAIN_MAX 0.75 3 6\n" + curves, {0.8, 0.75, 0.25, 0.5}},
        {"LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 2\n" + rotation, {0.75, 0.125, 0.375, 0.5}},
        {"LUT_1D_SIZE 3\nLUT_3D_SIZE 2\n" + curves + rotation, {1, 0.4, 0.25, 0.5}}};
    const Scratch folder;
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    for (const auto& [text, expected] : cases) {
        INFO(text);
        const Image result = runner.apply(flat_picture({3, 2}, Depth::F32, {0.25, 0.75, 1.5, 0.5}),
                                          chain_of({"lut:file=" + folder.write("a.cube", text)}));
        CHECK(largest_difference(result, flat_picture({3, 2}, Depth::F32, expected)) < 1e-6);
    }
}

}  // namespace klens::test
