#include "rows.hpp"

#include <cmath>
#include <numeric>

#include "graph/chain.hpp"

namespace klens::bench {

const std::vector<Row>& contest_rows() {
    constexpr bool gray = true;
    static const std::vector<Row> rows{
        {Work::Copy, ""},
        {Work::Adjust, "adjust:exposure=0.3,saturation=1.3"},
        {Work::Bilateral, "bilateral", !gray, 80 * 11, 40 * 21},
        {Work::BilateralChannel, "bilateral:mode=channel", !gray, 120 * 15, 60 * 39},
        {Work::NoPeer, "bilateral_fast"},
        {Work::Blend, "blend"},
        {Work::NoPeer, "bloom"},
        {Work::Box, "box:radius=1"},
        {Work::Box, "box:radius=7"},
        {Work::Box, "box:radius=100"},
        {Work::Canny, "canny:sigma=0", gray},
        {Work::Canny, "canny"},
        {Work::Clahe, "clahe", gray},
        {Work::Convolve, "convolve"},
        {Work::Dilate, "dilate"},
        {Work::Dilate, "dilate:radius=7"},
        {Work::Dilate, "dilate:radius=100"},
        {Work::Erode, "erode"},
        {Work::Erode, "erode", gray},
        {Work::Gaussian, "gaussian:sigma=1", !gray, 2 * 7 * 3, 7 * 3},
        {Work::Gaussian, "gaussian", !gray, 2 * 19 * 3, 19 * 3},
        {Work::Gaussian, "gaussian", gray, 2 * 19, 19},
        {Work::Gaussian, "gaussian:sigma=10"},
        {Work::Gaussian, "gaussian:sigma=33"},
        {Work::Gray, "gray"},
        {Work::Guided, "guided"},
        {Work::Invert, "invert"},
        {Work::NoPeer, "kuwahara"},
        {Work::Levels, "levels:black=0.1,white=0.9"},
        {Work::Life, "life", gray},
        {Work::NoPeer, "local_laplacian"},
        {Work::NoPeer, "lut:file=assets/teal-orange.cube"},
        {Work::Median, "median"},
        {Work::Median, "median:radius=2"},
        {Work::Median, "median:radius=7"},
        {Work::Median, "median:radius=50"},
        {Work::NlMeans, "nlmeans", !gray, 121 * 16, 121 * 22},
        {Work::Noise, "noise"},
        {Work::Flow, "optical_flow:finest=2,result=vectors", gray},
        {Work::ResizeArea, "resize:method=area"},
        {Work::ResizeLanczos4, "resize"},
        {Work::ResizeLanczos4, "resize:antialias=false"},
        {Work::ResizeLanczos3, "resize:method=lanczos3"},
        {Work::ResizeBilinear, "resize:method=bilinear,scale=1.5"},
        {Work::NoPeer, "skin_smooth", !gray, 120 * 15, 60 * 39},
        {Work::Sobel, "sobel", gray},
        {Work::NoPeer, "temporal_denoise"},
        {Work::Threshold, "threshold", gray},
        {Work::Otsu, "threshold:method=otsu", gray},
        {Work::Tonemap, "tonemap"},
        {Work::Unsharp, "unsharp"},
        {Work::UyvyAndBack, "yuv:range=limited"},
        {Work::Uyvy, ""}};
    return rows;
}

double Row::setting(const std::string& name) const {
    const Stage stage = parse_spec(spec);
    return stage.values.at(stage.filter->find_parameter(name).value())[0];
}

int Row::radius() const {
    const bool has_sigma = work == Work::Gaussian || work == Work::Unsharp || work == Work::Canny;
    return static_cast<int>(has_sigma ? std::ceil(3 * setting("sigma")) : setting("radius"));
}

std::array<float, 12> Row::colour_matrix() const {
    constexpr std::array luma{0.299, 0.587, 0.114};
    const bool adjusts = work == Work::Adjust;
    const double gain =
        adjusts ? std::exp2(setting("exposure") / 2.2) : 1 / (setting("white") - setting("black"));
    const double saturation = adjusts ? setting("saturation") : 1;
    std::array<float, 12> matrix{};
    for (std::size_t row = 0; row < 3; ++row) {
        for (std::size_t c = 0; c < 3; ++c)
            matrix.at(4 * row + c) =
                static_cast<float>(gain * ((1 - saturation) * luma.at(c) + (c == row ? saturation : 0)));
        matrix.at(4 * row + 3) = adjusts ? 0 : static_cast<float>(-255 * gain * setting("black"));
    }
    return matrix;
}

std::vector<float> Row::gaussian_weights() const {
    std::vector<float> weights;
    const double sigma = setting("sigma");
    for (int reach = radius(), i = -reach; i <= reach; ++i)
        weights.push_back(static_cast<float>(std::exp(-0.5 * i * i / (sigma * sigma))));
    const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
    for (float& weight : weights) weight /= sum;
    return weights;
}

}  // namespace klens::bench
