#include <algorithm>
#include <cmath>

#include "reference/reference.hpp"

namespace klens::reference {
namespace {

/// The shares of R, G and B in luma.
Rgba luma_weights(const std::string& matrix) {
    const std::map<std::string, Rgba> weights{{"bt601", {0.299, 0.587, 0.114}},
                                              {"bt709", {0.2126, 0.7152, 0.0722}},
                                              {"bt2020", {0.2627, 0.678, 0.0593}}};
    return weights.at(matrix);
}

Picture yuv(const Picture& picture, const Settings& settings) {
    const std::string matrix = settings.text("matrix");
    const std::string range = settings.text("range");
    const std::string chroma = settings.text("chroma");
    const Size block{chroma == "444" ? 1 : 2, chroma == "420" ? 2 : 1};
    const int view = settings.whole("view");
    return picture.with([&](int x, int y) {
        Rgba levels = to_ycbcr(block_mean(picture, x, y, block), matrix, range);
        levels[0] = to_ycbcr(block_mean(picture, x, y, {1, 1}), matrix, range)[0];
        for (double& level : levels) level = std::min(std::floor(level + 0.5002), 255.0);
        Rgba shown = from_ycbcr(levels, matrix, range);
        if (view != 0) shown.fill(levels.at(view - 1) / 255);
        shown[3] = picture(x, y)[3];
        return shown;
    });
}

}  // namespace

Rgba to_ycbcr(const Rgba& rgb, const std::string& matrix, const std::string& range) {
    const Rgba k = luma_weights(matrix);
    const double y = k[0] * rgb[0] + k[1] * rgb[1] + k[2] * rgb[2];
    const double cb = (rgb[2] - y) / (2 * (1 - k[2]));
    const double cr = (rgb[0] - y) / (2 * (1 - k[0]));
    if (range == "full") return {255 * y, std::min(128 + 255 * cb, 255.0), std::min(128 + 255 * cr, 255.0)};
    return {16 + 219 * y, 128 + 224 * cb, 128 + 224 * cr};
}

Rgba from_ycbcr(const Rgba& levels, const std::string& matrix, const std::string& range) {
    const Rgba k = luma_weights(matrix);
    const double y = range == "full" ? levels[0] / 255 : (levels[0] - 16) / 219;
    const double span = range == "full" ? 255 : 224;
    const double b = y + (levels[1] - 128) / span * 2 * (1 - k[2]);
    const double r = y + (levels[2] - 128) / span * 2 * (1 - k[0]);
    const double g = (y - k[0] * r - k[2] * b) / k[1];
    return {std::clamp(r, 0.0, 1.0), std::clamp(g, 0.0, 1.0), std::clamp(b, 0.0, 1.0), 1};
}

Rgba block_mean(const Picture& picture, int x, int y, Size block) {
    Rgba mean{};
    const int count = block.width * block.height;
    for (int i = 0; i < count; ++i) {
        const Rgba& p =
            picture(x - x % block.width + i % block.width, y - y % block.height + i / block.width);
        for (int c = 0; c < 3; ++c) mean[c] += std::clamp(p[c], 0.0, 1.0) / count;
    }
    return mean;
}

Definitions video_definitions() {
    return {{"yuv", yuv}};
}

}  // namespace klens::reference
