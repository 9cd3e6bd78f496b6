#pragma once

#include <variant>

#include "image/raw_format.hpp"

namespace klens {

/// A frame of video in planes, one after another with no padding: Y, Cb, Cr and alpha, or G, B, R and alpha.
/// Sizes are always those of the upright picture.
struct VideoFormat {
    /// Where a chroma sample lies among the four pixels that share it, in H.273's order.
    enum class Siting : std::uint8_t { Left, Centre, TopLeft, Top, BottomLeft, Bottom };
    // Some of H.273's matrices.
    static constexpr int rgb = 0;
    static constexpr int bt709 = 1;
    static constexpr int bt601 = 6;
    static constexpr int bt2020 = 9;

    int bits = 8;  ///< Up to 16. Beyond 8, they are the low ones of two bytes in the host's order.
    bool gray = false;
    bool alpha = false;
    bool half_width = true;  ///< Of the chroma planes.
    bool half_height = true;
    Siting siting = Siting::Left;
    int matrix = bt601;
    ColourRange range = ColourRange::Limited;
    int orientation = 1;  ///< As in EXIF: what turns the planes upright.

    [[nodiscard]] Depth depth() const { return bits > 8 ? Depth::U16 : Depth::U8; }
    [[nodiscard]] int sample_bytes() const { return bits > 8 ? 2 : 1; }
    [[nodiscard]] std::size_t planes() const { return (gray ? 1 : 3) + (alpha ? 1 : 0); }
    [[nodiscard]] bool is_turned() const { return orientation >= 5; }
    /// In samples, as it is stored.
    [[nodiscard]] Size plane_size(std::size_t plane, Size picture) const {
        const Size stored = is_turned() ? Size{picture.height, picture.width} : picture;
        if (plane % 3 == 0) return stored;
        return {half_width ? (stored.width + 1) / 2 : stored.width,
                half_height ? (stored.height + 1) / 2 : stored.height};
    }
    /// In bytes.
    [[nodiscard]] std::size_t plane_offset(std::size_t plane, Size picture) const {
        return plane == 0 ? 0
                          : plane_offset(plane - 1, picture) +
                                plane_size(plane - 1, picture).area() * sample_bytes();
    }
    [[nodiscard]] std::size_t frame_bytes(Size picture) const { return plane_offset(planes(), picture); }
    /// From the first of those pixels, in half pixels.
    [[nodiscard]] int site_x() const { return static_cast<int>(siting) % 2; }
    [[nodiscard]] int site_y() const {
        return siting < Siting::TopLeft ? 1 : static_cast<int>(siting) / 4 * 2;
    }

    bool operator==(const VideoFormat&) const = default;
};

/// What players take untagged video of that size to be.
inline int inferred_matrix(Size size) {
    return size.width >= 1280 || size.height > 576 ? VideoFormat::bt709 : VideoFormat::bt601;
}

int matrix_code(ColourMatrix matrix);

/// Three rows, each with three factors and then a constant.
using Affine = std::array<std::array<double, 4>, 3>;

/// From the first three planes' samples to R, G and B from 0 to 1, and back. They throw Error for a matrix
/// that is no affine map, such as ICtCp.
Affine decoding_matrix(const VideoFormat& format);
Affine encoding_matrix(const VideoFormat& format);

/// On the host, with the arithmetic of kernels/internal/video.cl.
Image picture_of(std::string_view frame, Size size, const VideoFormat& format);

/// How a frame's bytes hold its picture.
using FrameEncoding = std::variant<RawFormat, VideoFormat>;

std::size_t frame_bytes(const FrameEncoding& encoding, Size size);

}  // namespace klens
