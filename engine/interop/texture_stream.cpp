#include "interop/texture_stream.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <vector>

namespace klens {
namespace {

/// One core cannot use all of the memory's bandwidth.
void copy_on_several_cores(std::byte* to, const std::byte* from, std::size_t bytes) {
    constexpr std::size_t least_share = 4U << 20U;
    const std::size_t shares = std::clamp<std::size_t>(
        bytes / least_share, 1, std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
    const auto copy = [=](std::size_t i) {
        const std::size_t begin = bytes * i / shares;
        std::memcpy(to + begin, from + begin, bytes * (i + 1) / shares - begin);
    };
    std::vector<std::future<void>> others;
    for (std::size_t i = 1; i < shares; ++i) others.push_back(std::async(std::launch::async, copy, i));
    copy(0);
}

}  // namespace

std::size_t TextureStream::write(const Texture& texture, const std::byte* first_row, std::size_t pitch) {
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
