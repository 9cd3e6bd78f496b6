#include <fmt/format.h>

#include "kernels/agreement.hpp"
#include "support/reference.hpp"

namespace klens::test {

TEST_CASE("gaussian agrees with its reference", "[kernels]") {
    check_everywhere(GENERATE(Form::Gpu, Form::Cpu), "gaussian",
                     [](const Image& image) { return reference::gaussian(image, 3); });
}

TEST_CASE("gaussian is right at the ends of its range, general and specialised", "[kernels]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    for (const bool general : {true, false}) {
        for (const double sigma : {0.0, 0.34, 100.0}) {
            check_agreement(runner, chain_of({fmt::format("gaussian:sigma={}", sigma)}),
                            patchy_picture({19, 4}),
                            [&](const Image& image) { return reference::gaussian(image, sigma); },
                            {.interactive = general});
        }
    }
}

TEST_CASE("gaussian reaches ceil of 3 sigma and no further", "[kernels]") {
    Image impulse = flat_picture({21, 1}, Depth::F32, {0, 0, 0, 1});
    set_pixel(impulse, 10, 0, {1000, 1000, 1000, 1});
    const Image result = Runner(test_context()).apply(impulse, chain_of({"gaussian:sigma=1.1"}));
    CHECK(get_pixel(result, 10, 0)[0] > 300);  // Floats are not clamped.
    CHECK(get_pixel(result, 14, 0)[0] > 0);
    CHECK(get_pixel(result, 15, 0)[0] == 0);
}

TEST_CASE("gaussian takes no colour from transparent pixels", "[kernels]") {
    check_no_bleeding(GENERATE(Form::Gpu, Form::Cpu), "gaussian");
}

}  // namespace klens::test
