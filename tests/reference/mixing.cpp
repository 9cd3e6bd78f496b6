#include <algorithm>
#include <cmath>
#include <numbers>

#include "image/decode.hpp"
#include "reference/reference.hpp"

namespace klens::reference {
namespace {

double interpolator(double d, const std::string& method) {
    const auto sinc = [](double x) {
        return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
    };
    constexpr double a = -0.75;
    if (method == "lanczos") return d < 4 ? sinc(d) * sinc(d / 4) : 0;
    if (method == "lanczos3") return d < 3 ? sinc(d) * sinc(d / 3) : 0;
    if (method == "bilinear") return std::max(1 - d, 0.0);
    if (d < 1) return (a + 2) * d * d * d - (a + 3) * d * d + 1;
    return d < 2 ? a * (d * d * d - 5 * d * d + 8 * d - 4) : 0;
}

using Taps = std::vector<std::pair<int, double>>;

/// The source pixels that pixel `i` of `to` takes among `from`, and their weights.
Taps taps_of(int i, int from, int to, const std::string& method, bool widens) {
    if (method == "nearest") return {{static_cast<int>((2L * i + 1) * from / (2L * to)), 1}};
    const double ratio = static_cast<double>(from) / to;
    const double stretch = widens ? std::max(ratio, 1.0) : 1;
    const double centre = (i + 0.5) * ratio;
    Taps taps;
    double total = 0;
    for (int j = static_cast<int>(std::floor(centre - 5 * stretch)); j <= centre + 5 * stretch; ++j) {
        const double overlap = std::min(j + 1.0, (i + 1) * ratio) - std::max<double>(j, i * ratio);
        const double weight = method == "area" ? std::max(overlap, 0.0)
                                               : interpolator(std::abs(j + 0.5 - centre) / stretch, method);
        if (weight != 0) taps.emplace_back(j, weight);
        total += weight;
    }
    for (auto& tap : taps) tap.second /= total;
    return taps;
}

Picture resampled(const Picture& picture, Size size, const std::string& method, bool widens) {
    std::vector<Taps> columns(size.width);
    std::vector<Taps> rows(size.height);
    for (int x = 0; x < size.width; ++x)
        columns[x] = taps_of(x, picture.size.width, size.width, method, widens);
    for (int y = 0; y < size.height; ++y)
        rows[y] = taps_of(y, picture.size.height, size.height, method, widens);
    const auto compute = [&](int x, int y) {
        Rgba sum{};
        for (const auto& [row, row_weight] : rows[y]) {
            for (const auto& [column, column_weight] : columns[x]) {
                const Rgba p = premultiplied(picture(column, row));
                for (int c = 0; c < 4; ++c) sum[c] += row_weight * column_weight * p[c];
            }
        }
        return sum[3] <= 1e-6
                   ? Rgba{}
                   : Rgba{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], std::min(sum[3], 1.0)};
    };
    return {size, compute};
}

Picture resize(const Picture& picture, const Settings& settings) {
    const Size given{settings.whole("width"), settings.whole("height")};
    double scale = settings["scale"];
    if (given.height != 0) scale = static_cast<double>(given.height) / picture.size.height;
    if (given.width != 0) scale = static_cast<double>(given.width) / picture.size.width;
    const auto side = [&](int wanted, int old) {
        return wanted != 0 ? wanted : std::max(static_cast<int>(std::lround(old * scale)), 1);
    };
    return resampled(
        picture, {side(given.width, picture.size.width), side(given.height, picture.size.height)},
        settings.text("method"), settings["antialias"] != 0 || settings.text("method") == "area");
}

double blended(double below, double above, const std::string& mode, bool bounded) {
    const auto screen = [](double a, double b) { return 1 - (1 - a) * (1 - b); };
    if (mode == "multiply") return below * above;
    if (mode == "screen") return screen(below, above);
    if (mode == "overlay") return below <= 0.5 ? above * 2 * below : screen(above, 2 * below - 1);
    if (mode == "darken") return std::min(below, above);
    if (mode == "lighten") return std::max(below, above);
    if (mode == "difference") return std::abs(below - above);
    if (mode == "add") return bounded ? std::min(below + above, 1.0) : below + above;
    if (mode == "high_pass") return (below - above + 1) / 2;
    const double lit = above < 0.5 ? below - 2 * (0.5 - above) : below + 2 * (above - 0.5);
    if (mode == "linear_light") return bounded ? std::clamp(lit, 0.0, 1.0) : lit;
    return mode == "subtract" ? std::max(below - above, 0.0) : above;
}

/// As in the W3C's Compositing and Blending, level 1.
Picture blend(const Picture& picture, const Settings& settings) {
    const std::string with = settings.text("with");
    const std::string mode = settings.text("mode");
    const Picture layer =
        resampled(with == "original" ? picture : Picture(load_image(with)), picture.size, "bilinear", false);
    return picture.with([&](int x, int y) {
        const Rgba& b = picture(x, y);
        const Rgba& s = layer(x, y);
        const double cover = s[3] * settings["opacity"];
        Rgba result{0, 0, 0, cover + b[3] * (1 - cover)};
        for (int c = 0; c < 3; ++c) {
            result[c] = (cover * (1 - b[3]) * s[c] +
                         cover * b[3] * blended(b[c], s[c], mode, picture.depth != Depth::F32) +
                         (1 - cover) * b[3] * b[c]) /
                        result[3];
        }
        return result[3] == 0 ? b : result;
    });
}

std::uint32_t lowbias32(std::uint32_t h) {
    h = (h ^ h >> 16U) * 0x7feb352dU;
    h = (h ^ h >> 15U) * 0x846ca68bU;
    return h ^ h >> 16U;
}

Picture noise(const Picture& picture, const Settings& settings) {
    const std::string kind = settings.text("kind");
    const double amount = settings["amount"];
    const int seed = settings.whole("seed");
    const int colour = settings.whole("colour");
    return picture.with_colour([&](int x, int y, int c) {
        const auto draw = [&](int which) {
            const std::uint32_t row = lowbias32(lowbias32(8 * seed + 2 * c * colour + which + 1) + y);
            return ((lowbias32(lowbias32(x) ^ row) >> 9U) + 0.5) / std::exp2(23);
        };
        const double value = picture(x, y)[c];
        if (kind == "salt_pepper") return draw(0) < amount ? std::floor(2 * draw(0) / amount) : value;
        if (kind == "uniform") return value + amount * std::sqrt(12) * (draw(0) - 0.5);
        return value - amount * std::sqrt(-2 * std::log(draw(0))) * std::cos(std::numbers::pi * draw(1));
    });
}

}  // namespace

Definitions mixing_definitions() {
    return {{"blend", blend}, {"noise", noise}, {"resize", resize}};
}

}  // namespace klens::reference
