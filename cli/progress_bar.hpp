#pragma once

#include "support/os.hpp"
#include "support/time.hpp"

namespace klens {

/// A line on the terminal that is redrawn. Elsewhere nothing, or `as_lines` a line now and then for a program
/// to read: "progress DONE TOTAL".
class ProgressBar {
public:
    /// `total` may be an estimate, or 0 if it is unknown.
    ProgressBar(std::size_t total, bool as_lines);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { erase(); }

    void advance();
    /// Before printing anything else.
    void erase() const;

private:
    void draw();

    std::size_t total_;
    std::size_t done_ = 0;
    bool as_lines_;
    bool on_terminal_ = !as_lines_ && errors_go_to_terminal();
    Clock::time_point start_ = Clock::now();
    Clock::time_point drawn_;
};

}  // namespace klens
