#pragma once

#include <memory>

#include "support/process.hpp"

namespace klens::test {

struct Spot {
    int x = 0;
    int y = 0;
};

/// An X server of its own, with a mouse, a keyboard and eyes.
class Screen {
public:
    explicit Screen(Size size);
    ~Screen();

    /// DISPLAY=..., for a child's environment.
    [[nodiscard]] std::string variable() const;

    /// While it is frozen it answers nobody, this class included.
    void freeze(bool frozen);

    void move(Spot to);
    /// 1 is the left button; 4 and 5 are the wheel.
    void button(unsigned number, bool down);
    /// By its X name, as in "Control_L" or "a".
    void key(const std::string& name, bool down);
    /// As in "Control_L+z".
    void press(const std::string& keys);
    void type(std::string_view ascii);
    /// The presses and releases so far, except the wheel's.
    [[nodiscard]] std::size_t inputs() const;

    /// Drags a file onto whatever window is at `spot`, as a file manager would.
    void drop(const std::string& path, Spot spot);
    std::string clipboard();
    Image capture(Spot corner, Size size);

private:
    struct Connection;
    Process server_;
    std::unique_ptr<Connection> x_;
};

}  // namespace klens::test
