#pragma once

#include "catch.hpp"
#include "gui/window.hpp"
#include "sharing/link.hpp"
#include "sharing/texture_pool.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

/// A hidden window on the display that the tests were given, with the layer playing `fault`.
struct GlFixture {
    explicit GlFixture(const std::string& fault = "honest", bool egl = false)
        : playing("KLENS_LAYER", fault), window({.size = Size{64, 64}, .egl = egl, .visible = false}) {}

    /// Both sides of a route in this one process.
    [[nodiscard]] LinkSetting setting(std::optional<Form> form = Form::Gpu) {
        return {{form}, [this](Route) -> TextureHost& { return textures; },
                [] {},  [](const Device&, Route) {},
                {},     true};
    }

    [[nodiscard]] Link link(const Routes& routes, std::optional<Form> form = Form::Gpu) {
        return open_link({&device, 1}, routes, {}, setting(form));
    }

    ScopedVariable playing;
    Window window;
    TexturePool textures;
    Device device = test_device();
};

#define NEED_DISPLAY() \
    if (std::getenv("DISPLAY") == nullptr) SKIP("no display")

}  // namespace klens::test
