#include <cstring>

#include "kernels/agreement.hpp"
#include "support/reference.hpp"

namespace klens::test {

TEST_CASE("gray agrees with its reference", "[kernels]") {
    const Form form = GENERATE(Form::Gpu, Form::Cpu);
    check_everywhere(form, "gray", [](const Image& image) {
        return reference::gray(image, {0.299, 0.587, 0.114});
    });
    check_everywhere(form, "gray:weights=bt709", [](const Image& image) {
        return reference::gray(image, {0.2126, 0.7152, 0.0722});
    });
    Runner runner(test_context(form));
    check_agreement(runner, chain_of({"gray:weights=fast"}), patchy_picture({17, 5}, Depth::U16),
                    [](const Image& image) {
                        return reference::gray(image, {38.0 / 128, 75.0 / 128, 15.0 / 128});
                    });
}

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

}  // namespace klens::test
