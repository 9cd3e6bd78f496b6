#include "klens/gl_engine.hpp"

#include "layer/layer.hpp"
#include "reference/reference.hpp"
#include "support/faulty_kernels.hpp"
#include "support/gl_fixture.hpp"

namespace klens::test {
namespace {

GlEngine engine_on(const GlFixture& gl) {
    return GlEngine({.device = std::to_string(gl.device.index)});
}

/// As an application makes one: with mipmaps, and any format.
GLuint application_texture(const Image& picture, GLint format) {
    GLuint name = 0;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    glTexImage2D(GL_TEXTURE_2D, 0, format, picture.size().width, picture.size().height, 0, GL_RGBA, GL_FLOAT,
                 convert_depth(picture, Depth::F32).bytes().data());
    glGenerateMipmap(GL_TEXTURE_2D);
    return name;
}

Image content_of(GLuint texture) {
    Size size;
    glBindTexture(GL_TEXTURE_2D, texture);
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &size.width);
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &size.height);
    Image image(size, Depth::F32);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_FLOAT, image.bytes().data());
    return image;
}

}  // namespace

TEST_CASE("an application's textures of any format are filtered, shared or copied", "[api][sharing]") {
    NEED_DISPLAY();
    const std::string fault = GENERATE("honest", "aborts", "deep_fails", "deep_zeros", "srgb");
    const GlFixture gl(fault);
    if (fault == "deep_zeros" && !gl.device.is_cpu()) return;  // Only the emulation can play it.
    GlEngine engine = engine_on(gl);
    CHECK(engine.is_shared() == (fault != "aborts"));
    int width = 30;
    for (const GLint format :
         {GL_RGBA8, GL_RGB8, GL_SRGB8_ALPHA8, GL_RGB10_A2, GL_RGBA16, GL_RGBA16F, GL_RGBA32F}) {
        CAPTURE(fault, format);
        const bool has_alpha = format != GL_RGB8 && format != GL_RGB10_A2;
        const GLuint source = application_texture(
            patchy_picture({++width, 19}, Depth::U16, has_alpha ? Alpha::Varied : Alpha::Opaque), format);
        const Image expected = reference::apply(content_of(source), "invert");
        const GLuint result = engine.apply({"invert"}, source);
        glDeleteTextures(1, &source);
        CHECK(largest_difference(content_of(result), expected) < 2e-5);
        GLint result_format = 0;
        glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_INTERNAL_FORMAT, &result_format);
        CHECK((result_format == GL_SRGB8_ALPHA8) == (format == GL_SRGB8_ALPHA8));
    }
    CHECK(engine.is_shared() == (fault == "honest" || fault == "srgb"));
    if (fault.starts_with("deep")) CHECK_THAT(engine.transport_reason(), MENTIONS("stopped sharing"));
    CHECK(glGetError() == GL_NO_ERROR);
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("each texture is a frame", "[api][sharing]") {
    NEED_DISPLAY();
    const GlFixture gl;
    GlEngine engine = engine_on(gl);
    const Scratch folder;
    const FilterChain chain{folder.write("count.cl", counting_kernel)};
    const GLuint source = application_texture(patchy_picture({4, 4}), GL_RGBA8);
    const auto next = [&] {
        return format_pixel(get_pixel(content_of(engine.apply(chain, source)), 0, 0), Depth::U8);
    };
    CHECK(next() == "0 0 0 255");
    CHECK(next() == "1 1 1 255");
    engine.set_frame(7, 10);
    CHECK(next() == "7 7 14 255");
}

TEST_CASE("a result can be resized, fed back and sent to a target, with nothing through the host",
          "[api][sharing]") {
    NEED_DISPLAY();
    const GlFixture gl;
    GlEngine engine = engine_on(gl);
    const Image picture = patchy_picture({40, 20});
    const GLuint source = application_texture(picture, GL_RGBA8);
    const std::size_t bytes_before = layer::counts().host_bytes;
    const GLuint twice = engine.apply({"invert"}, engine.apply({"invert"}, source));
    CHECK(layer::counts().host_bytes == bytes_before);
    CHECK(largest_difference(content_of(twice), picture) < 1e-6);

    const Image smaller = content_of(engine.apply({"resize"}, twice));
    CHECK(smaller.size() == engine.result_size({"resize"}, picture.size()));
    const Image clamped = convert_depth(reference::apply(picture, "resize"), Depth::U16);
    CHECK(largest_difference(smaller, clamped) <= 1.0 / 255);

    CHECK(engine.apply({"gaussian"}, source, {.target = source, .opaque = true}) == source);
    CHECK(largest_difference(content_of(source), reference::apply(picture, "gaussian")) <= 1.0 / 255);
    CHECK(engine.kernel_time().count() > 0);
    CHECK(layer::take_breaches().empty());
}

TEST_CASE("an application's GL state neither disturbs the engine nor is changed by it", "[api][sharing]") {
    NEED_DISPLAY();
    // The layer's emulation makes GL calls of its own, which this state would disturb.
    const GlFixture gl(test_device().is_cpu() ? "aborts" : GENERATE("aborts", "honest"));
    const Image picture = patchy_picture({33, 9});
    const GLuint source = application_texture(picture, GL_SRGB8_ALPHA8);
    GLuint buffer = 0;
    GLuint framebuffer = 0;
    glGenBuffers(1, &buffer);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    for (const GLenum target : {GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER}) glBindBuffer(target, buffer);
    const std::vector<GLenum> stores{GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS,
                                     GL_UNPACK_ROW_LENGTH, GL_UNPACK_ALIGNMENT};
    const std::vector<GLenum> modes{GL_SCISSOR_TEST, GL_FRAMEBUFFER_SRGB, GL_RASTERIZER_DISCARD, GL_BLEND};
    for (const GLenum store : stores) glPixelStorei(store, 8);
    for (const GLenum mode : modes) glEnable(mode);
    glScissor(0, 0, 1, 1);
    glColorMask(GL_FALSE, GL_TRUE, GL_FALSE, GL_FALSE);
    const auto state = [&] {
        std::vector<GLint> values;
        for (const std::vector<GLenum>& names :
             {stores,
              modes,
              {GL_TEXTURE_BINDING_2D, GL_READ_FRAMEBUFFER_BINDING, GL_DRAW_FRAMEBUFFER_BINDING,
               GL_PIXEL_PACK_BUFFER_BINDING, GL_PIXEL_UNPACK_BUFFER_BINDING}}) {
            for (const GLenum name : names) glGetIntegerv(name, &values.emplace_back());
        }
        return values;
    };
    const std::vector<GLint> before = state();
    GlEngine engine = engine_on(gl);
    engine.apply({"invert"}, source, {.target = source});
    CHECK_THROWS(engine.apply({"resize"}, source, {.target = source}));
    CHECK(state() == before);
    CHECK(glGetError() == GL_NO_ERROR);

    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    for (const GLenum store : {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS}) glPixelStorei(store, 0);
    CHECK(largest_difference(content_of(source), reference::apply(picture, "invert")) < 1e-6);
}

TEST_CASE("a wrong texture or context is refused by name", "[api][sharing]") {
    NEED_DISPLAY();
    CHECK_THROWS_WITH(GlEngine(), MENTIONS("no OpenGL context"));
    const GlFixture gl;
    GlEngine engine = engine_on(gl);
    const GLuint source = application_texture(patchy_picture({8, 8}), GL_RGBA8);
    CHECK_THROWS_WITH(engine.apply({}, 0), MENTIONS("not the name of"));
    CHECK_THROWS_WITH(engine.apply({}, 9999), MENTIONS("not the name of"));
    CHECK_THROWS_WITH(
        engine.apply({}, source, {.target = application_texture(patchy_picture({9, 8}), GL_RGBA8)}),
        MENTIONS("the target texture is 9x8"));
    CHECK_THROWS_WITH(engine.apply({}, application_texture(patchy_picture({8, 8}), GL_COMPRESSED_RG_RGTC2)),
                      MENTIONS("compressed"));
    GLuint other = 0;
    glGenTextures(1, &other);
    glBindTexture(GL_TEXTURE_2D, other);
    CHECK_THROWS_WITH(engine.apply({}, other), MENTIONS("no pixels"));
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8UI, 8, 8, 0, GL_RGBA_INTEGER, GL_UNSIGNED_BYTE, nullptr);
    CHECK_THROWS_WITH(engine.apply({}, other), MENTIONS("no normalised or float"));

    const HiddenContext second(gl.window.handle());
    std::thread([&] {
        second.make_current();
        CHECK_THROWS_WITH(engine.apply({}, source), MENTIONS("is not current"));
        HiddenContext::release();
    }).join();
    CHECK(content_of(engine.apply({}, source)) == content_of(source));
}

}  // namespace klens::test
