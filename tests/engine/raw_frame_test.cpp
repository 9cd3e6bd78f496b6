#include <random>

#include "catch.hpp"
#include "reference/reference.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

const std::array<std::string, 3> matrix_names{"bt601", "bt709", "bt2020"};
const std::array<std::string, 2> range_names{"full", "limited"};

/// Where a pixel's Y, Cb and Cr lie in a frame, written out for each layout.
std::array<int, 3> sample_places(std::string_view layout, Size size, int x, int y) {
    const int pairs = (size.width + 1) / 2;
    const int pair = y * pairs + x / 2;
    if (layout == "uyvy") return {4 * pair + 1 + 2 * (x % 2), 4 * pair, 4 * pair + 2};
    if (layout == "yuyv") return {4 * pair + 2 * (x % 2), 4 * pair + 1, 4 * pair + 3};
    const int lumas = size.width * size.height;
    const int square = y / 2 * pairs + x / 2;
    if (layout == "nv12") return {y * size.width + x, lumas + 2 * square, lumas + 2 * square + 1};
    return {y * size.width + x, lumas + square, lumas + pairs * ((size.height + 1) / 2) + square};
}

double byte_at(const std::string& frame, int index) {
    return static_cast<unsigned char>(frame.at(index));
}

std::string random_bytes(std::size_t count) {
    std::mt19937 random(3);
    std::string bytes(count, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
}

double packing_error(Runner& runner, const Image& image, const RawFormat& format) {
    runner.load(image);
    runner.run({}, {}, format);
    const std::string frame = runner.result_frame();
    const reference::Picture picture(image);
    const Size size = image.size();
    const bool packed = format.layout.chroma_rows == 1;
    const auto levels = [&](int x, int y, Size block) {
        return reference::to_ycbcr(reference::block_mean(picture, x, y, block),
                                   matrix_names.at(static_cast<std::size_t>(format.matrix)),
                                   range_names.at(static_cast<std::size_t>(format.range)));
    };
    double worst = 0;
    int last = 0;
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width + (packed ? size.width % 2 : 0); ++x) {
            const std::array<int, 3> places = sample_places(format.layout.name, size, x, y);
            for (std::size_t i = 0; i < 3; ++i) {
                const double wanted = levels(x, y, i == 0 ? Size{1, 1} : Size{2, packed ? 1 : 2}).at(i);
                worst = std::max(worst, std::abs(byte_at(frame, places.at(i)) - wanted));
                last = std::max(last, places.at(i));
            }
        }
    }
    CHECK(std::ssize(frame) == last + 1);
    return worst;
}

double unpacking_error(Runner& runner, Size size, const RawFormat& format) {
    const std::string frame = random_bytes(format.layout.frame_bytes(size));
    runner.load(frame, size, format);
    runner.run({});
    Image expected(size, Depth::F32);
    for (int i = 0; i < size.width * size.height; ++i) {
        const auto [y, u, v] = sample_places(format.layout.name, size, i % size.width, i / size.width);
        set_pixel(expected, i % size.width, i / size.width,
                  reference::from_ycbcr({byte_at(frame, y), byte_at(frame, u), byte_at(frame, v)},
                                        matrix_names.at(static_cast<std::size_t>(format.matrix)),
                                        range_names.at(static_cast<std::size_t>(format.range))));
    }
    return 255 * largest_difference(runner.result(), expected);
}

}  // namespace

TEST_CASE("YUV frames follow the standards' formulas in both directions", "[frames][slow]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    for (const char* name : {"uyvy", "yuyv", "nv12", "i420"}) {
        for (int i = 0; i < 6; ++i) {
            const RawFormat format{raw_layout(name), static_cast<ColourMatrix>(i % 3),
                                   static_cast<ColourRange>(i / 3)};
            for (const Size size : {Size{1, 1}, Size{2, 2}, Size{3, 5}, Size{64, 4}, Size{67, 7}}) {
                CAPTURE(name, i, size.width, size.height);
                CHECK(packing_error(runner, patchy_picture(size), format) <= 0.501);
                CHECK(unpacking_error(runner, size, format) <= 0.505);
            }
        }
    }
    Image glaring = patchy_picture({9, 3}, Depth::F32);
    set_pixel(glaring, 4, 1, {7, -1, 0.5, 1});
    CHECK(packing_error(runner, glaring, {raw_layout("uyvy")}) <= 0.501);
}

TEST_CASE("RGB frames keep every byte, in their own order", "[frames]") {
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    const Size size{37, 3};
    const std::string frame = random_bytes(4 * size.area());
    runner.load(frame, size, RawFormat{raw_layout("rgba")});
    runner.run({});
    const Image picture = runner.result();
    CHECK(std::string(reinterpret_cast<const char*>(picture.bytes().data()), frame.size()) == frame);

    std::string swapped = frame;
    for (std::size_t i = 0; i < frame.size(); i += 4) std::swap(swapped[i], swapped[i + 2]);
    runner.run({}, {}, RawFormat{raw_layout("bgra")});
    CHECK(runner.result_frame() == swapped);
    runner.load(swapped, size, RawFormat{raw_layout("bgra")});
    runner.run({}, {}, RawFormat{raw_layout("rgba")});
    CHECK(runner.result_frame() == frame);
}

TEST_CASE("premultiplied frames are divided exactly, for every level and alpha", "[frames]") {
    std::string frame;
    std::string valid;
    Image straight({256, 256}, Depth::F32);
    for (int alpha = 0; alpha < 256; ++alpha) {
        for (int level = 0; level < 256; ++level) {
            const std::array bytes{level, level / 2, 255 - level, alpha};
            const auto share = [&](int i) {
                return alpha == 0 ? 0 : std::min(bytes.at(i) / static_cast<double>(alpha), 1.0);
            };
            set_pixel(straight, level, alpha, {share(2), share(1), share(0), alpha / 255.0});
            for (const int byte : bytes) {
                frame += static_cast<char>(byte);
                valid += static_cast<char>(std::min(byte, alpha));
            }
        }
    }
    const RawFormat format{raw_layout("bgra-premultiplied")};
    Runner runner(test_context(GENERATE(Form::Gpu, Form::Cpu)));
    runner.load(frame, {256, 256}, format);
    runner.run({});
    CHECK(255 * largest_difference(runner.result(), straight) <= 0.503);
    runner.run({}, {}, format);
    CHECK((runner.result_frame() == valid));
}

TEST_CASE("the yuv filter shows what a raw frame holds", "[frames]") {
    Runner runner(test_context());
    const Image image = patchy_picture({53, 37});
    for (const auto& [layout, chroma] : {std::pair("uyvy", "422"), std::pair("nv12", "420")}) {
        const RawFormat format{raw_layout(layout), ColourMatrix::Bt709, ColourRange::Limited};
        const Image preview =
            runner.apply(image, chain_of({std::string("yuv:matrix=bt709,range=limited,chroma=") + chroma}));
        runner.run({}, {}, format);
        runner.load(runner.result_frame(), image.size(), format);
        runner.run({});
        CHECK(psnr(runner.result(), preview) > 70);
    }
}

}  // namespace klens::test
