#include <dlfcn.h>

#include "analysis/analyzer.hpp"
#include "layer/layer.hpp"
#include "sharing/sharing_check.hpp"
#include "support/gl_fixture.hpp"

// On a CPU these run over the layer's emulation. On a GPU they run over the real driver, under its watch.
namespace klens::test {
namespace {

const Routes sharing_routes = any_sharing_route();

View view_with(Image image, std::initializer_list<std::string_view> specs) {
    return {std::make_shared<const Image>(std::move(image)), chain_of(specs)};
}

/// As a window would take it.
Image drawn(GlFixture& gl, const Pane& pane) {
    if (pane.fresh) gl.textures.upload(pane.texture.value());
    return gl.textures.read(pane.texture.value());
}

Image shown(GlFixture& gl, const Link& link, const View& view) {
    return drawn(gl, link.presenter->present({&view, 1}, gl.textures.held()).panes.at(0));
}

void check_equals_runner(GlFixture& gl, Route route, Form form, const View& view) {
    const Image expected = Runner(Context(gl.device, {form})).apply(*view.picture, view.chain);
    CHECK(expected != *view.picture);
    CHECK(shown(gl, gl.link({route}, form), view) == expected);
}

/// By EGL alone, so that a fault in klens cannot pass for a missing display.
bool has_egl_display() {
    const auto find = [](const char* name) { return dlsym(RTLD_DEFAULT, name); };
    void* display = reinterpret_cast<void* (*)(void*)>(find("eglGetDisplay"))(nullptr);
    return reinterpret_cast<unsigned (*)(void*, int*, int*)>(find("eglInitialize"))(display, nullptr,
                                                                                    nullptr) != 0;
}

}  // namespace

TEST_CASE("every route gives the pixels of a plain run", "[sharing][slow]") {
    NEED_DISPLAY();
    GlFixture gl("external");
    const Route route = GENERATE(from_range(all_routes));
    INFO(route_name(route));
    const Size large = gl.device.is_cpu() ? Size{67, 45} : Size{3840, 2160};
    for (const Form form : {Form::Gpu, Form::Cpu}) {
        check_equals_runner(gl, route, form, view_with(patchy_picture(large), {"bilateral"}));
        check_equals_runner(gl, route, form, view_with(patchy_picture({17, 5}, Depth::U16), {"gray"}));
        check_equals_runner(gl, route, form,
                            view_with(patchy_picture({53, 37}, Depth::F32, Alpha::Varied), {"resize"}));
    }
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("sharing works through EGL", "[sharing]") {
    NEED_DISPLAY();
    if (!has_egl_display()) SKIP("EGL has no driver for this display");
    GlFixture gl("honest", true);
    CHECK_THAT(gl.link({Route::InProcess}).summary.reason, MENTIONS("EGL"));
    check_equals_runner(gl, Route::InProcess, Form::Gpu, view_with(patchy_picture({17, 5}), {"gray"}));
}

TEST_CASE("a shared update acquires once and moves nothing through the host", "[sharing]") {
    NEED_DISPLAY();
    GlFixture gl("external");
    const Route route = GENERATE(from_range(all_routes));
    INFO(route_name(route));
    const bool shares = route != Route::Copy;
    const Link link = gl.link({route});
    View view = view_with(patchy_picture({64, 32}), {"gray", "gaussian"});
    const Presentation first = link.presenter->present({&view, 1}, {});
    const Image before = drawn(gl, first.panes.at(0));
    const auto held = gl.textures.texture(first.panes[0].texture.value());
    CHECK(first.host_copy_bytes >= view.picture->bytes().size());

    view.chain[1].set("sigma", "2.9");
    const layer::Counts counted = layer::counts();
    Presentation second;
    const Milliseconds took = host_time([&] {
        second = link.presenter->present({&view, 1}, gl.textures.held());
    });
    CHECK(layer::counts().acquires - counted.acquires == (shares ? 1 : 0));
    CHECK(layer::counts().host_bytes - counted.host_bytes == second.host_copy_bytes);
    CHECK(second.host_copy_bytes == (shares ? 0 : view.picture->bytes().size()));
    // Acquire and release events, which some drivers fill with the kernel's time, are not added in.
    CHECK(second.kernel_time() + second.times.sharing <= took);
    CHECK(drawn(gl, second.panes.at(0)) != before);
    CHECK(drawn(gl, first.panes[0]) == before);  // A texture that is still held was left alone.
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("two chains are measured on the device while only one is recomputed", "[sharing]") {
    NEED_DISPLAY();
    GlFixture gl("external");
    const Link link = gl.link({GENERATE(from_range(sharing_routes))});
    Analyzer analyzer(link.presenter->context());
    Metrics metrics;
    const Presenter::Analysis analysis = [&](std::span<const Surface> sides) {
        metrics = analyzer.compare(sides[0], sides[1]);
    };
    std::vector<View> views(2, view_with(patchy_picture({128, 96}), {"gaussian"}));
    Presentation result = link.presenter->present(views, {}, {}, analysis);
    CHECK(metrics.max_diff == 0);

    views[1].chain[0].set("sigma", "2.7");
    const std::size_t before = layer::counts().host_bytes;
    result = link.presenter->present(views, {}, {}, analysis);
    CHECK(layer::counts().host_bytes - before <= 1024);
    CHECK((result.panes[0].passes.at(0).cached && !result.panes[1].passes.at(0).cached));
    CHECK(metrics.max_diff > 0);
    CHECK(metrics.max_diff ==
          Approx(largest_difference(drawn(gl, result.panes[0]), drawn(gl, result.panes[1]))));
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("textures are released after a failed build, and reshared for a new size", "[sharing]") {
    NEED_DISPLAY();
    GlFixture gl("external");
    const Link link = gl.link({GENERATE(from_range(sharing_routes))});
    View view = view_with(patchy_picture({9, 9}), {});
    view.chain = {stage_from_text("kernel void k(write_only image2d_t dst) { oops; }")};
    CHECK_THROWS_WITH(shown(gl, link, view), MENTIONS("oops"));
    for (const int side : {9, 31, 4, 31}) {
        view = view_with(flat_picture({side, 5}, Depth::U8, {0, 1, 0, 1}), {"gray"});
        CHECK(shown(gl, link, view) == flat_picture({side, 5}, Depth::U8, {0.587, 0.587, 0.587, 1}));
    }
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("a driver that cannot share is copied from, with the reason", "[sharing][faults]") {
    NEED_DISPLAY();
    const auto [fault, reason] = GENERATE(table<std::string, std::string>({
        {"aborts", "its driver"},
        {"query_59", "CL_INVALID_OPERATION (-59)"},
        {"query_1000", "CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR (-1000)"},
        {"query_9999", "error -9999"},
        {"context_fails", "clCreateContext failed"},
        {"texture_fails", "CL_INVALID_GL_OBJECT"},
        {"acquire_fails", "clEnqueueAcquireGLObjects failed"},
        {"zeros", "wrong pixels"},
    }));
    GlFixture gl(fault);
    if (fault == "zeros" && !gl.device.is_cpu()) return;  // Only the emulation can play it.
    INFO(fault);
    const Link link = gl.link({Route::GlSharing, Route::InProcess, Route::Copy});
    CHECK(link.summary.route == Route::Copy);
    CHECK_THAT(link.summary.reason, MENTIONS(reason));
    if (!gl.device.is_cpu()) CHECK_THAT(link.summary.reason, MENTIONS("PRIME offload"));
    CHECK(shown(gl, link, view_with(flat_picture({5, 5}, Depth::U8, {0, 1, 0, 1}), {"gray"})) ==
          flat_picture({5, 5}, Depth::U8, {0.587, 0.587, 0.587, 1}));
    CHECK_THROWS_WITH(gl.link({Route::GlSharing, Route::InProcess}),
                      MENTIONS("sharing was asked for") && MENTIONS(reason));
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("each format is tried before a picture is shared in it", "[sharing][faults]") {
    NEED_DISPLAY();
    GlFixture gl("deep_zeros");
    if (!gl.device.is_cpu()) SKIP("only the emulation can play that fault");
    const Link link = gl.link({Route::InProcess});
    CHECK_NOTHROW(shown(gl, link, view_with(patchy_picture({5, 5}, Depth::U16), {"gray"})));
    CHECK_THROWS_AS(shown(gl, link, view_with(patchy_picture({5, 5}, Depth::F32), {"gray"})), SharingError);
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("sharing is used when it is not listed, or arrives as BGRA", "[sharing][faults]") {
    NEED_DISPLAY();
    GlFixture gl(GENERATE("unlisted", "bgra"));
    check_equals_runner(gl, Route::InProcess, Form::Gpu, view_with(patchy_picture({17, 5}), {"gray"}));
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("the sharing check tries each format on each route, and times it", "[sharing]") {
    NEED_DISPLAY();
    GlFixture gl("deep_fails");
    SharingCheck check{gl.device.summary()};
    for (const Route route : {Route::GlSharing, Route::InProcess, Route::Copy}) {
        const RouteCheck& tried = check.routes.emplace_back(check_route(gl.device, route, gl.setting()));
        CHECK((tried.works && tried.update && !tried.formats.at(0).error));
        CHECK(tried.formats.at(1).error.has_value() == (route != Route::Copy));
    }
    CHECK(check.json()["formats"].size() == texture_formats.size());
    CHECK(check.best()->route == Route::GlSharing);
    CHECK_THAT(check.text(), MENTIONS("RGBA16: clCreateFromGLTexture failed"));
}

}  // namespace klens::test
