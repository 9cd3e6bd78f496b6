#pragma once

#include <array>

#include "gui/theme.hpp"
#include "gui/window.hpp"

namespace klens {

struct KeyStroke {
    enum class Kind : std::uint8_t { Press, Repeat, Release };

    std::string name;
    Kind kind = Kind::Press;
};

/// Dear ImGui on the window, at one scale. ImGui's own GLFW back end is not used: it reports the mouse as it
/// is now, not as at the event being replayed, and its start crashes GLFW 3.3 on a Wayland display with no
/// pointer.
class Gui {
public:
    /// `content_scale` is framebuffer pixels to a point.
    Gui(Window& window, float content_scale);
    Gui(const Gui&) = delete;
    Gui& operator=(const Gui&) = delete;
    ~Gui();

    /// Starts a frame with the window's next events, and returns the key among them, if any.
    /// At most one press or release goes into a frame, so that none is lost however slow frames are.
    std::optional<KeyStroke> begin_frame();
    /// Returns a digest of all that the frame would draw, so that an unchanged one can be skipped.
    std::string end_frame();
    /// Draws the frame into the window's back buffer, over what `draw_below` puts there.
    void draw(const std::function<void()>& draw_below) const;

    /// Whether keys belong to a text box or a popup. Ask before begin_frame().
    [[nodiscard]] bool wants_keyboard() const { return wants_keyboard_; }
    /// Drops the characters of a key that was a command, so that a box that it opens stays empty.
    static void discard_typing() { ImGui::GetIO().InputQueueCharacters.resize(0); }
    /// The presses and releases handled so far.
    [[nodiscard]] std::size_t inputs() const { return inputs_; }

    [[nodiscard]] float content_scale() const { return content_scale_; }
    [[nodiscard]] const Fonts& fonts() const { return fonts_; }

private:
    /// A text box takes a few frames to get or lose the keyboard. Fast typing waits for that.
    void hold_input() { frames_to_hold_ = 3; }
    std::optional<KeyStroke> replay_events();

    Window& window_;
    float content_scale_;
    Fonts fonts_;
    ImVec2 mouse_{-FLT_MAX, -FLT_MAX};
    std::array<bool, 3> buttons_{};
    Clock::time_point last_frame_ = Clock::now();
    bool wants_keyboard_ = false;
    std::size_t inputs_ = 0;
    int frames_to_hold_ = 0;
};

}  // namespace klens
