#include "support/viewer_driver.hpp"

#include <fmt/format.h>

#include "klens/error.hpp"

namespace klens::test {

ViewerDriver::ViewerDriver(const Scratch& home, Words arguments, Words environment, Size window)
    : screen_(window) {
    arguments.insert(arguments.end(), {"--window", fmt::format("{}x{}", window.width, window.height)});
    environment.insert(environment.end(), {screen_.variable(), "WAYLAND_DISPLAY"});
    start(home, arguments, environment);
}

ViewerDriver::ViewerDriver(const Scratch& home, const Wayland& wayland, const Words& arguments, Size screen)
    : screen_(screen), scale_(wayland.scale) {
    compositor_.emplace(
        Words{"weston", "--no-config", "--backend=x11-backend.so", "--shell=kiosk-shell.so", "--use-pixman",
              "--socket=wl", fmt::format("--width={}", screen.width / scale_),
              fmt::format("--height={}", screen.height / scale_), fmt::format("--scale={}", scale_)},
        Words{screen_.variable(), "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR=" + home.path().string()});
    await("Weston", [&] { return std::filesystem::exists(home / "wl") || !compositor_->is_running(); });
    start(home, arguments, {"DISPLAY", "WAYLAND_DISPLAY=wl", "LD_LIBRARY_PATH=" + wayland.glfw});
    // GLFW draws a light frame round the window, which starts with the dark menu bar.
    const auto is_inside = [&](Spot spot) {
        return format_pixel(get_pixel(screen_.capture(spot, {1, 1}), 0, 0), Depth::U8) == "33 34 36 255";
    };
    const Spot in_menu{screen.width * 3 / 4, 60};
    await("the full screen",
          [&] { return box("menu").size.width > screen.width - 100 && is_inside(in_menu); });
    settle();
    while (!is_inside({in_menu.x, origin_.y})) ++origin_.y;
    while (!is_inside({origin_.x, origin_.y})) ++origin_.x;
}

void ViewerDriver::start(const Scratch& home, const Words& arguments, Words environment) {
    const std::string log = home.write("landmarks", "");
    log_.open(log);
    environment.insert(environment.end(), {"XDG_RUNTIME_DIR=" + home.path().string(),
                                           "KLENS_LANDMARKS=" + log, "XDG_CONFIG_HOME=" + home / "config"});
    process_.emplace(klens_command(arguments), environment);
    settle();
}

const Json& ViewerDriver::state() {
    if (!process_->is_running())
        throw Error(fmt::format("the viewer ended with status {}: {}", process_->so_far().status,
                                process_->so_far().err));
    std::string last;
    for (std::string piece; std::getline(log_, piece);) {
        partial_line_ += piece;
        if (!log_.eof()) last = std::exchange(partial_line_, {});
    }
    log_.clear();
    if (!last.empty()) state_ = Json::parse(last);
    return state_;
}

Box ViewerDriver::box(const std::string& widget) {
    if (!shows(widget)) throw Error(fmt::format("the window shows no '{}': {}", widget, state_.dump()));
    const auto numbers = state_["widgets"][widget].get<std::array<int, 4>>();
    return {{origin_.x + scale_ * numbers[0], origin_.y + scale_ * numbers[1]},
            {scale_ * numbers[2], scale_ * numbers[3]}};
}

void ViewerDriver::settle() {
    try {
        await("the viewer to settle", [&] {
            return !state().is_null() && state_["settled"] == true && state_["inputs"] >= screen_.inputs();
        });
    } catch (const Error& error) {
        throw Error(fmt::format("{}, after {} inputs: {}", error.what(), screen_.inputs(), state_.dump()));
    }
}

void ViewerDriver::press(const std::string& keys) {
    screen_.press(keys);
    settle();
}

void ViewerDriver::enter(std::string_view ascii) {
    screen_.type(ascii);
    press("Return");
}

void ViewerDriver::click(const std::string& widget) {
    click(box(widget).at(0.5));
}

void ViewerDriver::click(Spot spot) {
    drag(spot, spot);
}

void ViewerDriver::drag(Spot from, Spot to) {
    screen_.move(from);
    screen_.button(1, true);
    screen_.move(to);
    screen_.button(1, false);
    settle();
}

void ViewerDriver::open_menu(const std::string& widget) {
    screen_.move(box(widget).at(0.5));
    for (const bool down : {true, false}) screen_.button(3, down);
    settle();
}

void ViewerDriver::double_click(const std::string& widget) {
    screen_.move(box(widget).at(0.5));
    for (const bool down : {true, false, true, false}) screen_.button(1, down);
    settle();
}

bool ViewerDriver::has_caption(const std::string& part) {
    return state().at("captions").dump().find(part) != std::string::npos;
}

Finished ViewerDriver::quit() {
    screen_.press("Control_L+q");
    await("the viewer to quit", [&] { return !process_->is_running(); });
    Finished ended = process_->wait();
    // The layer's own exit status would be the worker's, which nobody sees.
    if (ended.err.find("breach of the sharing rules") != std::string::npos) throw Error(ended.err);
    return ended;
}

}  // namespace klens::test
