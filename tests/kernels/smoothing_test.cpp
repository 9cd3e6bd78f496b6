#include <fmt/format.h>

#include "catch.hpp"
#include "image/samples.hpp"
#include "reference/reference.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

TEST_CASE("bilateral leaves alone a flat picture, and any picture at sigma_range 0", "[kernels][slow]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    for (const auto& [depth, alpha] :
         {std::pair(Depth::U8, Alpha::Opaque), std::pair(Depth::F32, Alpha::Varied)}) {
        for (const std::string mode : {"bilateral:mode=joint", "bilateral:mode=channel"}) {
            INFO(mode << ", " << depth_name(depth));
            const Image flat =
                flat_picture({37, 13}, depth, {0.123, 0.997, 0.5, alpha == Alpha::Opaque ? 1 : 0.7});
            CHECK(runner.apply(flat, chain_of({mode})) == flat);
            const Image busy = patchy_picture({37, 13}, depth, alpha);
            CHECK(runner.apply(busy, chain_of({mode + ",sigma_range=0"})) == busy);
        }
    }
}

TEST_CASE("a huge value or a NaN reaches as far as the window and no further", "[kernels][slow]") {
    const auto [spec, reach] =
        GENERATE(table<std::string, int>({{"gaussian", 9}, {"box", 3}, {"box:radius=40", 40}}));
    INFO(spec);
    Runner runner(test_context());
    for (const double spike : {1e30, std::nan("")}) {
        Image image = flat_picture({200, 200}, Depth::F32, {0.25, 0.25, 0.25, 0.5});
        set_pixel(image, 70, 70, {spike, 0, 0, 1});
        const Image result = runner.apply(image, chain_of({spec}));
        CHECK_FALSE(get_pixel(result, 70 + reach, 70 + reach)[0] < 1000);
        for (const auto& [x, y] : {std::pair(71 + reach, 70), std::pair(70, 71 + reach),
                                   std::pair(69 - reach, 70), std::pair(70, 69 - reach)})
            CHECK(get_pixel(result, x, y)[0] == Approx(0.25));
    }
}

TEST_CASE("wide windows are right across tiles and bands", "[kernels][slow]") {
    const Image image = patchy_picture({1100, 61});
    for (const std::string spec : {"box:radius=37", "gaussian:sigma=9"}) {
        const Image expected = reference::apply(image, spec);
        for (const Form form : {Form::Gpu, Form::Cpu})
            CHECK(largest_difference(Runner(test_context(form)).apply(image, chain_of({spec})), expected) <=
                  0.6 / 255);
    }
}

TEST_CASE("bilateral_fast is as close to the exact filter as the manual says", "[kernels]") {
    Runner runner(test_context());
    const Image photo = runner.apply(portrait(), chain_of({"resize"}));
    for (const int sigma : {4, 10}) {
        const Image exact = runner.apply(
            photo, chain_of({fmt::format("bilateral:mode=channel,radius=32,sigma_space={}", sigma)}));
        const Image fast =
            runner.apply(photo, chain_of({fmt::format("bilateral_fast:sigma_space={}", sigma)}));
        CHECK(psnr(exact, fast) > 44);
    }
}

TEST_CASE("the denoisers at their defaults remove noise at its default", "[kernels]") {
    Runner runner(test_context());
    const Image noisy = runner.apply(portrait(), chain_of({"noise"}));
    CHECK(psnr(portrait(), noisy) == Approx(26.5).margin(0.5));
    for (const auto& [spec, least] :
         {std::pair("nlmeans", 32), std::pair("guided", 29), std::pair("median", 28)}) {
        INFO(spec);
        CHECK(psnr(portrait(), runner.apply(noisy, chain_of({spec}))) > least);
    }
}

TEST_CASE("the GPU form's tiles are right up to their largest radius, and across their seams",
          "[kernels][slow]") {
    Runner runner(test_context(Form::Gpu));
    const Image image = patchy_picture({70, 215});
    for (const char* spec :
         {"gaussian:sigma=4", "gaussian:sigma=4.1", "box:radius=4", "box:radius=12", "box:radius=13",
          "bilateral:radius=1", "bilateral:radius=3,mode=channel,sigma_range=1"}) {
        INFO(spec);
        CHECK(largest_difference(runner.apply(image, {parse_spec(spec)}), reference::apply(image, spec)) <=
              0.6 / 255);
    }
}

}  // namespace klens::test
