#include <cmath>

#include "analysis/analyzer.hpp"
#include "analysis/device_choice.hpp"
#include "catch.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"
#include "reference/reference.hpp"
#include "support/process.hpp"

namespace klens::test {
namespace {

struct Measuring {
    explicit Measuring(Form form) : context(test_context(form)), transfers(context), analyzer(context) {}

    Metrics compare(const Image& a, const Image& b) {
        return analyzer.compare(transfers.upload(a), transfers.upload(b));
    }

    Context context;
    Transfers transfers;
    Analyzer analyzer;
};

}  // namespace

TEST_CASE("PSNR and SSIM agree with scikit-image", "[analysis]") {
    const char* python =
        std::getenv("KLENS_PYTHON") != nullptr ? std::getenv("KLENS_PYTHON") : "/usr/bin/python3";
    if (Process({python, "-c", "import skimage"}).wait().status != 0) SKIP("scikit-image is not installed");
    const Scratch folder;
    Measuring gpu(Form::Gpu);
    Measuring cpu(Form::Cpu);
    const std::vector<std::pair<Image, Image>> pairs{
        {portrait(), convert_depth(reference::apply(portrait(), "gaussian:sigma=1"), Depth::U8)},
        {patchy_picture({451, 300}), patchy_picture({451, 300}, Depth::U8, Alpha::Opaque, 2)},
        {patchy_picture({11, 12}), flat_picture({11, 12}, Depth::U8, {0.9, 0.9, 0.9, 1})}};
    for (const auto& [a, b] : pairs) {
        const Json expected = Process({python, test_file("engine/skimage_metrics.py"),
                                       folder.write("a.png", a), folder.write("b.png", b)})
                                  .wait()
                                  .json();
        for (Measuring* form : {&gpu, &cpu}) {
            const Metrics metrics = form->compare(a, b);
            CHECK(metrics.psnr.value() == Approx(expected["psnr"].get<double>()).margin(1e-3).epsilon(0));
            CHECK(metrics.ssim.value() == Approx(expected["ssim"].get<double>()).margin(1e-4).epsilon(0));
            CHECK(metrics.max_diff == Approx(largest_difference(a, b)));
        }
    }
}

TEST_CASE("the worst pixel is found, and equal pictures are equal", "[analysis]") {
    Measuring measuring(GENERATE(Form::Gpu, Form::Cpu));
    const Image a = flat_picture({333, 257}, Depth::U8, {0.2, 0.4, 0.6, 1});
    Image b = a;
    const Metrics same = measuring.compare(a, convert_depth(a, Depth::U16));
    CHECK((!same.psnr && same.ssim == 1.0 && same.max_diff == 0));

    set_pixel(b, 332, 256, {0.2, 0.4, 0.6, 251 / 255.0});
    const Metrics alpha_only = measuring.compare(a, b);
    CHECK((!alpha_only.psnr && alpha_only.max_diff == 4 / 255.0 && alpha_only.worst_x == 332 &&
           alpha_only.worst_y == 256));
    CHECK(alpha_only.max_diff_text() == "4/255");

    for (const auto& [x, y] : {std::pair(300, 70), std::pair(17, 71), std::pair(301, 70)})
        set_pixel(b, x, y, {0.2, 0, 0.6, 1});
    const Metrics tie = measuring.compare(a, b);
    CHECK((tie.worst_x == 300 && tie.worst_y == 70));
    CHECK(tie.psnr.value() == Approx(-10 * std::log10(3 * 0.4 * 0.4 / (3 * 333 * 257))));

    const Metrics tiny = measuring.compare(flat_picture({1, 1}, Depth::U8, {0, 0, 0, 1}),
                                           flat_picture({1, 1}, Depth::U8, {1, 1, 1, 1}));
    CHECK((!tiny.ssim && tiny.psnr == Approx(0).margin(1e-5)));
    CHECK_THROWS_WITH(measuring.compare(a, patchy_picture({3, 2})), MENTIONS("differ in size"));
}

TEST_CASE("NaN counts as a difference on one side only", "[analysis]") {
    Measuring measuring(GENERATE(Form::Gpu, Form::Cpu));
    const Image clean = patchy_picture({30, 20}, Depth::F32);
    Image spoilt = clean;
    set_pixel(spoilt, 7, 9, {NAN, INFINITY, 0, 1});
    CHECK(measuring.compare(spoilt, spoilt).max_diff == 0);
    const Metrics metrics = measuring.compare(clean, spoilt);
    CHECK((metrics.max_diff == 1 && metrics.worst_x == 7 && std::isfinite(metrics.psnr.value()) &&
           std::isfinite(metrics.ssim.value())));
    CHECK(measuring.analyzer.histogram(measuring.transfers.upload(spoilt)).not_finite == 2);
}

TEST_CASE("the histogram counts every pixel once", "[analysis]") {
    Measuring measuring(GENERATE(Form::Gpu, Form::Cpu));
    for (const Size size : {Size{1, 1}, Size{531, 300}}) {
        const Image image = patchy_picture(size);
        Histogram expected;
        const std::span<const std::uint8_t> values = channels<std::uint8_t>(image);
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (i % 4 != 3) ++expected.levels.at(i % 4).at(values[i]);
        }
        CHECK(measuring.analyzer.histogram(measuring.transfers.upload(image)).levels == expected.levels);
    }
}

TEST_CASE("the default device is the one measured fastest, and is remembered", "[analysis]") {
    const Scratch cache;
    const std::vector<Device> devices{{.index = 0, .name = "big", .identity = "big 1"},
                                      {.index = 1, .name = "broken", .identity = "broken 1"},
                                      {.index = 2, .name = "quick", .identity = "quick 1"}};
    std::vector<std::string> measured;
    const DeviceMeasure measure = [&](const Device& device, const ContextOptions&) {
        if (device.name == "broken") throw Error("it hangs");
        measured.push_back(device.identity);
        return Milliseconds(device.identity == "quick 1" ? 1 : 5);
    };
    const ContextOptions options{.cache_directory = cache.path()};
    CHECK(fastest_device(std::span(devices).first(1), options, measure).name == "big");
    CHECK(measured.empty());
    CHECK(fastest_device(devices, options, measure).name == "quick");
    CHECK(fastest_device(devices, options, measure).name == "quick");
    CHECK(measured.size() == 2);

    std::vector<Device> updated = devices;
    updated[2].identity = "quick 2";
    CHECK(fastest_device(updated, options, measure).name == "big");
    cache.write("measurements.json", "{ damaged");
    CHECK(fastest_device(devices, options, measure).name == "quick");
    CHECK_THROWS_WITH(fastest_device(std::vector{devices[1], devices[1]}, options, measure),
                      MENTIONS("broken: it hangs"));
}

}  // namespace klens::test
