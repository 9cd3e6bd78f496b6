#include "entrant.hpp"

#ifdef KLENS_HAS_OPENCV
#include <fmt/format.h>

#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/photo.hpp>
#ifdef KLENS_HAS_OPENCV_CONTRIB
#include <opencv2/video/tracking.hpp>
#include <opencv2/ximgproc/edge_filter.hpp>
#endif

namespace klens::bench {
namespace {

constexpr int edge = cv::BORDER_REPLICATE;

/// A cv::Mat for the CPU, or a cv::UMat for OpenCL.
template <typename Matrix>
struct Pictures {
    Matrix in, second, out, a, b, c;
};

template <typename Matrix>
struct Call {
    std::string name;
    std::function<void(Pictures<Matrix>&)> run;
    std::string caveat;
};

template <typename Matrix>
Call<Matrix> window_call(const Row& row, int channels) {
    using P = Pictures<Matrix>;
    const int side = row.side();
    const cv::Size window(side, side);
    const cv::Mat square = cv::getStructuringElement(cv::MORPH_RECT, window);
    switch (row.work) {
        case Work::Bilateral:
            if (channels != 3) return {};
            return {"bilateralFilter", [=](P& p) { cv::bilateralFilter(p.in, p.out, side, 25.5, 3, edge); }};
        case Work::Box: return {"blur", [=](P& p) { cv::blur(p.in, p.out, window, {-1, -1}, edge); }};
        case Work::Dilate: return {"dilate", [=](P& p) { cv::dilate(p.in, p.out, square); }};
        case Work::Erode: return {"erode", [=](P& p) { cv::erode(p.in, p.out, square); }};
        case Work::Median: return {"medianBlur", [=](P& p) { cv::medianBlur(p.in, p.out, side); }};
#ifdef KLENS_HAS_OPENCV_CONTRIB
        case Work::Guided:
            if (channels != 3) return {};
            return {"guidedFilter", [radius = row.radius()](P& p) {
                        std::vector<Matrix> planes;
                        cv::split(p.in, planes);
                        for (Matrix& plane : planes)
                            cv::ximgproc::guidedFilter(plane, plane, plane, radius, 25.5 * 25.5);
                        cv::merge(planes, p.out);
                    }};
#endif
        default: return {};
    }
}

template <typename Matrix>
Call<Matrix> blurring_call(const Row& row, int channels) {
    using P = Pictures<Matrix>;
    const double sigma = row.setting("sigma");
    const auto blur = [sigma, side = row.side()](const Matrix& in, Matrix& out) {
        cv::GaussianBlur(in, out, {side, side}, sigma, sigma, edge);
    };
    if (row.work == Work::Gaussian)
        return {"GaussianBlur", [=](P& p) { blur(p.in, p.out); }, sigma > 5 ? "weights of 8 bits" : ""};
    if (row.work == Work::Unsharp) {
        return {"GaussianBlur`, `addWeighted", [=, amount = row.setting("amount")](P& p) {
                    blur(p.in, p.a);
                    cv::addWeighted(p.in, 1 + amount, p.a, -amount, 0, p.out);
                }};
    }
    const auto canny = [low = 1020 * row.setting("low"), high = 1020 * row.setting("high")](
                           const Matrix& in, Matrix& out) { cv::Canny(in, out, low, high, 3, true); };
    constexpr bool on_gpu = std::is_same_v<Matrix, cv::UMat>;
    if (channels == 1)
        return {"Canny", [=](P& p) { canny(p.in, p.out); },
                on_gpu ? "a limit on how far it follows a line" : ""};
    return {"cvtColor`, `GaussianBlur`, `Canny",
            [=](P& p) {
                cv::cvtColor(p.in, p.a, channels == 3 ? cv::COLOR_RGB2GRAY : cv::COLOR_RGBA2GRAY);
                blur(p.a, p.b);
                canny(p.b, p.out);
            },
            "rounding between its steps"};
}

template <typename Matrix>
Call<Matrix> tone_call(const Row& row, int channels) {
    using P = Pictures<Matrix>;
    switch (row.work) {
        case Work::Copy: return {"copyTo", [](P& p) { p.in.copyTo(p.out); }};
        case Work::Adjust:
            if (channels != 3) return {};
            return {"transform", [matrix = cv::Matx34f(row.colour_matrix().data())](P& p) {
                        cv::transform(p.in, p.out, matrix);
                    }};
        case Work::Levels:
            return {"convertTo",
                    [m = row.colour_matrix()](P& p) { p.in.convertTo(p.out, CV_8U, m[0], m[3]); }};
        case Work::Blend:
            return {"addWeighted", [](P& p) { cv::addWeighted(p.in, 0.5, p.second, 0.5, 0, p.out); }};
        case Work::Gray:
            return {"cvtColor", [=](P& p) {
                        cv::cvtColor(p.in, p.out, channels == 3 ? cv::COLOR_RGB2GRAY : cv::COLOR_RGBA2GRAY);
                    }};
        case Work::Invert: return {"bitwise_not", [](P& p) { cv::bitwise_not(p.in, p.out); }};
        case Work::Threshold:
            return {"threshold", [](P& p) { cv::threshold(p.in, p.out, 127, 255, cv::THRESH_BINARY); }};
        case Work::Otsu:
            return {"threshold", [](P& p) { cv::threshold(p.in, p.out, 0, 255, cv::THRESH_OTSU); }};
        case Work::Clahe: return {"CLAHE", [clahe = cv::createCLAHE(2)](P& p) { clahe->apply(p.in, p.out); }};
        case Work::Noise:
            return {"randn`, `add",
                    [=](P& p) {
                        p.a.create(p.in.size(), CV_16SC(channels));
                        cv::randn(p.a, cv::Scalar::all(0), cv::Scalar::all(0.05 * 255));
                        cv::add(p.in, p.a, p.out, cv::noArray(), CV_8U);
                    },
                    "other random numbers"};
        case Work::Tonemap:
            if (channels != 3) return {};
            return {"TonemapDrago",
                    [mapper = cv::createTonemapDrago(2.2F)](P& p) {
                        p.in.convertTo(p.a, CV_32F, 1.0 / 255, 0.001);
                        mapper->process(p.a, p.b);
                        p.b.convertTo(p.out, CV_8U, 255);
                    },
                    "another curve"};
        default: return {};
    }
}

template <typename Matrix>
Call<Matrix> call_for(const Job& job, int channels) {
    using P = Pictures<Matrix>;
    const Row& row = job.row;
    const auto resizing = [size = cv::Size(job.result_size.width, job.result_size.height)](int method) {
        return Call<Matrix>{"resize", [=](P& p) { cv::resize(p.in, p.out, size, 0, 0, method); }};
    };
    switch (row.work) {
        case Work::Bilateral:
        case Work::Box:
        case Work::Dilate:
        case Work::Erode:
        case Work::Guided:
        case Work::Median: return window_call<Matrix>(row, channels);
        case Work::Canny:
        case Work::Gaussian:
        case Work::Unsharp: return blurring_call<Matrix>(row, channels);
        case Work::Convolve:
            return {"filter2D", [matrix = cv::Matx33f(cv::Matx<int, 3, 3>(sharpening.data()))](P& p) {
                        cv::filter2D(p.in, p.out, -1, matrix, {-1, -1}, 0, edge);
                    }};
        case Work::NlMeans:
            if (channels != 3) return {};
            return {"fastNlMeansDenoising",
                    [](P& p) { cv::fastNlMeansDenoising(p.in, p.out, 0.06F * 255, 3, 11); }};
        case Work::ResizeArea: return resizing(cv::INTER_AREA);
        case Work::ResizeBilinear: return resizing(cv::INTER_LINEAR);
        case Work::ResizeLanczos4:
            return row.setting("antialias") == 0 ? resizing(cv::INTER_LANCZOS4) : Call<Matrix>();
        case Work::Sobel:
            return {"Sobel`, `magnitude", [](P& p) {
                        cv::Sobel(p.in, p.a, CV_32F, 1, 0, 3, 1, 0, edge);
                        cv::Sobel(p.in, p.b, CV_32F, 0, 1, 3, 1, 0, edge);
                        cv::magnitude(p.a, p.b, p.c);
                        p.c.convertTo(p.out, CV_8U, 0.25);
                    }};
        case Work::Life:
            // With the cell itself at half weight, it lives where the sum is from 5 to 7.
            return {"threshold`, `filter2D`, `inRange", [](P& p) {
                        cv::threshold(p.in, p.a, 127, 1, cv::THRESH_BINARY);
                        cv::filter2D(p.a, p.b, -1, cv::Matx33f(2, 2, 2, 2, 1, 2, 2, 2, 2), {-1, -1}, 0, edge);
                        cv::inRange(p.b, 5, 7, p.out);
                    }};
#ifdef KLENS_HAS_OPENCV_CONTRIB
        case Work::Flow:
            return {"DISOpticalFlow",
                    [flow = cv::DISOpticalFlow::create(cv::DISOpticalFlow::PRESET_ULTRAFAST)](P& p) {
                        flow->calc(p.second, p.in, p.a);
                    },
                    "another method, and a larger error"};
#endif
        default: return tone_call<Matrix>(row, channels);
    }
}

template <typename Matrix>
void add_entrant(const Job& job, int channels, Entrants& entrants) {
    const Call<Matrix> call = call_for<Matrix>(job, channels);
    if (!call.run) return;
    const auto pictures = std::make_shared<Pictures<Matrix>>();
    for (const auto& [image, matrix] :
         {std::pair(&job.picture, &pictures->in), {&job.second, &pictures->second}})
        cv::Mat(image->size().height, image->size().width, CV_8UC(channels),
                samples_of(*image, channels).bytes.data())
            .copyTo(*matrix);
    const auto run = [pictures, call] {
        call.run(*pictures);
        if (std::is_same_v<Matrix, cv::UMat>) cv::ocl::finish();
    };
    const auto result = [pictures] {
        cv::Mat host;
        pictures->out.copyTo(host);
        return Samples{{host.datastart, host.dataend}, host.channels()};
    };
    entrants.push_back({fmt::format("OpenCV `{}`{}", call.name, channels == 3 ? ", RGB" : ""), run,
                        job.row.work == Work::Flow ? std::function<Samples()>() : result, call.caveat});
}

}  // namespace

Entrants opencv_entrants(const Job& job) {
    // Read at OpenCV's first use of OpenCL. On a CPU its own code is far faster.
    setenv("OPENCV_OPENCL_DEVICE", job.device.is_cpu() ? "disabled" : (":GPU:" + job.device.name).c_str(), 0);
    Entrants entrants;
    for (const int channels : job.channel_counts()) {
        if (job.device.is_cpu()) add_entrant<cv::Mat>(job, channels, entrants);
        if (cv::ocl::useOpenCL()) add_entrant<cv::UMat>(job, channels, entrants);
    }
    return entrants;
}

}  // namespace klens::bench
#else
klens::bench::Entrants klens::bench::opencv_entrants(const Job& /*job*/) {
    return {};
}
#endif
