#pragma once

#include <cstdlib>

#include "catch.hpp"
#include "gui/window.hpp"
#include "interop/presenter.hpp"
#include "support/fixtures.hpp"

namespace klens::test {

/// A hidden window on the display that the tests were given, with the layer playing `fault`.
struct GlFixture {
    explicit GlFixture(const std::string& fault = "honest", bool egl = false)
        : playing("KLENS_LAYER", fault), window({.size = Size{64, 64}, .egl = egl, .visible = false}) {}

    [[nodiscard]] Link link(TransportChoice choice, std::optional<Form> form = Form::Gpu) const {
        return link_to_gl({&device, 1}, choice, {form}, [&] { return device; });
    }

    ScopedVariable playing;
    Window window;
    Device device = test_device();
};

#define NEED_DISPLAY() \
    if (std::getenv("DISPLAY") == nullptr) SKIP("no display")

}  // namespace klens::test
