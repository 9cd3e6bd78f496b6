#include "support/viewer_driver.hpp"

#include <fmt/format.h>

#include "klens/error.hpp"

namespace klens::test {

ViewerDriver::ViewerDriver(const Scratch& home, Words arguments, Words environment, Size window)
    : screen_(window) {
    const std::string log = home.write("landmarks", "");
    log_.open(log);
    arguments.insert(arguments.end(), {"--window", fmt::format("{}x{}", window.width, window.height)});
    environment.insert(environment.end(),
                       {screen_.variable(), "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR=" + home.path().string(),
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
    return {{numbers[0], numbers[1]}, {numbers[2], numbers[3]}};
}

void ViewerDriver::settle() {
    await("the viewer to settle", [&] {
        return !state().is_null() && state_["settled"] == true && state_["inputs"] >= screen_.inputs();
    });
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

Finished ViewerDriver::quit() {
    screen_.press("Control_L+q");
    await("the viewer to quit", [&] { return !process_->is_running(); });
    Finished ended = process_->wait();
    // The layer's own exit status would be the worker's, which nobody sees.
    if (ended.err.find("breach of the sharing rules") != std::string::npos) throw Error(ended.err);
    return ended;
}

}  // namespace klens::test
