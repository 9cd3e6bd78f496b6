#include <fmt/format.h>

#include "catch.hpp"
#include "image/samples.hpp"
#include "reference/reference.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

/// The ten tones of the Monk Skin Tone Scale, by Ellis Monk (2019), CC BY 4.0.
constexpr std::array<unsigned, 10> monk_tones{0xf6ede4, 0xf3e7db, 0xf7ead0, 0xeadaba, 0xd7bd96,
                                              0xa07e56, 0x825c43, 0x604134, 0x3a312a, 0x292420};

/// An sRGB colour with `stops` more light.
Rgba exposed(unsigned colour, double stops) {
    Rgba result{0, 0, 0, 1};
    for (unsigned c = 0; c < 3; ++c) {
        const double light =
            std::exp2(stops) * std::pow(((colour >> (16 - 8 * c) & 255U) / 255.0 + 0.055) / 1.055, 2.4);
        result.at(c) = light > 0.0031308 ? 1.055 * std::pow(light, 1 / 2.4) - 0.055 : 12.92 * light;
    }
    return result;
}

struct Area {
    int x, y, width, height;
};

double mean_over(Area area, const std::function<double(int, int)>& value) {
    double sum = 0;
    for (int i = 0; i < area.width * area.height; ++i)
        sum += value(area.x + i % area.width, area.y + i / area.width);
    return sum / (area.width * area.height);
}

/// Of a patch with a camera's worth of noise.
double mask_of(Runner& runner, const Rgba& colour) {
    const Image mask = runner.apply(flat_picture({48, 48}, Depth::U8, colour),
                                    chain_of({"noise:amount=0.004", "skin_smooth:view=mask"}));
    return mean_over({0, 0, 48, 48}, [&](int x, int y) { return get_pixel(mask, x, y)[0]; });
}

/// How far pixels are from the mean of their neighbours.
double fine_detail(const Image& image, Area area) {
    return mean_over(area, [&](int x, int y) {
        const auto green = [&](int dx, int dy) { return get_pixel(image, x + dx, y + dy)[1]; };
        return std::abs(green(0, 0) - (green(-1, 0) + green(1, 0) + green(0, -1) + green(0, 1)) / 4);
    });
}

}  // namespace

TEST_CASE("the skin mask takes every Monk tone, from two stops under to one over", "[kernels]") {
    Runner runner(test_context());
    for (std::size_t tone = 0; tone < monk_tones.size(); ++tone) {
        for (const double stops : {-2.0, -1.0, 0.0, 0.5, 1.0}) {
            const Rgba colour = exposed(monk_tones.at(tone), stops);
            if (colour[2] > 0.95) continue;  // Nearly white, as the manual warns.
            INFO("tone " << tone + 1 << " at " << stops << " stops");
            CHECK(mask_of(runner, colour) > 0.9);
        }
    }
}

TEST_CASE("the skin mask leaves out other colours", "[kernels]") {
    Runner runner(test_context());
    for (const unsigned colour :
         {0x87b5e5U, 0x4a7a36U, 0x808080U, 0xfafafaU, 0x0c0c0eU, 0xd01818U, 0xf07000U, 0x8050a0U}) {
        INFO(fmt::format("#{:06x}", colour));
        CHECK(mask_of(runner, exposed(colour, 0)) < 0.05);
    }
}

TEST_CASE("skin_smooth with its extras off is the classic recipe", "[kernels]") {
    const Image image = patchy_picture({53, 37});
    const Image smooth =
        reference::apply(image, "bilateral:mode=channel,radius=5,sigma_space=3,sigma_range=0.1");
    Image classic(image.size(), Depth::F32);
    for (int i = 0; i < 53 * 37; ++i) {
        Rgba pixel = get_pixel(image, i % 53, i / 53);
        for (std::size_t c = 0; c < 3; ++c)
            pixel.at(c) = 0.2 * pixel.at(c) + 0.8 * get_pixel(smooth, i % 53, i / 53).at(c);
        set_pixel(classic, i % 53, i / 53, pixel);
    }
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    CHECK(largest_difference(runner.apply(image, chain_of({"skin_smooth:mask=0,texture=0,sharpen=0"})),
                             classic) <= 0.52 / 255);
}

TEST_CASE("skin_smooth calms the portrait's skin, and keeps pores, eyes, hair and background", "[kernels]") {
    Runner runner(test_context());
    const Image photo = portrait();
    const Image ours = runner.apply(photo, chain_of({"skin_smooth:sharpen=0"}));
    const Image classic = runner.apply(photo, chain_of({"skin_smooth:mask=0,texture=0,sharpen=0"}));
    const Area cheek{238, 114, 14, 12};
    CHECK(fine_detail(ours, cheek) < 0.75 * fine_detail(photo, cheek));
    CHECK(fine_detail(ours, cheek) > 1.2 * fine_detail(classic, cheek));
    for (const Area crisp : {Area{196, 97, 16, 9}, Area{205, 28, 40, 20}, Area{130, 330, 60, 50}}) {
        INFO("at " << crisp.x << ", " << crisp.y);
        CHECK(fine_detail(ours, crisp) > 0.9 * fine_detail(photo, crisp));
        CHECK(fine_detail(classic, crisp) < 0.9 * fine_detail(photo, crisp));
    }
}

}  // namespace klens::test
