#pragma once

#include <fstream>

#include "panels/ui.hpp"

namespace klens {

/// If KLENS_LANDMARKS names a file, appends a line of JSON to it whenever the window's widgets or state
/// change. The window tests find what to click there. It is not an interface for other programs.
class LandmarkLog {
public:
    LandmarkLog();

    /// `settled`: nothing more will change until the next input. `inputs`: presses and releases so far.
    void record(const Ui& ui, bool settled, std::size_t inputs);

private:
    std::ofstream file_;
    std::string last_line_;
};

}  // namespace klens
