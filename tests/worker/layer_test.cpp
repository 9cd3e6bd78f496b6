// The layer is only worth having if it notices. Each case breaks one rule on purpose.
#include "layer/layer.hpp"

#include "interop/probe.hpp"
#include "support/gl_fixture.hpp"
#include "support/text.hpp"

namespace klens::test {

TEST_CASE("the layer reports each breach of the sharing rules", "[sharing]") {
    NEED_DISPLAY();
    GlFixture gl;
    if (!gl.device.is_cpu()) SKIP("a real driver may not survive these");
    const Context context = probe_sharing(gl.device, {Form::Gpu});
    std::optional<Texture> texture(std::in_place, Size{4, 4}, Depth::U8);
    const Surface surface = share_texture(context, texture->name(), {{4, 4}}, CL_MEM_READ_WRITE);
    std::vector<cl::Memory> images{surface.memory};
    const auto acquire = [&] { context.queue.enqueueAcquireGLObjects(&images); };
    const auto release = [&] { context.queue.enqueueReleaseGLObjects(&images); };
    const auto use_in_gl = [&] { static_cast<void>(texture->read()); };
    const auto expect = [&](const std::string& breach) {
        CHECK_THAT(join(layer::take_breaches()), MENTIONS(breach));
        context.queue.finish();
        glFinish();
    };

    acquire(), release(), context.queue.finish();
    CHECK(layer::take_breaches().empty());
    use_in_gl(), glFlush(), acquire(), release();
    expect("before a glFinish");
    acquire(), use_in_gl(), release();
    expect("a texture that is acquired");
    acquire(), release(), use_in_gl();
    expect("before its release was waited for");
    acquire(), acquire(), release();
    expect("acquired twice");
    release();
    expect("released that is not acquired");

    Pipeline pipeline(std::make_shared<KernelCache>(context));
    pipeline.prepare({new_task(surface.layout, true)});
    const std::array externals{make_surface(context, surface.layout).memory, surface.memory};
    pipeline.enqueue(externals);
    expect("a kernel used an image that is not acquired");

    glBindTexture(GL_TEXTURE_2D, texture->name());
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    expect("respecified");
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    share_texture(context, texture->name(), {{4, 4}}, CL_MEM_READ_ONLY);
    expect("shared incomplete");
    texture.reset();
    expect("deleted before its OpenCL image");
}

TEST_CASE("the layer reports a wrong order of teardown", "[sharing]") {
    NEED_DISPLAY();
    std::optional<GlFixture> gl(std::in_place);
    if (!gl->device.is_cpu()) SKIP("a real driver may not survive these");
    std::optional<Context> context = probe_sharing(gl->device, {Form::Gpu});
    {
        const Texture texture({4, 4}, Depth::U8);
        const std::vector images{share_texture(*context, texture.name(), {{4, 4}}, CL_MEM_READ_WRITE).memory};
        context->queue.enqueueAcquireGLObjects(&images);
    }
    CHECK_THAT(join(layer::take_breaches()), MENTIONS("destroyed while acquired"));
    gl.reset();
    context.reset();
    CHECK_THAT(join(layer::take_breaches()), MENTIONS("outlived its GL context"));
}

}  // namespace klens::test
