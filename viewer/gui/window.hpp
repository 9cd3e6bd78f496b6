#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "klens/image.hpp"
#include "sharing/gl_context.hpp"
#include "support/time.hpp"

struct GLFWcursor;

namespace klens {

struct WindowOptions {
    std::optional<Size> size;  ///< Unset: most of the screen.
    bool egl = false;          ///< Instead of the window system's own GL interface.
    bool visible = true;
    bool vsync = true;
};

/// One event as GLFW reported it.
struct InputEvent {
    enum class Kind : std::uint8_t { Key, Character, Button, Motion, Scroll };

    Kind kind = Kind::Key;
    int code = 0;  ///< The key, button or code point.
    int scancode = 0;
    int action = 0;
    int modifiers = 0;
    double x = 0;
    double y = 0;
};

/// A key event's name as the command table spells it, following the keyboard's layout. Empty if it has none.
std::string key_name(const InputEvent& key);

/// The one window, whose GL context is current on the thread that made it.
class Window {
public:
    /// Throws Error if there is no display or no OpenGL 3.3.
    explicit Window(const WindowOptions& options);

    [[nodiscard]] GLFWwindow* handle() const { return handle_.get(); }
    [[nodiscard]] Size framebuffer_size() const;
    /// Framebuffer pixels to a point: 2 at 200%.
    [[nodiscard]] float content_scale() const;
    /// Framebuffer pixels to a unit of the window's coordinates.
    [[nodiscard]] float pixel_ratio() const;

    /// Sleeps until an event, a wake() or the timeout. Returns whether anything calls for a redraw.
    bool wait(std::optional<Milliseconds> timeout) const;
    /// Whether the window system has spoilt what was drawn, since the last call.
    bool take_damage() { return std::exchange(damaged_, false); }
    /// Ends a wait(), from any thread.
    static void wake();

    void set_title(const std::string& title);
    /// One of GLFW's standard shapes. There must be a pointer.
    void set_cursor(int shape);
    void copy_to_clipboard(const std::string& text) const;
    /// What has been drawn since the last swap.
    [[nodiscard]] Image capture() const;
    void swap() const;
    void hide() const;
    void set_closing(bool closing) const;
    [[nodiscard]] bool is_closing() const;

    std::deque<InputEvent> events;
    std::vector<std::filesystem::path> dropped;

private:
    void listen();

    GlfwLibrary library_;
    std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> handle_;
    std::string title_;
    std::map<int, GLFWcursor*> cursors_;  ///< They end with the library.
    int cursor_ = 0;
    bool damaged_ = false;
};

}  // namespace klens
