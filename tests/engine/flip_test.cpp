#include "reference/flip.hpp"

#include <numeric>

#include "analysis/analyzer.hpp"
#include "catch.hpp"
#include "image/difference.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

Image drawn_by(Size size, const std::function<std::array<int, 3>(int, int)>& levels) {
    Image image(size, Depth::U8);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            const auto [r, g, b] = levels(x, y);
            set_pixel(image, x, y, {r / 255.0, g / 255.0, b / 255.0, 1});
        }
    }
    return image;
}

/// Patches that span twelve stops.
Image radiant_picture(Size size, unsigned seed) {
    Image image = patchy_picture(size, Depth::F32, Alpha::Opaque, seed);
    for (std::size_t i = 0; i < channels<float>(image).size(); ++i) {
        if (i % 4 != 3)
            channels<float>(image)[i] *=
                std::exp2(static_cast<float>(i / 4 % size.width) * 12 / static_cast<float>(size.width) - 6);
    }
    return image;
}

struct FlipRun {
    explicit FlipRun(Form form) : context(test_context(form)) {}

    Metrics compare(const Image& a, const Image& b, std::optional<Rect> region = {}) {
        const Surface surface = make_surface(context, {a.size(), Depth::U16, context.form()});
        const Metrics metrics =
            analyzer.compare(transfers.upload(a), transfers.upload(b), {region, true, &surface});
        map = transfers.download(surface);
        return metrics;
    }

    Context context;
    Transfers transfers{context};
    Analyzer analyzer{context};
    Image map;
};

}  // namespace

TEST_CASE("FLIP agrees with NVIDIA's tool, and with its definition at each pixel", "[analysis][slow]") {
    FlipRun run(GENERATE(Form::Gpu, Form::Cpu));
    const auto mean = [&](const auto& a, const auto& b) {
        return run.compare(drawn_by({128, 96}, a), drawn_by({128, 96}, b)).flip.value();
    };
    const auto ramp = [](int mask) {
        return [mask](int x, int y) {
            return std::array{2 * x & mask, (x + y) & mask, (255 - 2 * y) & mask};
        };
    };
    const auto squares = [](int shift) {
        return [shift](int x, int y) {
            const int level = ((x + 128 - shift) % 128 / 8 + y / 8) % 2 * 255;
            return std::array{level, level, level};
        };
    };
    // The means that version 1.6 of that tool gives.
    CHECK(mean(
              [](int, int) {
                  return std::array{128, 128, 128};
              },
              [](int, int) {
                  return std::array{160, 128, 128};
              }) == Approx(0.296682).margin(5e-5).epsilon(0));
    CHECK(mean(ramp(255), ramp(224)) == Approx(0.322301).margin(5e-5).epsilon(0));
    CHECK(mean(squares(0), squares(1)) == Approx(0.323045).margin(5e-5).epsilon(0));
    CHECK(mean(ramp(255), ramp(255)) == 0);

    for (const auto& [a, b] :
         {std::pair(patchy_picture({53, 37}), patchy_picture({53, 37}, Depth::U8, Alpha::Varied, 2)),
          std::pair(patchy_picture({1, 1}), patchy_picture({1, 1}, Depth::U8, Alpha::Opaque, 2)),
          std::pair(radiant_picture({45, 31}, 1), radiant_picture({45, 31}, 2))}) {
        const std::vector<double> expected = reference::flip_errors(a, b);
        CHECK(run.compare(a, b).flip == Approx(std::accumulate(expected.begin(), expected.end(), 0.0) /
                                               static_cast<double>(expected.size()))
                                            .margin(2e-5)
                                            .epsilon(0));
        double worst = 0;
        for (int i = 0; i < std::ssize(expected); ++i)
            worst = std::max(
                worst, std::abs(get_pixel(run.map, i % a.size().width, i / a.size().width)[0] - expected[i]));
        CHECK(worst < 1e-3);
    }

    Image spoilt = radiant_picture({45, 31}, 1);
    set_pixel(spoilt, 3, 3, {NAN, INFINITY, -1, 1});
    for (const Image& clean : {spoilt, flat_picture({45, 31}, Depth::F32, {0, 0, 0, 1})}) {
        const double flip = run.compare(clean, radiant_picture({45, 31}, 2)).flip.value();
        CHECK((flip > 0 && flip <= 1));
    }
}

TEST_CASE("a region's scores are those of cropped copies, and the mean of its part of FLIP's map",
          "[analysis]") {
    FlipRun run(GENERATE(Form::Gpu, Form::Cpu));
    // Taller than a band of rows.
    const Image a = patchy_picture({40, 4200});
    const Image b = patchy_picture(a.size(), Depth::U8, Alpha::Opaque, 2);
    run.compare(a, b);
    const Image whole_map = run.map;
    const Rect part{7, 4070, 29, 61};
    const Metrics inside = run.compare(a, b, part);
    CHECK(largest_difference(run.map, whole_map) < 1e-4);
    const Image map = cropped(whole_map, part);
    double sum = 0;
    for (std::size_t i = 0; i < part.size().area(); ++i) sum += channels<std::uint16_t>(map)[4 * i] / 65535.0;
    CHECK(inside.flip == Approx(sum / static_cast<double>(part.size().area())).margin(1e-5));

    const Metrics alone = run.compare(cropped(a, part), cropped(b, part));
    CHECK((inside.psnr == Approx(psnr(cropped(a, part), cropped(b, part))) &&
           inside.ssim == Approx(alone.ssim.value())));
    CHECK((inside.worst_x == alone.worst_x + part.x && inside.worst_y == alone.worst_y + part.y));
    CHECK(inside.differing_pixels == difference_between(cropped(a, part), cropped(b, part)).pixels);
    CHECK_THROWS_WITH(run.compare(a, b, Rect{40, 0, 5, 5}), MENTIONS("outside"));
}

}  // namespace klens::test
