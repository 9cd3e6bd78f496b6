// docs/filters.md lists these tolerances.
#include <opencv2/imgproc.hpp>
#include <opencv2/photo.hpp>

#include "catch.hpp"
#include "image/samples.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

using Peer = std::function<void(const cv::Mat& in, cv::Mat& out)>;

cv::Mat rgb_of(Image image) {
    cv::Mat rgb;
    cv::cvtColor(cv::Mat(image.size().height, image.size().width, CV_8UC4, image.bytes().data()), rgb,
                 cv::COLOR_RGBA2RGB);
    return rgb;
}

struct Agreement {
    double levels = 1;  ///< The largest difference, of 255.
    int margin = 0;     ///< The border that is left out, where OpenCV mirrors the picture.
};

void check_against(const std::string& spec, const Image& image, const Peer& peer, Agreement agreement = {}) {
    INFO(spec);
    const cv::Mat ours = rgb_of(Runner(test_context()).apply(image, chain_of({spec})));
    cv::Mat theirs;
    peer(rgb_of(image), theirs);
    REQUIRE(ours.size() == theirs.size());
    const cv::Rect inside(agreement.margin, agreement.margin, ours.cols - 2 * agreement.margin,
                          ours.rows - 2 * agreement.margin);
    CHECK(cv::norm(ours(inside), theirs(inside), cv::NORM_INF) <= agreement.levels);
}

/// For what OpenCV does to one channel.
Peer on_gray(const Peer& peer) {
    return [peer](const cv::Mat& in, cv::Mat& out) {
        cv::Mat gray;
        cv::cvtColor(in, gray, cv::COLOR_RGB2GRAY);
        peer(gray, out);
        cv::cvtColor(out.clone(), out, cv::COLOR_GRAY2RGB);
    };
}

Image filtered_portrait(std::string_view spec) {
    return Runner(test_context()).apply(portrait(), chain_of({spec}));
}

constexpr int edge = cv::BORDER_REPLICATE;

}  // namespace

TEST_CASE("smoothing filters agree with OpenCV", "[opencv]") {
    const Image noisy = filtered_portrait("noise");
    check_against("bilateral", noisy,
                  [](auto& in, auto& out) { cv::bilateralFilter(in, out, 11, 25.5, 3, edge); });
    check_against("gaussian", noisy, [](auto& in, auto& out) {
        cv::GaussianBlur(in, out, {19, 19}, 3, 3, edge);
    });
    for (const int r : {1, 7, 100}) {
        check_against("box:radius=" + std::to_string(r), noisy, [&](auto& in, auto& out) {
            cv::blur(in, out, {2 * r + 1, 2 * r + 1}, {-1, -1}, edge);
        });
    }
    for (const int r : {1, 2, 3}) {
        check_against("median:radius=" + std::to_string(r), noisy,
                      [&](auto& in, auto& out) { cv::medianBlur(in, out, 2 * r + 1); }, {0});
    }
    check_against("nlmeans:patch=3", noisy,
                  [](auto& in, auto& out) { cv::fastNlMeansDenoising(in, out, 0.06 * 255, 7, 11); }, {2, 8});
}

TEST_CASE("detail filters agree with OpenCV", "[opencv]") {
    const cv::Mat square = cv::Mat::ones(13, 13, CV_8U);
    check_against("erode:radius=6", portrait(), [&](auto& in, auto& out) { cv::erode(in, out, square); },
                  {0});
    check_against("dilate:radius=6", portrait(), [&](auto& in, auto& out) { cv::dilate(in, out, square); },
                  {0});
    check_against("convolve:matrix=1 2 -1; 0 3 -4", portrait(),
                  [](auto& in, auto& out) {
                      cv::filter2D(in, out, -1, cv::Matx23f(1, 2, -1, 0, 3, -4), {-1, -1}, 0, edge);
                  },
                  {0});
    check_against("sobel:channels=true", portrait(), [](auto& in, auto& out) {
        cv::Mat across;
        cv::Mat down;
        cv::Sobel(in, across, CV_32F, 1, 0, 3, 0.25, 0, edge);
        cv::Sobel(in, down, CV_32F, 0, 1, 3, 0.25, 0, edge);
        cv::magnitude(across, down, across);
        across.convertTo(out, CV_8U);
    });
    check_against("canny:sigma=0,low=0.05,high=0.2", filtered_portrait("gray"),
                  on_gray([](auto& in, auto& out) { cv::Canny(in, out, 0.05 * 1020, 0.2 * 1020, 3, true); }),
                  {0});
}

TEST_CASE("tone filters agree with OpenCV", "[opencv]") {
    const Image gray = filtered_portrait("gray");
    check_against("gray", portrait(), on_gray([](auto& in, auto& out) { out = in; }));
    check_against("invert", portrait(), [](auto& in, auto& out) { cv::bitwise_not(in, out); }, {0});
    check_against("threshold:level=0.4", gray,
                  on_gray([](auto& in, auto& out) { cv::threshold(in, out, 102, 255, cv::THRESH_BINARY); }),
                  {0});
    check_against("threshold:method=otsu", gray,
                  on_gray([](auto& in, auto& out) { cv::threshold(in, out, 0, 255, cv::THRESH_OTSU); }), {0});
    check_against("clahe", gray, on_gray([](auto& in, auto& out) {
                      cv::createCLAHE(2, {8, 8})->apply(in, out);
                  }));
}

TEST_CASE("resize and blend agree with OpenCV", "[opencv]") {
    const auto resized = [](cv::Size size, int method) {
        return [=](const cv::Mat& in, cv::Mat& out) { cv::resize(in, out, size, 0, 0, method); };
    };
    check_against("resize:width=200,height=311,method=area", portrait(), resized({200, 311}, cv::INTER_AREA));
    for (const auto& [name, method] :
         {std::pair("bilinear", cv::INTER_LINEAR), std::pair("bicubic", cv::INTER_CUBIC),
          std::pair("lanczos", cv::INTER_LANCZOS4)}) {
        check_against(std::string("resize:width=700,height=901,method=") + name, portrait(),
                      resized({700, 901}, method));
    }
    const Scratch folder;
    const Image chart = test_chart(portrait().size());
    check_against("blend:opacity=0.3,with=" + folder.write("chart.png", chart), portrait(),
                  [&](auto& in, auto& out) { cv::addWeighted(in, 0.7, rgb_of(chart), 0.3, 0, out); });
}

}  // namespace klens::test
