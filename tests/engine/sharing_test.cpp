// On a CPU these run over the layer's emulation. On a GPU they run over the real driver, under its watch.
#include "analysis/analyzer.hpp"
#include "analysis/sharing_check.hpp"
#include "engine/gl_fixture.hpp"
#include "layer/layer.hpp"

namespace klens::test {
namespace {

View view_of(Image image, std::initializer_list<std::string_view> specs) {
    return {std::make_shared<const Image>(std::move(image)), chain_of(specs)};
}

/// Reads the pane as a window would draw it, and finishes as a window must.
Image drawn(const Pane& pane) {
    Image image = pane.texture->read();
    glFinish();
    return image;
}

Image shown(Presenter& presenter, const View& view) {
    return drawn(presenter.present({&view, 1}).panes.at(0));
}

void check_shared_equals_copied(const GlFixture& gl, Form form, const View& view) {
    Presenter shared(gl.link(TransportChoice::Shared, form), true);
    Presenter copied(gl.link(TransportChoice::Copy, form), false);
    const Image expected = Runner(Context(gl.device, {form})).apply(*view.picture, view.chain);
    CHECK(expected != *view.picture);
    CHECK(shown(shared, view) == expected);
    CHECK(shown(copied, view) == expected);
    CHECK(shared.render(view) == expected);
    CHECK(shown(shared, {view.picture}) == *view.picture);
}

}  // namespace

TEST_CASE("shared and copied textures hold the same pixels", "[sharing]") {
    NEED_DISPLAY();
    const GlFixture gl;
    const Size large = gl.device.is_cpu() ? Size{67, 45} : Size{3840, 2160};
    for (const Form form : {Form::Gpu, Form::Cpu}) {
        check_shared_equals_copied(gl, form, view_of(patchy_picture(large), {"bilateral"}));
        check_shared_equals_copied(gl, form, view_of(patchy_picture({17, 5}, Depth::U16), {"gray"}));
        check_shared_equals_copied(gl, form,
                                   view_of(patchy_picture({53, 37}, Depth::F32, Alpha::Varied), {"resize"}));
    }
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("sharing works through EGL", "[sharing]") {
    NEED_DISPLAY();
    std::optional<GlFixture> gl;
    try {
        gl.emplace("honest", true);
    } catch (const Error& error) {
        SKIP(error.what());
    }
    CHECK_THAT(gl->link(TransportChoice::Shared).reason, MENTIONS("EGL"));
    check_shared_equals_copied(*gl, Form::Gpu, view_of(patchy_picture({17, 5}), {"gray"}));
}

TEST_CASE("a shared update acquires once and moves nothing through the host", "[sharing]") {
    NEED_DISPLAY();
    const GlFixture gl;
    const bool share = GENERATE(true, false);
    Presenter presenter(gl.link(share ? TransportChoice::Auto : TransportChoice::Copy), false);
    View view = view_of(patchy_picture({64, 32}), {"gray", "gaussian"});
    const Presentation first = presenter.present({&view, 1});
    const Image before = drawn(first.panes.at(0));
    CHECK(first.host_copy_bytes >= 2 * view.picture->bytes().size());

    view.chain[1].set("sigma", "2.9");
    const layer::Counts counted = layer::counts();
    Presentation second;
    const Milliseconds took = host_time([&] { second = presenter.present({&view, 1}); });
    CHECK(layer::counts().acquires - counted.acquires == (share ? 1 : 0));
    CHECK(layer::counts().host_bytes - counted.host_bytes == second.host_copy_bytes);
    CHECK(second.host_copy_bytes == (share ? 0 : 2 * view.picture->bytes().size()));
    // Acquire and release events, which some drivers fill with the kernel's time, are not added in.
    CHECK(second.kernel_time() + second.times.sharing <= took);
    CHECK(drawn(first.panes[0]) == before);  // A texture that is still held was left alone.
    CHECK(drawn(second.panes.at(0)) != before);
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("two chains are measured on the device while only one is recomputed", "[sharing]") {
    NEED_DISPLAY();
    const GlFixture gl;
    Presenter presenter(gl.link(TransportChoice::Shared), true);
    Analyzer analyzer(presenter.link().context);
    Metrics metrics;
    const Presenter::Analysis analysis = [&](std::span<const Surface> sides) {
        metrics = analyzer.compare(sides[0], sides[1]);
    };
    std::vector<View> views(2, view_of(patchy_picture({128, 96}), {"gaussian"}));
    Presentation result = presenter.present(views, {}, analysis);
    CHECK(metrics.max_diff == 0);

    views[1].chain[0].set("sigma", "2.7");
    const std::size_t before = layer::counts().host_bytes;
    result = presenter.present(views, {}, analysis);
    CHECK(layer::counts().host_bytes - before <= 1024);
    CHECK((result.panes[0].passes.at(0).cached && !result.panes[1].passes.at(0).cached));
    CHECK(metrics.max_diff > 0);
    CHECK(metrics.max_diff == Approx(largest_difference(drawn(result.panes[0]), drawn(result.panes[1]))));
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("textures are released after a failed build, and reshared for a new size", "[sharing]") {
    NEED_DISPLAY();
    const GlFixture gl;
    Presenter presenter(gl.link(TransportChoice::Shared), true);
    View view = view_of(patchy_picture({9, 9}), {});
    view.chain = {stage_from_text("kernel void k(write_only image2d_t dst) { oops; }")};
    CHECK_THROWS_WITH(shown(presenter, view), MENTIONS("oops"));
    for (const int side : {9, 31, 4, 31}) {
        view = view_of(flat_picture({side, 5}, Depth::U8, {0, 1, 0, 1}), {"gray"});
        CHECK(shown(presenter, view) == flat_picture({side, 5}, Depth::U8, {0.587, 0.587, 0.587, 1}));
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
    const GlFixture gl(fault);
    if (fault == "zeros" && !gl.device.is_cpu()) return;  // Only the emulation can play it.
    INFO(fault);
    Presenter presenter(gl.link(TransportChoice::Auto), false);
    CHECK_FALSE(presenter.link().shared);
    CHECK_THAT(presenter.link().reason, MENTIONS(reason));
    if (!gl.device.is_cpu()) CHECK_THAT(presenter.link().reason, MENTIONS("PRIME offload"));
    CHECK(shown(presenter, view_of(flat_picture({5, 5}, Depth::U8, {0, 1, 0, 1}), {"gray"})) ==
          flat_picture({5, 5}, Depth::U8, {0.587, 0.587, 0.587, 1}));
    CHECK_THROWS_WITH(gl.link(TransportChoice::Shared),
                      MENTIONS("sharing was asked for") && MENTIONS(reason));
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("sharing is used when it is not listed, or arrives as BGRA", "[sharing][faults]") {
    NEED_DISPLAY();
    const GlFixture gl(GENERATE("unlisted", "bgra"));
    check_shared_equals_copied(gl, Form::Gpu, view_of(patchy_picture({17, 5}), {"gray"}));
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("a format refused after the probe falls back, unless sharing was demanded", "[sharing][faults]") {
    NEED_DISPLAY();
    const GlFixture gl("deep_fails");
    const View deep = view_of(patchy_picture({17, 5}, Depth::U16), {"gray"});
    Presenter strict(gl.link(TransportChoice::Shared), true);
    CHECK_THROWS_WITH(shown(strict, deep), MENTIONS("sharing was asked for"));

    Presenter presenter(gl.link(TransportChoice::Auto), false);
    shown(presenter, view_of(patchy_picture({17, 5}), {"gray"}));
    CHECK(presenter.link().shared);
    CHECK(shown(presenter, deep) == Runner(test_context(Form::Gpu)).apply(*deep.picture, deep.chain));
    CHECK_THAT(presenter.link().reason, MENTIONS("stopped sharing"));
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("the sharing check tries each format and times both transports", "[sharing]") {
    NEED_DISPLAY();
    const GlFixture gl("deep_fails");
    const SharingCheck check = check_sharing(gl.device, {});
    CHECK((check.works && check.shared && check.copied));
    REQUIRE(check.formats.size() == texture_formats.size());
    CHECK(check.formats[0].error.empty());
    CHECK_THAT(check.text(), MENTIONS("RGBA16: clCreateFromGLTexture failed"));
}

}  // namespace klens::test
