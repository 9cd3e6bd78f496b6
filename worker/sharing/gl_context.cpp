#include "sharing/gl_context.hpp"

#include <GLFW/glfw3.h>
#include <fmt/format.h>

#include "interop/gl.hpp"
#include "klens/error.hpp"

namespace klens {

GlfwLibrary::GlfwLibrary() {
    if (glfwInit() != GLFW_TRUE) {
        throw Error(fmt::format("cannot open a window ({}). 'klens run' and 'klens bench' need no display",
                                glfw_reason()));
    }
}

GlfwLibrary::~GlfwLibrary() {
    glfwTerminate();
}

void hint_gl_context(bool egl) {
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE);
    glfwWindowHint(GLFW_CONTEXT_CREATION_API, egl ? GLFW_EGL_CONTEXT_API : GLFW_NATIVE_CONTEXT_API);
    glfwWindowHint(GLFW_DEPTH_BITS, 0);
    glfwWindowHint(GLFW_STENCIL_BITS, 0);
}

std::string glfw_reason() {
    const char* description = nullptr;
    glfwGetError(&description);
    return description != nullptr ? description : "no reason given";
}

void report_gl_errors() {
    if (GLAD_GL_KHR_debug == 0) return;
    glEnable(GL_DEBUG_OUTPUT);
    glDebugMessageCallback(
        [](GLenum, GLenum type, GLuint, GLenum, GLsizei, const GLchar* message, const void*) {
            if (type == GL_DEBUG_TYPE_ERROR) std::fprintf(stderr, "klens: OpenGL error: %s\n", message);
        },
        nullptr);
}

HiddenContext::HiddenContext(GLFWwindow* shared) : handle_(nullptr, glfwDestroyWindow) {
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    handle_.reset(glfwCreateWindow(16, 16, "", nullptr, shared));
    if (!handle_) throw Error(fmt::format("cannot make another OpenGL context: {}", glfw_reason()));
}

void HiddenContext::make_current() const {
    glfwMakeContextCurrent(handle_.get());
    load_gl();
    report_gl_errors();
}

void HiddenContext::release() {
    glfwMakeContextCurrent(nullptr);
}

}  // namespace klens
