#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace klens {

/// What kernels have printed. A printf for each pixel gives millions of lines, so only the last are kept.
class Printed {
public:
    static constexpr std::size_t most_lines = 1000;
    static constexpr std::size_t longest_line = 500;

    void add(std::string_view text) {
        for (const char c : text) {
            if (!open_) lines.emplace_back();
            open_ = c != '\n';
            if (open_ && lines.back().size() < longest_line) lines.back() += c;
            if (lines.size() <= most_lines) continue;
            lines.pop_front();
            ++dropped;
        }
    }

    std::deque<std::string> lines;
    std::size_t dropped = 0;

private:
    bool open_ = false;  ///< The last line has not ended.
};

}  // namespace klens
