// Sees the GL calls of a program that finds them through glXGetProcAddressARB or eglGetProcAddress.
#include <GL/glcorearb.h>
#include <dlfcn.h>

#include "layer/state.hpp"

namespace klens::layer {
namespace {

using Function = void (*)();

/// With libglvnd, this finds functions that serve GLX and EGL contexts alike.
template <typename Pointer>
Pointer real(const char* name) {
    const auto find = reinterpret_cast<Function (*)(const char*)>(dlsym(RTLD_NEXT, "glXGetProcAddressARB"));
    return reinterpret_cast<Pointer>(find(name));
}
#define REAL(type, name) real<type>(#name)

GLuint bound_texture() {
    GLint name = 0;
    REAL(PFNGLGETINTEGERVPROC, glGetIntegerv)(GL_TEXTURE_BINDING_2D, &name);
    return static_cast<GLuint>(name);
}

void touch(GLuint texture) {
    if (texture == 0 || !is_active()) return;
    const std::lock_guard lock(state().mutex);
    state().unfinished[texture].insert(std::this_thread::get_id());
    const SharedImage* image = state().image_of(texture);
    if (image == nullptr || image->owner == SharedImage::Owner::Gl) return;
    state().breach(image->owner == SharedImage::Owner::Cl
                       ? "GL used a texture that is acquired"
                       : "GL used a texture before its release was waited for");
}

void forbid_while_shared(GLuint texture, const std::string& what) {
    const std::lock_guard lock(state().mutex);
    if (state().image_of(texture) != nullptr) state().breach("a shared texture was " + what);
}

void count_pixels(std::size_t pixels, GLenum type) {
    const std::size_t channel = type == GL_UNSIGNED_BYTE ? 1 : 2;
    const std::lock_guard lock(state().mutex);
    state().counts.host_bytes += pixels * 4 * (type == GL_FLOAT ? 4 : channel);
}

void bind_texture(GLenum target, GLuint texture) {
    touch(texture);
    REAL(PFNGLBINDTEXTUREPROC, glBindTexture)(target, texture);
}

void attach_texture(GLenum target, GLenum attachment, GLenum kind, GLuint texture, GLint level) {
    touch(texture);
    REAL(PFNGLFRAMEBUFFERTEXTURE2DPROC, glFramebufferTexture2D)(target, attachment, kind, texture, level);
}

void draw_arrays(GLenum mode, GLint first, GLsizei count) {
    touch(bound_texture());
    REAL(PFNGLDRAWARRAYSPROC, glDrawArrays)(mode, first, count);
}

void specify_texture(GLenum target, GLint level, GLint internal, GLsizei width, GLsizei height, GLint border,
                     GLenum format, GLenum type, const void* pixels) {
    forbid_while_shared(bound_texture(), "respecified");
    if (pixels != nullptr) count_pixels(static_cast<std::size_t>(width) * height, type);
    REAL(PFNGLTEXIMAGE2DPROC, glTexImage2D)
    (target, level, internal, width, height, border, format, type, pixels);
}

void upload_texture(GLenum target, GLint level, GLint x, GLint y, GLsizei width, GLsizei height,
                    GLenum format, GLenum type, const void* pixels) {
    touch(bound_texture());
    count_pixels(static_cast<std::size_t>(width) * height, type);
    REAL(PFNGLTEXSUBIMAGE2DPROC, glTexSubImage2D)(target, level, x, y, width, height, format, type, pixels);
}

void download_texture(GLenum target, GLint level, GLenum format, GLenum type, void* pixels) {
    const TextureShape shape = texture_shape(bound_texture());
    count_pixels(static_cast<std::size_t>(shape.width) * shape.height, type);
    REAL(PFNGLGETTEXIMAGEPROC, glGetTexImage)(target, level, format, type, pixels);
}

void generate_mipmaps(GLenum target) {
    forbid_while_shared(bound_texture(), "given mipmaps");
    REAL(PFNGLGENERATEMIPMAPPROC, glGenerateMipmap)(target);
}

void make_textures(GLsizei count, GLuint* textures) {
    REAL(PFNGLGENTEXTURESPROC, glGenTextures)(count, textures);
    const std::lock_guard lock(state().mutex);
    state().textures.insert(textures, textures + count);
}

void delete_textures(GLsizei count, const GLuint* textures) {
    const std::lock_guard lock(state().mutex);
    for (GLsizei i = 0; i < count; ++i) {
        forbid_while_shared(textures[i], "deleted before its OpenCL image");
        state().unfinished.erase(textures[i]);
        state().textures.erase(textures[i]);
    }
    REAL(PFNGLDELETETEXTURESPROC, glDeleteTextures)(count, textures);
}

void finish_gl() {
    REAL(PFNGLFINISHPROC, glFinish)();
    const std::lock_guard lock(state().mutex);
    for (auto& [texture, threads] : state().unfinished) threads.erase(std::this_thread::get_id());
    write_census();
}

Function watched(const char* name, const char* finder) {
    static const std::map<std::string_view, Function> hooks{
        {"glBindTexture", reinterpret_cast<Function>(bind_texture)},
        {"glFramebufferTexture2D", reinterpret_cast<Function>(attach_texture)},
        {"glDrawArrays", reinterpret_cast<Function>(draw_arrays)},
        {"glTexImage2D", reinterpret_cast<Function>(specify_texture)},
        {"glTexSubImage2D", reinterpret_cast<Function>(upload_texture)},
        {"glGetTexImage", reinterpret_cast<Function>(download_texture)},
        {"glGenerateMipmap", reinterpret_cast<Function>(generate_mipmaps)},
        {"glGenTextures", reinterpret_cast<Function>(make_textures)},
        {"glDeleteTextures", reinterpret_cast<Function>(delete_textures)},
        {"glFinish", reinterpret_cast<Function>(finish_gl)}};
    const auto hook = hooks.find(name);
    return hook != hooks.end() ? hook->second
                               : reinterpret_cast<Function (*)(const char*)>(dlsym(RTLD_NEXT, finder))(name);
}

template <typename Work>
void with_bound(GLuint texture, const Work& work) {
    const GLuint before = bound_texture();
    REAL(PFNGLBINDTEXTUREPROC, glBindTexture)(GL_TEXTURE_2D, texture);
    work();
    REAL(PFNGLBINDTEXTUREPROC, glBindTexture)(GL_TEXTURE_2D, before);
}

}  // namespace

TextureShape texture_shape(unsigned texture) {
    TextureShape shape;
    with_bound(texture, [&] {
        const auto level = REAL(PFNGLGETTEXLEVELPARAMETERIVPROC, glGetTexLevelParameteriv);
        GLint second_width = 0;
        GLint filter = 0;
        level(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &shape.width);
        level(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &shape.height);
        level(GL_TEXTURE_2D, 0, GL_TEXTURE_INTERNAL_FORMAT, &shape.internal_format);
        level(GL_TEXTURE_2D, 1, GL_TEXTURE_WIDTH, &second_width);
        REAL(PFNGLGETTEXPARAMETERIVPROC, glGetTexParameteriv)(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, &filter);
        shape.complete = shape.width > 0 && (filter == GL_NEAREST || filter == GL_LINEAR);
        shape.has_mipmaps = second_width > 0;
    });
    return shape;
}

void read_texture(unsigned texture, unsigned order, unsigned type, void* pixels) {
    with_bound(texture, [&] {
        REAL(PFNGLGETTEXIMAGEPROC, glGetTexImage)(GL_TEXTURE_2D, 0, order, type, pixels);
    });
}

void write_texture(unsigned texture, unsigned order, unsigned type, const void* pixels) {
    const TextureShape shape = texture_shape(texture);
    with_bound(texture, [&] {
        REAL(PFNGLTEXSUBIMAGE2DPROC, glTexSubImage2D)
        (GL_TEXTURE_2D, 0, 0, 0, shape.width, shape.height, order, type, pixels);
    });
    REAL(PFNGLFINISHPROC, glFinish)();
}

cl_context_properties current_gl_context() {
    // Looked up globally, as Mesa's and AMD's drivers do: this fails if the program only dlopens GL.
    for (const char* name : {"glXGetCurrentContext", "eglGetCurrentContext"}) {
        const auto current = reinterpret_cast<void* (*)()>(dlsym(RTLD_DEFAULT, name));
        if (current != nullptr && current() != nullptr)
            return reinterpret_cast<cl_context_properties>(current());
    }
    return 0;
}

#undef REAL

}  // namespace klens::layer

// NOLINTBEGIN(readability-identifier-naming): these stand in for GL's own.
extern "C" {
klens::layer::Function glXGetProcAddressARB(const char* name) {
    return klens::layer::watched(name, "glXGetProcAddressARB");
}
klens::layer::Function eglGetProcAddress(const char* name) {
    return klens::layer::watched(name, "eglGetProcAddress");
}
}
// NOLINTEND(readability-identifier-naming)
