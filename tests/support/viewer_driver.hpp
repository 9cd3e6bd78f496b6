#pragma once

#include <fstream>

#include "support/screen.hpp"

namespace klens::test {

struct Box {
    Spot corner;
    Size size;

    [[nodiscard]] Spot at(double across, double down = 0.5) const {
        return {corner.x + static_cast<int>(across * (size.width - 1)),
                corner.y + static_cast<int>(down * (size.height - 1))};
    }
};

/// The real program in a real window, worked by mouse and keyboard. Each action returns once the viewer
/// has settled. Widgets are found by the names that they have in the viewer's landmark log.
class ViewerDriver {
public:
    /// Settings live in `home`, so that a second driver there finds the first one's state.
    ViewerDriver(const Scratch& home, Words arguments, Words environment = {}, Size window = {1280, 720});
    /// The same as a Wayland client, in a Weston that fills the screen. `glfw` is a folder with GLFW for
    /// Wayland.
    struct Wayland {
        std::string glfw;
        int scale = 1;
    };
    ViewerDriver(const Scratch& home, const Wayland& wayland, const Words& arguments, Size screen);

    [[nodiscard]] Screen& screen() { return screen_; }
    [[nodiscard]] pid_t process_id() const { return process_->id(); }
    /// The latest line of the log.
    const Json& state();
    [[nodiscard]] std::string text(const char* key) { return state().at(key).get<std::string>(); }
    bool shows(const std::string& widget) { return state().at("widgets").contains(widget); }
    Box box(const std::string& widget);

    void settle();
    void press(const std::string& keys);
    /// Types, then presses Enter.
    void enter(std::string_view ascii);
    void click(const std::string& widget);
    void click(Spot spot);
    void drag(Spot from, Spot to);

    /// With the right button.
    void open_menu(const std::string& widget);
    void double_click(const std::string& widget);
    /// Whether any of the words over the picture or in a plot hold `part`.
    bool has_caption(const std::string& part);

    /// What the screen shows in a box.
    Image look(const Box& area) { return screen_.capture(area.corner, area.size); }
    /// Quits as a user would.
    Finished quit();
    /// For one that ends by itself.
    Finished wait() { return process_->wait(); }

private:
    void start(const Scratch& home, const Words& arguments, Words environment);

    Screen screen_;
    std::optional<Process> compositor_;
    Spot origin_;    ///< Of the window's content, on the screen.
    int scale_ = 1;  ///< The screen's pixels to a unit of the window.
    std::ifstream log_;
    std::string partial_line_;
    Json state_;
    std::optional<Process> process_;
};

}  // namespace klens::test
