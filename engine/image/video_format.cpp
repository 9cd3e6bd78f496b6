#include "image/video_format.hpp"

#include <Imath/ImathMatrix.h>
#include <fmt/format.h>

#include <limits>

#include "image/pixels.hpp"
#include "support/memory.hpp"

namespace klens {
namespace {

/// Its columns give luma from 0 to 1, and chroma from -0.5 to 0.5.
Imath::M44d colour_differences(int matrix) {
    const auto weighing = [](double red, double blue) {
        const double green = 1 - red - blue;
        const double u = 0.5 / (1 - blue);
        const double v = 0.5 / (1 - red);
        return Imath::M44d(red, -red * u, 0.5, 0, green, -green * u, -green * v, 0, blue, 0.5, -blue * v, 0,
                           0, 0, 0, 1);
    };
    switch (matrix) {
        case VideoFormat::rgb: return {0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1};
        case VideoFormat::bt709: return weighing(0.2126, 0.0722);
        case 4: return weighing(0.30, 0.11);  // FCC
        case 5:
        case VideoFormat::bt601: return weighing(0.299, 0.114);
        case 7: return weighing(0.212, 0.087);                                                   // SMPTE 240M
        case 8: return {0.25, -0.25, 0.5, 0, 0.5, 0.5, 0, 0, 0.25, -0.25, -0.5, 0, 0, 0, 0, 1};  // YCgCo
        case VideoFormat::bt2020: return weighing(0.2627, 0.0593);
        default:
            throw Error(
                fmt::format("the video's matrix, number {} of H.273, is of a kind such as ICtCp or constant "
                            "luminance, which klens cannot convert. --matrix overrides it",
                            matrix));
    }
}

Imath::M44d to_samples(const VideoFormat& format) {
    const double step = 1 << (format.bits - 8);
    const bool full = format.range == ColourRange::Full;
    const Imath::V3d luma(full ? 256 * step - 1 : 219 * step);
    const Imath::V3d black(full ? 0 : 16 * step);
    const bool is_rgb = format.matrix == VideoFormat::rgb;
    const double chroma = full ? luma.x : 224 * step;
    return colour_differences(format.matrix) *
           Imath::M44d().setScale(is_rgb ? luma : Imath::V3d(luma.x, chroma, chroma)) *
           Imath::M44d().setTranslation(is_rgb ? black : Imath::V3d(black.x, 128 * step, 128 * step));
}

Affine rows_of(const Imath::M44d& matrix) {
    Affine rows{};
    for (std::size_t i = 0; i < 12; ++i) rows.at(i / 4).at(i % 4) = matrix[i % 4][i / 4];
    return rows;
}

/// Converts rows of one frame.
template <typename T>
class RowConverter {
public:
    RowConverter(std::string_view frame, Size size, const VideoFormat& format)
        : frame_(frame), size_(size), format_(format), width_(format.plane_size(0, size).width) {
        const Affine matrix = decoding_matrix(format);
        for (std::size_t i = 0; i < 12; ++i)
            factors_.at(i) = static_cast<float>(full * matrix.at(i / 4).at(i % 4));
    }

    void convert(int y, T* out) {
        const T* luma = row(0, y);
        if (!format_.gray) interpolate(1, y, blue_);
        if (!format_.gray) interpolate(2, y, red_);
        const std::array m = factors_;
        const float* u = blue_.data();
        const float* v = red_.data();
        for (std::size_t x = 0, width = width_; x < width; ++x) {
            const auto level = [&](std::size_t c) {
                const int value =
                    static_cast<int>(m[c] * luma[x] + m[c + 1] * u[x] + m[c + 2] * v[x] + (m[c + 3] + 0.5F));
                return static_cast<T>(std::min(std::max(value, 0), full));
            };
            out[4 * x] = level(0);
            out[4 * x + 1] = level(4);
            out[4 * x + 2] = level(8);
            out[4 * x + 3] = full;
        }
        const unsigned most = (1U << format_.bits) - 1;
        const T* alpha = format_.alpha ? row(3, y) : nullptr;
        for (std::size_t x = 0; alpha != nullptr && x < width_; ++x)
            out[4 * x + 3] = (std::min<unsigned>(alpha[x], most) * full + most / 2) / most;
    }

private:
    static constexpr int full = std::numeric_limits<T>::max();

    [[nodiscard]] const T* row(std::size_t plane, int y) const {
        const Size size = format_.plane_size(plane, size_);
        return reinterpret_cast<const T*>(&frame_[format_.plane_offset(plane, size_)]) +
               static_cast<std::size_t>(std::clamp(y, 0, size.height - 1)) * size.width;
    }

    void interpolate(std::size_t plane, int y, std::vector<float>& out) {
        const int quarters = format_.half_height ? 2 * y - format_.site_y() + 4 : 4 * y + 4;
        const T* above = row(plane, quarters / 4 - 1);
        const T* below = row(plane, quarters / 4);
        const float share = static_cast<float>(quarters % 4) / 4;
        const std::size_t count = format_.plane_size(plane, size_).width;
        float* line = format_.half_width ? &halved_[1] : out.data();
        for (std::size_t x = 0; x < count; ++x) line[x] = above[x] + share * (below[x] - above[x]);
        if (!format_.half_width) return;
        halved_[0] = line[0];
        line[count] = line[count - 1];
        const float back = static_cast<float>(format_.site_x()) / 4;
        const float* before = halved_.data();
        float* to = out.data();
        for (std::size_t x = 0; x < count; ++x) {
            to[2 * x] = line[x] + back * (before[x] - line[x]);
            to[2 * x + 1] = line[x] + (0.5F - back) * (line[x + 1] - line[x]);
        }
    }

    std::string_view frame_;
    Size size_;
    VideoFormat format_;
    std::size_t width_;
    std::array<float, 12> factors_{};
    std::vector<float> halved_ = std::vector<float>(width_ + 3);
    std::vector<float> blue_ = std::vector<float>(width_ + 1);
    std::vector<float> red_ = blue_;
};

}  // namespace

int matrix_code(ColourMatrix matrix) {
    return std::array{VideoFormat::bt601, VideoFormat::bt709, VideoFormat::bt2020}.at(
        static_cast<std::size_t>(matrix));
}

Affine decoding_matrix(const VideoFormat& format) {
    Affine rows = rows_of(to_samples(format).inverse());
    // Without chroma planes, chroma is at its middle.
    for (std::size_t c = 0; format.gray && c < 3; ++c) {
        auto& row = rows.at(c);
        row = c > 0 ? rows[0]
                    : std::array{row[0], 0.0, 0.0, row[3] + (row[1] + row[2]) * (1 << (format.bits - 1))};
    }
    return rows;
}

Affine encoding_matrix(const VideoFormat& format) {
    return rows_of(to_samples(format));
}

Image picture_of(std::string_view frame, Size size, const VideoFormat& format) {
    Image image(format.plane_size(0, size), format.depth());
    const auto convert = [&]<typename T>(std::span<T> out) {
        constexpr int band = 64;
        const int width = image.size().width;
        const int height = image.size().height;
        on_all_cores((height + band - 1) / band, [&](std::size_t index) {
            RowConverter<T> converter(frame, size, format);
            for (int y = static_cast<int>(index) * band, end = std::min(y + band, height); y < end; ++y)
                converter.convert(y, &out[std::size_t{4} * y * width]);
        });
    };
    format.bits > 8 ? convert(channels<std::uint16_t>(image)) : convert(channels<std::uint8_t>(image));
    return upright(std::move(image), format.orientation);
}

std::size_t frame_bytes(const FrameEncoding& encoding, Size size) {
    const auto* raw = std::get_if<RawFormat>(&encoding);
    return raw != nullptr ? raw->layout.frame_bytes(size) : std::get<VideoFormat>(encoding).frame_bytes(size);
}

}  // namespace klens
