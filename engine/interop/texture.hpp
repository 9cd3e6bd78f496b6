#pragma once

#include <array>

#include "interop/gl.hpp"
#include "klens/image.hpp"

namespace klens {

struct TextureFormat {
    std::string_view name;
    GLint internal;
    Depth depth;  ///< Of the pixels that write() takes and read() gives.

    bool operator==(const TextureFormat&) const = default;
};

/// The first three hold pictures, in the order of Depth. The last is for an application's sRGB textures.
inline constexpr std::array texture_formats{
    TextureFormat{"RGBA8", GL_RGBA8, Depth::U8},
    TextureFormat{"RGBA16", GL_RGBA16, Depth::U16},
    TextureFormat{"RGBA32F", GL_RGBA32F, Depth::F32},
    TextureFormat{"RGBA16F", GL_RGBA16F, Depth::F32},
    TextureFormat{"SRGB8_ALPHA8", GL_SRGB8_ALPHA8, Depth::U8},
};

inline const TextureFormat& texture_format(Depth depth) {
    return texture_formats.at(static_cast<std::size_t>(depth));
}

/// Throws TooLarge if the current context's textures cannot be so large.
void check_texture_size(Size size);

/// A complete RGBA texture with a single level, as sharing needs, and with row 0 at the top.
/// It may be used and destroyed in any context of the share group that made it.
class Texture {
public:
    /// Its content is undefined. Throws TooLarge if GL cannot hold it.
    Texture(Size size, const TextureFormat& format);
    Texture(Size size, Depth depth) : Texture(size, texture_format(depth)) {}
    /// Over a Vulkan image's dedicated memory, with optimal tiling. The descriptor becomes GL's.
    Texture(Size size, const TextureFormat& format, int memory_descriptor, std::size_t memory_bytes);
    Texture(const Texture&) = delete;
    Texture& operator=(const Texture&) = delete;
    ~Texture();

    [[nodiscard]] GLuint name() const { return name_; }
    [[nodiscard]] Size size() const { return size_; }
    [[nodiscard]] Depth depth() const { return format_.depth; }
    [[nodiscard]] const TextureFormat& format() const { return format_; }

    /// Replaces all pixels, from rows that lie `pitch` bytes apart (0: tight). Returns the bytes copied.
    std::size_t write(const std::byte* first_row, std::size_t pitch = 0) const;
    [[nodiscard]] Image read() const;
    [[nodiscard]] Image read_row(int y) const;

private:
    void create();

    GLuint name_ = 0;
    GLuint memory_ = 0;
    Size size_;
    TextureFormat format_;
};

}  // namespace klens
