#pragma once

#include "catch.hpp"
#include "layer/layer.hpp"
#include "reference/reference.hpp"
#include "support/viewer_driver.hpp"

namespace klens::test {

inline constexpr double one_step = 0.6 / 255;

/// A small picture on disk, and a home for the viewer's settings.
struct Desk {
    Scratch home;
    Image picture = patchy_picture({240, 160});
    std::string path = home.write("photos/b ##1.png", picture);
};

inline Image columns_of(const Image& image, int from, int to) {
    Image part({to - from, image.size().height}, image.depth());
    for (int y = 0; y < image.size().height; ++y) {
        for (int x = from; x < to; ++x) set_pixel(part, x - from, y, get_pixel(image, x, y));
    }
    return part;
}

/// How far a pane, shown at 1:1, is from `expected`.
inline double pane_error(ViewerDriver& viewer, int pane, const Image& expected) {
    return largest_difference(viewer.look(viewer.box("pane:" + std::to_string(pane))), expected);
}

inline Image gray_of(const Image& image) {
    return reference::apply(image, "gray");
}

/// The environment in which a child shares through the layer.
inline Words under_layer(const std::string& fault = "honest") {
    return {"OPENCL_LAYERS=" + layer::library_path(), "LD_PRELOAD=" + layer::library_path(),
            "KLENS_LAYER=" + fault};
}

}  // namespace klens::test
