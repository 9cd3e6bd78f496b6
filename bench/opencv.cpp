#include "entrant.hpp"

#ifdef KLENS_HAS_OPENCV
#include <fmt/format.h>

#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/photo.hpp>

namespace klens::bench {
namespace {

using Call = std::function<void(cv::InputArray, cv::OutputArray)>;

Call call_for(Work work, int channels) {
    constexpr int edge = cv::BORDER_REPLICATE;
    const auto denoising = [](int patch, int search) -> Call {
        return [=](auto& in, auto& out) {
            cv::fastNlMeansDenoising(in, out, 0.06F * 255, 2 * patch + 1, 2 * search + 1);
        };
    };
    switch (work) {
        case Work::Bilateral:
            return channels == 3
                       ? Call([](auto& in, auto& out) { cv::bilateralFilter(in, out, 11, 25.5, 3, edge); })
                       : Call();
        case Work::Gaussian:
            return [](auto& in, auto& out) { cv::GaussianBlur(in, out, {19, 19}, 3, 3, edge); };
        case Work::Box: return [](auto& in, auto& out) { cv::blur(in, out, {15, 15}, {-1, -1}, edge); };
        case Work::Median: return [](auto& in, auto& out) { cv::medianBlur(in, out, 5); };
        case Work::NlMeans: return channels == 3 ? denoising(1, 5) : Call();
        case Work::WideNlMeans: return channels == 3 ? denoising(3, 10) : Call();
        case Work::Gray:
            return [channels](auto& in, auto& out) {
                cv::cvtColor(in, out, channels == 3 ? cv::COLOR_RGB2GRAY : cv::COLOR_RGBA2GRAY);
            };
        default: return {};
    }
}

template <typename Matrix>
Entrant entrant_for(const std::string& name, const Call& call, Samples samples, Size size) {
    const auto pair = std::make_shared<std::array<Matrix, 2>>();
    cv::Mat(size.height, size.width, CV_8UC(samples.channels), samples.bytes.data()).copyTo(pair->front());
    const auto run = [pair, call] {
        call(pair->front(), pair->back());
        if (std::is_same_v<Matrix, cv::UMat>) cv::ocl::finish();
    };
    const auto result = [pair] {
        cv::Mat host;
        pair->back().copyTo(host);
        return Samples{{host.datastart, host.dataend}, host.channels()};
    };
    return {fmt::format("OpenCV {} {}, {} channels", CV_VERSION, name, samples.channels), run, result};
}

}  // namespace

Entrants opencv_entrants(Work work, const Image& picture, const Device& device) {
    // Read at OpenCV's first use of OpenCL.
    setenv("OPENCV_OPENCL_DEVICE",
           fmt::format(":{}:{}", device.is_cpu() ? "CPU" : "GPU", device.name).c_str(), 0);
    Entrants entrants;
    for (const int channels : {3, 4}) {
        const Call call = call_for(work, channels);
        if (!call) continue;
        const Samples samples = samples_of(picture, channels);
        entrants.push_back(entrant_for<cv::Mat>(fmt::format("on {} threads", cv::getNumThreads()), call,
                                                samples, picture.size()));
        if (cv::ocl::useOpenCL())
            entrants.push_back(entrant_for<cv::UMat>("OpenCL", call, samples, picture.size()));
    }
    for (Entrant& entrant : entrants) {
        if (work == Work::Gray) entrant.name += ", 1 out";
    }
    return entrants;
}

}  // namespace klens::bench
#else
klens::bench::Entrants klens::bench::opencv_entrants(Work /*work*/, const Image& /*picture*/,
                                                     const Device& /*device*/) {
    return {};
}
#endif
