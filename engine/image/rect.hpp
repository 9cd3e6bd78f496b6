#pragma once

#include <algorithm>

#include "klens/image.hpp"

// In pixels, with y pointing down.
namespace klens {

struct Point {
    double x = 0;
    double y = 0;

    bool operator==(const Point&) const = default;
};

struct Rect {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;

    [[nodiscard]] Size size() const { return {width, height}; }
    [[nodiscard]] bool contains(Point p) const {
        return p.x >= x && p.y >= y && p.x < x + width && p.y < y + height;
    }
    /// The part inside a picture. It may have no pixels.
    [[nodiscard]] Rect within(Size picture) const {
        const int left = std::clamp(x, 0, picture.width);
        const int top = std::clamp(y, 0, picture.height);
        return {left, top, std::clamp(x + width, left, picture.width) - left,
                std::clamp(y + height, top, picture.height) - top};
    }

    bool operator==(const Rect&) const = default;
};

}  // namespace klens
