#include "interop/texture_stream.hpp"

#include "support/memory.hpp"

namespace klens {

std::size_t TextureStream::write(const Texture& texture, const std::byte* first_row, std::size_t pitch) {
    if (is_software_) return texture.write(first_row, pitch);
    const std::size_t bytes =
        pitch * (texture.size().height - 1) + texture.size().width * pixel_bytes(texture.depth());
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer_);
    if (bytes > capacity_)
        glBufferData(GL_PIXEL_UNPACK_BUFFER, static_cast<GLsizeiptr>(capacity_ = bytes), nullptr,
                     GL_STREAM_DRAW);
    void* mapped = glMapBufferRange(GL_PIXEL_UNPACK_BUFFER, 0, static_cast<GLsizeiptr>(bytes),
                                    GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT);
    if (mapped != nullptr) copy_on_several_cores(static_cast<std::byte*>(mapped), first_row, bytes);
    const bool filled = mapped != nullptr && glUnmapBuffer(GL_PIXEL_UNPACK_BUFFER) == GL_TRUE;
    const std::size_t written = filled ? texture.write(nullptr, pitch) : 0;
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    return filled ? written : texture.write(first_row, pitch);
}

}  // namespace klens
