#include "gui/window.hpp"

#include <GLFW/glfw3.h>
#include <fmt/format.h>

#include <cfloat>
#include <cstdio>
#include <map>
#include <utility>

#include "interop/gl.hpp"
#include "klens/error.hpp"

namespace klens {
namespace {

Window& owner_of(GLFWwindow* handle) {
    return *static_cast<Window*>(glfwGetWindowUserPointer(handle));
}

bool is_on_wayland() {
#ifdef GLFW_PLATFORM_WAYLAND
    return glfwGetPlatform() == GLFW_PLATFORM_WAYLAND;
#else
    // Before 3.4 the library is built for one window system.
    return std::string_view(glfwGetVersionString()).find("Wayland") != std::string_view::npos;
#endif
}

Size comfortable_size() {
    Size size{1440, 900};
    if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
        Size room;
        float scale = 1;
        glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &room.width, &room.height);
        glfwGetMonitorContentScale(monitor, &scale, nullptr);
        // Wayland counts a window in points, but a monitor in pixels.
        if (is_on_wayland()) {
            room = {static_cast<int>(static_cast<float>(room.width) / scale),
                    static_cast<int>(static_cast<float>(room.height) / scale)};
            scale = 1;
        }
        const auto side = [&](int wanted, int available) {
            return std::min(static_cast<int>(static_cast<float>(wanted) * scale), available * 9 / 10);
        };
        if (room.area() != 0) size = {side(size.width, room.width), side(size.height, room.height)};
    }
    return size;
}

std::string unmodified_key_name(int key, int scancode) {
    static const std::map<int, const char*> named{{GLFW_KEY_SPACE, "Space"},
                                                  {GLFW_KEY_ESCAPE, "Escape"},
                                                  {GLFW_KEY_ENTER, "Enter"},
                                                  {GLFW_KEY_KP_ENTER, "Enter"},
                                                  {GLFW_KEY_TAB, "Tab"},
                                                  {GLFW_KEY_DELETE, "Delete"},
                                                  {GLFW_KEY_BACKSPACE, "Backspace"},
                                                  {GLFW_KEY_LEFT, "Left"},
                                                  {GLFW_KEY_RIGHT, "Right"},
                                                  {GLFW_KEY_UP, "Up"},
                                                  {GLFW_KEY_DOWN, "Down"},
                                                  {GLFW_KEY_PAGE_UP, "PgUp"},
                                                  {GLFW_KEY_PAGE_DOWN, "PgDn"},
                                                  {GLFW_KEY_F1, "F1"},
                                                  {GLFW_KEY_F5, "F5"},
                                                  {GLFW_KEY_F7, "F7"},
                                                  {GLFW_KEY_F9, "F9"},
                                                  {GLFW_KEY_F10, "F10"}};
    if (const auto found = named.find(key); found != named.end()) return found->second;
    // Digits go by place, since some layouts need Shift for them. So do keys that type no ASCII.
    const char* typed = key >= GLFW_KEY_0 && key <= GLFW_KEY_9 ? nullptr : glfwGetKeyName(key, scancode);
    const int character = typed != nullptr && std::string_view(typed).size() == 1 ? typed[0] : key;
    if (character <= ' ' || character > '~') return "";
    return {static_cast<char>(character >= 'a' && character <= 'z' ? character - 'a' + 'A' : character)};
}

}  // namespace

std::string key_name(const InputEvent& key) {
    const std::string name = unmodified_key_name(key.code, key.scancode);
    if (name.empty() || (key.modifiers & GLFW_MOD_ALT) != 0) return "";
    return fmt::format("{}{}{}", (key.modifiers & (GLFW_MOD_CONTROL | GLFW_MOD_SUPER)) != 0 ? "Ctrl+" : "",
                       (key.modifiers & GLFW_MOD_SHIFT) != 0 ? "Shift+" : "", name);
}

Window::Window(const WindowOptions& options) : handle_(nullptr, glfwDestroyWindow) {
    hint_gl_context(options.egl);
    glfwWindowHint(GLFW_VISIBLE, options.visible ? GLFW_TRUE : GLFW_FALSE);
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "klens");
    glfwWindowHintString(GLFW_X11_INSTANCE_NAME, "klens");
#ifdef GLFW_WAYLAND_APP_ID
    glfwWindowHintString(GLFW_WAYLAND_APP_ID, "klens");
#endif
    const Size size = options.size.value_or(comfortable_size());
    handle_.reset(glfwCreateWindow(size.width, size.height, "klens", nullptr, nullptr));
    if (!handle_) throw Error(fmt::format("cannot open an OpenGL 3.3 window: {}", glfw_reason()));
    glfwMakeContextCurrent(handle());
    glfwSwapInterval(options.vsync ? 1 : 0);
    load_gl();
    report_gl_errors();
    glfwSetWindowSizeLimits(handle(), std::min(size.width, 640), std::min(size.height, 360), GLFW_DONT_CARE,
                            GLFW_DONT_CARE);
    listen();
}

void Window::listen() {
    using enum InputEvent::Kind;
    glfwSetWindowUserPointer(handle(), this);
    glfwSetKeyCallback(handle(), [](GLFWwindow* w, int key, int scancode, int action, int modifiers) {
        owner_of(w).events.push_back({Key, key, scancode, action, modifiers});
    });
    glfwSetCharCallback(handle(), [](GLFWwindow* w, unsigned code) {
        owner_of(w).events.push_back({Character, static_cast<int>(code)});
    });
    glfwSetMouseButtonCallback(handle(), [](GLFWwindow* w, int button, int action, int modifiers) {
        owner_of(w).events.push_back({Button, button, 0, action, modifiers});
    });
    glfwSetCursorPosCallback(handle(), [](GLFWwindow* w, double x, double y) {
        owner_of(w).events.push_back({.kind = Motion, .x = x, .y = y});
    });
    glfwSetCursorEnterCallback(handle(), [](GLFWwindow* w, int entered) {
        InputEvent motion{.kind = Motion, .x = -FLT_MAX, .y = -FLT_MAX};
        // A drag goes on outside the window.
        if (entered != 0 || glfwGetMouseButton(w, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS)
            glfwGetCursorPos(w, &motion.x, &motion.y);
        owner_of(w).events.push_back(motion);
    });
    glfwSetScrollCallback(handle(), [](GLFWwindow* w, double x, double y) {
        owner_of(w).events.push_back({.kind = Scroll, .x = x, .y = y});
    });
    glfwSetDropCallback(handle(), [](GLFWwindow* w, int count, const char** paths) {
        owner_of(w).dropped.insert(owner_of(w).dropped.end(), paths, paths + count);
    });
    glfwSetWindowRefreshCallback(handle(), [](GLFWwindow* w) { owner_of(w).damaged_ = true; });
    glfwSetFramebufferSizeCallback(handle(), [](GLFWwindow* w, int, int) { owner_of(w).damaged_ = true; });
    glfwSetWindowContentScaleCallback(handle(),
                                      [](GLFWwindow* w, float, float) { owner_of(w).damaged_ = true; });
}

Size Window::framebuffer_size() const {
    Size size;
    glfwGetFramebufferSize(handle(), &size.width, &size.height);
    return size;
}

float Window::content_scale() const {
    float scale = 1;
    glfwGetWindowContentScale(handle(), &scale, nullptr);
    return std::clamp(scale, 0.5F, 8.0F);
}

float Window::pixel_ratio() const {
    int width = 0;
    glfwGetWindowSize(handle(), &width, nullptr);
    const int pixels = framebuffer_size().width;
    return width > 0 && pixels > 0 ? static_cast<float>(pixels) / static_cast<float>(width) : 1;
}

bool Window::wait(std::optional<Milliseconds> timeout) const {
    if (!timeout) {
        glfwWaitEvents();
    } else if (timeout->count() > 0) {
        glfwWaitEventsTimeout(timeout->count() / 1000);
    } else {
        glfwPollEvents();
    }
    return damaged_ || !events.empty() || !dropped.empty();
}

void Window::wake() {
    glfwPostEmptyEvent();
}

void Window::set_title(const std::string& title) {
    if (std::exchange(title_, title) != title) glfwSetWindowTitle(handle(), title.c_str());
}

void Window::set_cursor(int shape) {
    if (std::exchange(cursor_, shape) == shape) return;
    GLFWcursor*& cursor = cursors_[shape];
    if (cursor == nullptr && shape != GLFW_ARROW_CURSOR) cursor = glfwCreateStandardCursor(shape);
    glfwSetCursor(handle(), cursor);
}

void Window::copy_to_clipboard(const std::string& text) const {
    glfwSetClipboardString(handle(), text.c_str());
}

Image Window::capture() const {
    Image image(framebuffer_size(), Depth::U8);
    const auto [width, height] = image.size();
    const std::span<std::byte> bytes = image.bytes();
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, bytes.data());
    const std::size_t pitch = width * pixel_bytes(Depth::U8);
    for (int y = 0; y < height / 2; ++y) {
        std::ranges::swap_ranges(bytes.subspan(y * pitch, pitch),
                                 bytes.subspan((height - 1 - y) * pitch, pitch));
    }
    for (std::size_t i = 3; i < bytes.size(); i += 4) bytes[i] = std::byte{255};
    return image;
}

void Window::swap() const {
    glfwSwapBuffers(handle());
}

void Window::hide() const {
    glfwHideWindow(handle());
}

void Window::set_closing(bool closing) const {
    glfwSetWindowShouldClose(handle(), closing ? GLFW_TRUE : GLFW_FALSE);
}

bool Window::is_closing() const {
    return glfwWindowShouldClose(handle()) != 0;
}

}  // namespace klens
