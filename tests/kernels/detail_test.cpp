#include "catch.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

TEST_CASE("canny follows a faint edge from a strong one, however far", "[kernels]") {
    // A faint band that winds down the picture: its outline is one edge, about 9,000 pixels long.
    Image winding = flat_picture({300, 260}, Depth::U8, {0.4, 0.4, 0.4, 1});
    for (int y = 8; y < 256; ++y) {
        for (int x = 8; x < 292; ++x) {
            const bool turn = y / 16 % 2 == 0 ? x < 16 : x >= 284;
            if (y / 8 % 2 == 1 || turn) set_pixel(winding, x, y, {0.52, 0.52, 0.52, 1});
        }
    }
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    const auto edges_in = [&](int top, int bottom) {
        const Image edges = runner.apply(winding, chain_of({"canny:high=0.15"}));
        double count = 0;
        for (int i = top * 300; i < bottom * 300; ++i) count += get_pixel(edges, i % 300, i / 300)[0];
        return count;
    };
    CHECK(edges_in(0, 260) == 0);
    // Its far end brightens gently, so that the outline stays in one piece.
    for (int x = 100; x < 200; ++x) {
        const double level = 0.52 + 0.3 * (1 - std::abs(x - 150) / 50.0);
        for (int y = 248; y < 256; ++y) set_pixel(winding, x, y, {level, level, level, 1});
    }
    CHECK(edges_in(0, 20) > 500);
}

}  // namespace klens::test
