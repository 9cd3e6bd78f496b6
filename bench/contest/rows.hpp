#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace klens::bench {

/// What a peer is asked to do. Its settings are those of the row's SPEC.
enum class Work : std::uint8_t {
    NoPeer,
    Adjust,
    Bilateral,
    BilateralChannel,
    Blend,
    Box,
    Canny,
    Clahe,
    Convolve,
    Copy,
    Dilate,
    Erode,
    Flow,
    Gaussian,
    Gray,
    Guided,
    Invert,
    Levels,
    Life,
    Median,
    NlMeans,
    Noise,
    Otsu,
    ResizeArea,
    ResizeBilinear,
    ResizeLanczos3,
    ResizeLanczos4,
    Sobel,
    Threshold,
    Tonemap,
    Unsharp,
    Uyvy,
    UyvyAndBack
};

struct Row {
    Work work;
    std::string spec;
    bool gray = false;  ///< The input is.
    /// For each pixel, by klens's own method. A multiplication and addition count as one; so does an
    /// exponential on a GPU.
    double gpu_operations = 0;
    double cpu_operations = gpu_operations;

    /// The SPEC's setting of that name, or its filter's default.
    [[nodiscard]] double setting(const std::string& name) const;
    [[nodiscard]] int radius() const;
    [[nodiscard]] int side() const { return 2 * radius() + 1; }
    /// Of `adjust` and `levels`: R, G and B from R, G, B and 1, on the scale to 255.
    [[nodiscard]] std::array<float, 12> colour_matrix() const;
    /// Along one axis, with a sum of 1.
    [[nodiscard]] std::vector<float> gaussian_weights() const;
};

const std::vector<Row>& contest_rows();

inline constexpr std::array<int, 9> sharpening{0, -1, 0, -1, 5, -1, 0, -1, 0};

}  // namespace klens::bench
