#include "interop/foreign_gl.hpp"

#include <fmt/format.h>

#include "klens/error.hpp"

namespace klens {
namespace {

GLint gl_integer(GLenum name) {
    GLint value = 0;
    glGetIntegerv(name, &value);
    return value;
}

GLint level_zero(GLenum name) {
    GLint value = 0;
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, name, &value);
    return value;
}

class AttachedTexture {
public:
    AttachedTexture(GLenum target, GLuint texture) : target_(target) {
        glGenFramebuffers(1, &framebuffer_);
        glBindFramebuffer(target, framebuffer_);
        glFramebufferTexture2D(target, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    }
    AttachedTexture(const AttachedTexture&) = delete;
    AttachedTexture& operator=(const AttachedTexture&) = delete;
    ~AttachedTexture() { glDeleteFramebuffers(1, &framebuffer_); }

    void check(GLuint texture) const {
        if (glCheckFramebufferStatus(target_) == GL_FRAMEBUFFER_COMPLETE) return;
        throw UsageError(fmt::format(
            "texture {} has a format that no framebuffer can have, such as a compressed one; use RGBA8",
            texture));
    }

private:
    GLenum target_;
    GLuint framebuffer_ = 0;
};

}  // namespace

BorrowedGlState::BorrowedGlState() {
    const auto borrow = [&](GLenum query, GLenum target, auto set, GLint usual = 0) {
        restorers_.emplace_back([=, value = gl_integer(query)] { set(target, value); });
        set(target, usual);
    };
    // The application may have left the last result bound, and that may be deleted meanwhile.
    borrow(GL_TEXTURE_BINDING_2D, GL_TEXTURE_2D, [](GLenum target, GLuint name) {
        glBindTexture(target, glIsTexture(name) == GL_TRUE ? name : 0);
    });
    borrow(GL_READ_FRAMEBUFFER_BINDING, GL_READ_FRAMEBUFFER, glBindFramebuffer);
    borrow(GL_DRAW_FRAMEBUFFER_BINDING, GL_DRAW_FRAMEBUFFER, glBindFramebuffer);
    borrow(GL_PIXEL_PACK_BUFFER_BINDING, GL_PIXEL_PACK_BUFFER, glBindBuffer);
    borrow(GL_PIXEL_UNPACK_BUFFER_BINDING, GL_PIXEL_UNPACK_BUFFER, glBindBuffer);
    for (const GLenum name :
         {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS, GL_PACK_SWAP_BYTES,
          GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SWAP_BYTES})
        borrow(name, name, glPixelStorei);
    for (const GLenum name : {GL_PACK_ALIGNMENT, GL_UNPACK_ALIGNMENT}) borrow(name, name, glPixelStorei, 4);
    for (const GLenum name : {GL_FRAMEBUFFER_SRGB, GL_RASTERIZER_DISCARD, GL_SCISSOR_TEST})
        borrow(name, name, [](GLenum mode, GLint on) { (on != 0 ? glEnable : glDisable)(mode); });
}

BorrowedGlState::~BorrowedGlState() {
    for (const std::function<void()>& restore : restorers_) restore();
}

ForeignTexture::ForeignTexture(GLuint texture) : name(texture) {
    if (glIsTexture(name) == GL_TRUE) glBindTexture(GL_TEXTURE_2D, name);
    if (name == 0 || static_cast<GLuint>(gl_integer(GL_TEXTURE_BINDING_2D)) != name) {
        glGetError();
        throw UsageError(fmt::format("{} is not the name of a GL_TEXTURE_2D in this context", name));
    }
    size = {level_zero(GL_TEXTURE_WIDTH), level_zero(GL_TEXTURE_HEIGHT)};
    if (size.area() == 0) throw UsageError(fmt::format("texture {} has no pixels at level 0", name));
    const GLint type = level_zero(GL_TEXTURE_RED_TYPE);
    if (type != GL_UNSIGNED_NORMALIZED && type != GL_SIGNED_NORMALIZED && type != GL_FLOAT)
        throw UsageError(
            fmt::format("texture {} holds no normalised or float colours; use the likes of RGBA8", name));
    has_alpha = level_zero(GL_TEXTURE_ALPHA_SIZE) != 0;
    format = &texture_format(level_zero(GL_TEXTURE_RED_SIZE) > 8 ? Depth::U16 : Depth::U8);
    if (type != GL_UNSIGNED_NORMALIZED) format = &texture_format(Depth::F32);
    for (const GLint srgb : {GL_SRGB, GL_SRGB8, GL_SRGB_ALPHA, GL_SRGB8_ALPHA8}) {
        if (level_zero(GL_TEXTURE_INTERNAL_FORMAT) == srgb) format = &texture_formats.back();
    }
    glBindTexture(GL_TEXTURE_2D, 0);
}

void copy_texture(GLuint from, GLuint to, Size size) {
    const AttachedTexture read(GL_READ_FRAMEBUFFER, from);
    const AttachedTexture drawn(GL_DRAW_FRAMEBUFFER, to);
    read.check(from);
    drawn.check(to);
    glBlitFramebuffer(0, 0, size.width, size.height, 0, 0, size.width, size.height, GL_COLOR_BUFFER_BIT,
                      GL_NEAREST);
}

}  // namespace klens
