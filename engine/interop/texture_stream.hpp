#pragma once

#include "interop/texture.hpp"

namespace klens {

/// Uploads to textures through a pixel buffer. From plain memory, a GPU's driver makes a slow copy of its own
/// first.
class TextureStream {
public:
    TextureStream() { glGenBuffers(1, &buffer_); }
    TextureStream(const TextureStream&) = delete;
    TextureStream& operator=(const TextureStream&) = delete;
    ~TextureStream() { glDeleteBuffers(1, &buffer_); }

    /// As Texture::write().
    std::size_t write(const Texture& texture, const std::byte* first_row, std::size_t pitch);

private:
    GLuint buffer_ = 0;
    std::size_t capacity_ = 0;
    bool is_software_ = is_software_renderer();  ///< It would gain nothing.
};

}  // namespace klens
