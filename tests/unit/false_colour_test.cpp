#include "image/false_colour.hpp"
#include "catch.hpp"

namespace klens::test {
namespace {

FalseColour colours_for(const std::vector<Rgba>& pixels) {
    Image picture({static_cast<int>(pixels.size()), 1}, Depth::F32);
    for (std::size_t x = 0; x < pixels.size(); ++x) set_pixel(picture, static_cast<int>(x), 0, pixels[x]);
    return false_colour_for(extremes_of(picture));
}

}  // namespace

TEST_CASE("floats get the colours and the range that suit them", "[image]") {
    using enum FalseColour::Kind;
    CHECK(colours_for({{0.25, 0.5, 1, 1}, {0, 0, 0, 0}}).is_plain());
    CHECK(colours_for({{0, 0, 0, 0}}).is_plain());
    CHECK(colours_for({{-2, -2, -2, 1}, {1, 1, 1, 1}, {NAN, NAN, NAN, 1}}) == FalseColour{Signed, -2, 2});
    CHECK(colours_for({{300, 0, 0, 1}, {INFINITY, 0, 0, 1}}) == FalseColour{Heat, 0, 300});
    CHECK(colours_for({{3, -4, 0, 1}, {1, 1, 0, 1}}) == FalseColour{Wheel, 0, 5});
    CHECK(colours_for({{-0.25, 0.5, 2, 1}}) == FalseColour{Stretched, -0.25, 2});
    CHECK(colours_for({{-0.25, 0.125, 0.25, 1}}) == FalseColour{Stretched, -0.25, 0.25});

    const FalseColour wheel{Wheel, 0, 2};
    CHECK(wheel({0, 0}) == Rgba{1, 1, 1, 1});
    CHECK(wheel({2, 0}) == Rgba{1, 0, 0, 1});
    CHECK(wheel({-1, 0}) == Rgba{0.5, 1, 1, 1});
    CHECK(FalseColour{Signed, -2, 2}({0}) == Rgba{1, 1, 1, 1});
}

}  // namespace klens::test
