#pragma once

#include <functional>
#include <memory>

struct GLFWwindow;
namespace klens {

/// GLFW itself, from start to finish. A process has one at a time.
class GlfwLibrary {
public:
    /// Throws Error if there is no display.
    GlfwLibrary();
    GlfwLibrary(const GlfwLibrary&) = delete;
    GlfwLibrary& operator=(const GlfwLibrary&) = delete;
    ~GlfwLibrary();
};

/// Makes the windows that follow have OpenGL 3.3 core, through EGL or else the window system's own interface.
void hint_gl_context(bool egl);

/// Why the last GLFW call failed.
std::string glfw_reason();

/// Prints the current context's errors: one callback in place of a check after each call.
void report_gl_errors();

/// A GL context with no window to be seen. Make and destroy it on the main thread.
class HiddenContext {
public:
    /// It shares the textures of `shared`, unless that is null. Throws Error.
    explicit HiddenContext(GLFWwindow* shared);

    /// On the calling thread, which must release() it before it ends.
    void make_current() const;
    static void release();

private:
    std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> handle_;
};

}  // namespace klens
