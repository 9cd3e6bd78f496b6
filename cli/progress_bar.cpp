#include "progress_bar.hpp"

#include <fmt/format.h>

#include <cmath>

namespace klens {

ProgressBar::ProgressBar(std::size_t total, bool as_lines) : total_(total), as_lines_(as_lines) {
    draw();
}

void ProgressBar::advance() {
    ++done_;
    if (total_ != 0) total_ = std::max(total_, done_);
    if (done_ == total_ || Clock::now() - drawn_ > std::chrono::milliseconds(100)) draw();
}

void ProgressBar::erase() const {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::draw() {
    constexpr std::size_t width = 30;
    drawn_ = Clock::now();
    if (as_lines_) fmt::print(stderr, "progress {} {}\n", done_, total_);
    // With no total it is in a pipe, whose other programs have lines of their own.
    if (!on_terminal_ || total_ == 0) return;
    const double seconds_each =
        done_ == 0 ? 0 : Milliseconds(drawn_ - start_).count() / 1000 / static_cast<double>(done_);
    const long left = std::lround(seconds_each * static_cast<double>(total_ - done_));
    fmt::print(stderr, "\r[{:<{}}] {}/{}{}\033[K", std::string(width * done_ / total_, '#'), width, done_,
               total_, done_ == 0 ? "" : fmt::format(", {}:{:02} left", left / 60, left % 60));
}

}  // namespace klens
