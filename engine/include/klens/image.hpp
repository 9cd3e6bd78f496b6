#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "klens/error.hpp"

namespace klens {

/// A width and a height in pixels.
struct Size {
    int width = 0;
    int height = 0;

    [[nodiscard]] std::size_t area() const {
        return static_cast<std::size_t>(width) * static_cast<std::size_t>(height);
    }
    bool operator==(const Size&) const = default;
};

/// The type of one channel, in the host's byte order. Integers span 0 to 1; floats may lie outside that.
enum class Depth : std::uint8_t { U8, U16, F32 };

/// The size of one RGBA pixel.
constexpr std::size_t pixel_bytes(Depth depth) {
    if (depth == Depth::U8) return 4;
    return depth == Depth::U16 ? 8 : 16;
}

/// A picture in host memory: RGBA with straight alpha, top row first, no padding between rows.
/// It owns its pixels, and a copy has its own.
class KLENS_API Image {
public:
    Image() = default;
    /// Transparent black. Throws Error unless both sides are positive.
    Image(Size size, Depth depth);

    [[nodiscard]] Size size() const { return size_; }
    [[nodiscard]] Depth depth() const { return depth_; }
    [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }
    [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

    /// The ICC profile, for RGB, that says what the values mean. Empty stands for sRGB, or for floats linear
    /// sRGB.
    [[nodiscard]] const std::string& profile() const { return profile_; }
    void set_profile(std::string icc) { profile_ = std::move(icc); }

    bool operator==(const Image&) const = default;

private:
    friend class GrowingImage;

    Size size_;
    Depth depth_ = Depth::U8;
    std::vector<std::byte> bytes_;
    std::string profile_;
};

/// Reads a picture at its own depth, upright and with its profile. The content decides the format.
/// "sample:portrait" and "sample:chart" are built in. Throws Error. Any thread may call it.
KLENS_API Image load_image(const std::filesystem::path& path);

struct SaveOptions {
    int quality = 95;  ///< Of a JPEG or WebP, from 1 to 100. At 100, WebP is lossless.
    bool gray =
        false;  ///< One colour channel, if the format allows, and the picture is gray with no profile.
};

/// Writes the format that the extension names: .png, .jpg, .tif, .webp, .exr, .bmp, .hdr, .ppm, .pgm, .pfm or
/// .npy. A failure, which throws Error, leaves any old file as it was. Any thread may call it.
KLENS_API void save_image(const Image& image, const std::filesystem::path& path,
                          const SaveOptions& options = {});

}  // namespace klens
