// Filters a texture of the program's own OpenGL context, and saves the result where a real one would draw it.
//   filter_texture photo.jpg bilateral:radius=8 out.png
#include <GLFW/glfw3.h>

#include <iostream>
#include <klens/gl_engine.hpp>

namespace {

void open_context() {
    const bool has_display = glfwInit() == GLFW_TRUE;
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    GLFWwindow* window = has_display ? glfwCreateWindow(64, 64, "", nullptr, nullptr) : nullptr;
    if (window == nullptr) throw klens::Error("cannot open an OpenGL 3.3 window");
    glfwMakeContextCurrent(window);
}

GLuint upload(const klens::Image& picture) {
    if (picture.depth() != klens::Depth::U8) throw klens::Error("this example takes 8-bit pictures");
    GLuint texture = 0;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, picture.size().width, picture.size().height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, picture.bytes().data());
    return texture;
}

klens::Image download(GLuint texture, klens::Size size) {
    klens::Image picture(size, klens::Depth::U8);
    glBindTexture(GL_TEXTURE_2D, texture);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, picture.bytes().data());
    return picture;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 4) throw klens::UsageError("usage: filter_texture PICTURE SPEC OUT.png");
    open_context();
    const klens::Image picture = klens::load_image(argv[1]);
    const GLuint texture = upload(picture);
    {
        klens::GlEngine engine;  // Once, with the context current.
        const klens::FilterChain chain{argv[2]};

        const GLuint filtered = engine.apply(chain, texture);  // Each frame.

        klens::save_image(download(filtered, engine.result_size(chain, picture.size())), argv[3]);
        std::cout << (engine.is_shared() ? "Shared" : "Copied") << " on " << engine.device_name() << ". "
                  << engine.transport_reason() << '\n';
    }  // The engine goes before the context.
    glfwTerminate();
} catch (const klens::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
