#include "catch.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

TEST_CASE("noise has the stated spread, and no pattern", "[kernels]") {
    Runner runner(test_context());
    const Image flat = flat_picture({256, 256}, Depth::F32, {0, 0, 0, 0.5});
    for (const std::string spec : {"noise:amount=0.1", "noise:amount=0.1,kind=uniform"}) {
        const Image noisy = runner.apply(flat, chain_of({spec}));
        const Image other = runner.apply(flat, chain_of({spec + ",seed=2"}));
        std::array<double, 6> means{};
        for (int i = 0; i < 255 * 255; ++i) {
            const auto [x, y] = std::pair(i % 255, i / 255);
            const double red = get_pixel(noisy, x, y)[0] / 0.1;
            const std::array partners{red,
                                      1.0,
                                      get_pixel(noisy, x, y)[1] / 0.1,
                                      get_pixel(noisy, x + 1, y)[0] / 0.1,
                                      get_pixel(noisy, x, y + 1)[0] / 0.1,
                                      get_pixel(other, x, y)[0] / 0.1};
            for (std::size_t k = 0; k < means.size(); ++k) means.at(k) += red * partners.at(k) / (255 * 255);
        }
        for (std::size_t k = 0; k < means.size(); ++k)
            CHECK(means.at(k) == Approx(k == 0 ? 1 : 0).margin(0.02));
        CHECK(runner.apply(flat, chain_of({spec})) == noisy);
    }
}

TEST_CASE("resize reaches its longest sides, and refuses what is too large", "[kernels]") {
    Runner runner(test_context(Form::Cpu));
    const Rgba colour{0.2, 0.4, 0.6, 1};
    const Image flat = flat_picture({35, 21}, Depth::U8, colour);
    CHECK(runner.apply(flat, chain_of({"resize:width=32768,height=2"})) ==
          flat_picture({32768, 2}, Depth::U8, colour));
    CHECK(runner.apply(flat, chain_of({"resize:width=2,height=32768"})) ==
          flat_picture({2, 32768}, Depth::U8, colour));
    CHECK(runner.apply(flat_picture({32768, 2}, Depth::U8, colour), chain_of({"resize:width=1"})) ==
          flat_picture({1, 1}, Depth::U8, colour));
    CHECK_THROWS_WITH(runner.apply(flat, chain_of({"resize:width=32768"})),
                      MENTIONS("resize: these settings call for a size of 32768x19661"));
}

TEST_CASE("blend keeps highlights bright in float pictures", "[kernels]") {
    Runner runner(test_context());
    for (const char* spec : {"blend:mode=screen", "blend:mode=overlay"})
        CHECK(get_pixel(runner.apply(flat_picture({3, 2}, Depth::F32, {4, 4, 4, 1}), chain_of({spec})), 1,
                        1)[0] > 4);
}

TEST_CASE("blend lays the original over the stages before it, whatever their size", "[kernels]") {
    Runner runner(test_context());
    const Image image = flat_picture({40, 20}, Depth::U8, {0.2, 0.4, 1, 1});
    CHECK(runner.apply(image, chain_of({"invert", "resize", "blend:opacity=0.25"})) ==
          flat_picture({20, 10}, Depth::U8, {0.65, 0.55, 0.25, 1}));
}

}  // namespace klens::test
