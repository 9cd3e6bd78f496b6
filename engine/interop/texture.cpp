#include "interop/texture.hpp"

#include <fmt/format.h>

#include "plan/device_description.hpp"

namespace klens {
namespace {

GLenum channel_type(Depth depth) {
    if (depth == Depth::U8) return GL_UNSIGNED_BYTE;
    return depth == Depth::U16 ? GL_UNSIGNED_SHORT : GL_FLOAT;
}

/// Leaves nothing bound afterwards, so that a texture can go straight to OpenCL.
class BoundTexture {
public:
    explicit BoundTexture(GLuint name) { glBindTexture(GL_TEXTURE_2D, name); }
    BoundTexture(const BoundTexture&) = delete;
    BoundTexture& operator=(const BoundTexture&) = delete;
    ~BoundTexture() { glBindTexture(GL_TEXTURE_2D, 0); }
};

}  // namespace

void check_texture_size(Size size) {
    GLint longest_side = 0;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &longest_side);
    if (size.width > longest_side || size.height > longest_side) {
        throw TooLarge(
            fmt::format("a {}x{} picture cannot be shown: this display's textures end at {} pixels a side",
                        size.width, size.height, longest_side));
    }
}

void Texture::create() {
    check_texture_size(size_);
    glGenTextures(1, &name_);
    const BoundTexture bound(name_);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 0);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
}

Texture::Texture(Size size, const TextureFormat& format) : size_(size), format_(format) {
    create();
    const BoundTexture bound(name_);
    glTexImage2D(GL_TEXTURE_2D, 0, format.internal, size.width, size.height, 0, GL_RGBA,
                 channel_type(depth()), nullptr);
    if (glGetError() == GL_OUT_OF_MEMORY) {
        glDeleteTextures(1, &name_);
        throw TooLarge(fmt::format("the display has no memory for a {}x{} picture", size.width, size.height));
    }
}

Texture::Texture(Size size, const TextureFormat& format, int memory_descriptor, std::size_t memory_bytes)
    : size_(size), format_(format) {
    create();
    const BoundTexture bound(name_);
    const GLint dedicated = GL_TRUE;
    glGetError();
    glCreateMemoryObjectsEXT(1, &memory_);
    glMemoryObjectParameterivEXT(memory_, GL_DEDICATED_MEMORY_OBJECT_EXT, &dedicated);
    glImportMemoryFdEXT(memory_, memory_bytes, GL_HANDLE_TYPE_OPAQUE_FD_EXT, memory_descriptor);
    glTexStorageMem2DEXT(GL_TEXTURE_2D, 1, format.internal, size.width, size.height, memory_, 0);
    if (const GLenum error = glGetError(); error != GL_NO_ERROR) {
        glDeleteTextures(1, &name_);
        glDeleteMemoryObjectsEXT(1, &memory_);
        throw Error(fmt::format("OpenGL refuses Vulkan's memory, with error {:#x}", error));
    }
}

Texture::~Texture() {
    glDeleteTextures(1, &name_);
    if (memory_ != 0) glDeleteMemoryObjectsEXT(1, &memory_);
}

std::size_t Texture::write(const std::byte* first_row, std::size_t pitch) const {
    const BoundTexture bound(name_);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, static_cast<GLint>(pitch / pixel_bytes(depth())));
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size_.width, size_.height, GL_RGBA, channel_type(depth()),
                    first_row);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
    return size_.area() * pixel_bytes(depth());
}

Image Texture::read_row(int y) const {
    Image row({size_.width, 1}, depth());
    GLuint framebuffer = 0;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, name_, 0);
    glReadPixels(0, y, size_.width, 1, GL_RGBA, channel_type(depth()), row.bytes().data());
    glDeleteFramebuffers(1, &framebuffer);
    return row;
}

Image Texture::read() const {
    Image image(size_, depth());
    const BoundTexture bound(name_);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, channel_type(depth()), image.bytes().data());
    return image;
}

}  // namespace klens
