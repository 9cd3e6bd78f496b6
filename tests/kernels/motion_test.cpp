#include <random>

#include "catch.hpp"
#include "klens/engine.hpp"
#include "reference/reference.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

Image last_of(Runner& runner, const Chain& chain, const std::vector<Image>& frames) {
    for (std::size_t i = 0; i < frames.size(); ++i) {
        runner.load(frames[i]);
        runner.run(chain, {.moment = {static_cast<std::int64_t>(i)}, .keeps_history = true});
    }
    return runner.result();
}

Image glider_at(int left, int top) {
    Image cells = flat_picture({24, 12}, Depth::U8, {0, 0, 0, 1});
    for (const auto& [x, y] : {std::pair(1, 0), {2, 1}, {0, 2}, {1, 2}, {2, 2}})
        set_pixel(cells, left + x, top + y, {1, 1, 1, 1});
    return cells;
}

Image image_from(Size size, const std::function<Rgba(int, int)>& pixel, Depth depth = Depth::U8) {
    Image image(size, depth);
    for (int i = 0; i < size.width * size.height; ++i)
        set_pixel(image, i % size.width, i / size.width, pixel(i % size.width, i / size.width));
    return image;
}

Image with_noise(const Image& clean, double sigma, std::mt19937& random) {
    std::normal_distribution noise(0.0, sigma);
    return image_from(
        clean.size(),
        [&](int x, int y) {
            const Rgba p = get_pixel(clean, x, y);
            return Rgba{p[0] + noise(random), p[1] + noise(random), p[2] + noise(random), 1};
        },
        clean.depth());
}

/// A part of the photograph, moved rightwards and down. It is halved in size, so a move by halves of a pixel
/// is exact.
Image photograph_moved(Size size, double right, double down, Depth depth = Depth::U8) {
    static const reference::Picture whole(load_image("sample:portrait"));
    return image_from(
        size,
        [&](int x, int y) {
            return reference::sampled(whole, 2 * (x - right) + 40.5, 2 * (y - down) + 40.5);
        },
        depth);
}

double largest_deviation(const Image& result, const reference::Picture& expected) {
    return largest_difference(result, image_from(expected.size, expected, Depth::F32));
}

}  // namespace

TEST_CASE("a glider moves one cell in four frames, in the library too", "[kernels][time]") {
    Runner runner(test_context());
    CHECK(largest_difference(last_of(runner, chain_of({"life"}), std::vector(4, glider_at(14, 3))),
                             glider_at(15, 4)) == 0);

    Engine engine({.device = std::to_string(test_device().index)});
    Image shown;
    for (const int frame : {0, 1, 2, 2, 3}) {
        engine.set_frame(frame);
        shown = engine.apply({"life"}, glider_at(14, 3));
    }
    CHECK(largest_difference(shown, glider_at(15, 4)) == 0);
}

TEST_CASE("temporal_denoise gains 5 dB on a still scene, and a moving square leaves no trail",
          "[kernels][time][slow]") {
    Runner runner(test_context());
    std::mt19937 random(3);
    const Image scene = photograph_moved({200, 160}, 0, 0);
    const Chain chain = chain_of({"temporal_denoise"});
    for (const double sigma : {0.02, 0.05, 0.1}) {
        std::vector<Image> frames(16);
        for (Image& frame : frames) frame = with_noise(scene, sigma, random);
        const double gain = psnr(last_of(runner, chain, frames), scene) - psnr(frames.back(), scene);
        CAPTURE(sigma, gain);
        CHECK(gain > 5);
    }
    // A square of 24 pixels goes 4 a frame, and has just left the columns from 64 to 80.
    for (const double contrast : {0.4, 0.08}) {
        std::vector<Image> frames;
        for (int left = 20; left <= 80; left += 4) {
            const auto pixel = [&](int x, int y) {
                const double level = x >= left && x < left + 24 && y >= 20 && y < 44 ? 0.4 + contrast : 0.4;
                return Rgba{level, level, level, 1};
            };
            frames.push_back(with_noise(image_from({128, 64}, pixel), 0.05, random));
        }
        const Image result = last_of(runner, chain, frames);
        for (const int from : {64, 68, 72, 76, 100}) {
            double sum = 0;
            for (int i = 0; i < 4 * 24; ++i)
                sum += reference::luma(get_pixel(result, from + i % 4, 20 + i / 4)) - 0.4;
            CAPTURE(contrast, from);
            CHECK(std::abs(sum / (4 * 24) - (from == 100 ? contrast : 0)) < 0.015);
        }
    }
}

TEST_CASE("temporal_denoise and optical_flow agree with their references over several frames",
          "[kernels][time][slow]") {
    std::mt19937 random(4);
    std::vector<Image> frames;
    for (const double right : {0.0, 0.0, 0.0, 0.5, 0.5, 2.0})
        frames.push_back(with_noise(photograph_moved({75, 53}, right, -right / 2, Depth::F32), 0.03, random));
    const std::vector<reference::Picture> pictures(frames.begin(), frames.end());
    for (const Form form : {Form::Cpu, Form::Gpu}) {
        Runner runner(test_context(form));
        const Stage denoise = parse_spec("temporal_denoise:noise=0.03,frames=4");
        CHECK(largest_deviation(last_of(runner, {denoise}, frames),
                                reference::temporal_denoise(pictures, reference::Settings(denoise))) < 1e-5);
        for (const std::string settings : {"", "finest=0,iterations=2"}) {
            const Stage flow = parse_spec("optical_flow:result=vectors," + settings);
            CHECK(largest_deviation(
                      last_of(runner, {flow}, frames),
                      reference::optical_flow(pictures[4], pictures[5], reference::Settings(flow))) < 1e-3);
        }
    }
}

TEST_CASE("optical_flow finds a photograph's shift within a quarter of a pixel", "[kernels][time][slow]") {
    Runner runner(test_context());
    const Size size{210, 200};
    const Scratch folder;
    for (const auto& [right, down] : {std::pair(0.5, 0.0), {3.0, -2.0}, {-7.5, 5.5}, {14.0, 9.5}}) {
        const std::vector frames{photograph_moved(size, 0, 0), photograph_moved(size, right, down)};
        const Image flow = last_of(runner, chain_of({"optical_flow:result=vectors"}), frames);
        double sum = 0;
        for (int i = 0; i < 170 * 160; ++i) {
            const Rgba found = get_pixel(flow, 20 + i % 170, 20 + i / 170);
            sum += std::hypot(found[0] - right, found[1] - down);
        }
        CAPTURE(right, down);
        CHECK(sum / (170 * 160) < 0.25);
        const Image from_file = runner.apply(
            frames[1], chain_of({"optical_flow:result=vectors,from=" + folder.write("a.png", frames[0])}));
        CHECK(largest_difference(flow, from_file) == 0);
    }
}

}  // namespace klens::test
