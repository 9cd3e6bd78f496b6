#include "interop/gl.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {

NativeGl current_gl() {
#if defined(_WIN32)
    std::optional<NativeGl> gl = current_wgl();
#elif defined(__APPLE__)
    std::optional<NativeGl> gl = current_cgl();
#else
    std::optional<NativeGl> gl = current_glx();
    if (!gl) gl = current_egl();
#endif
    if (!gl) throw Error("no OpenGL context is current on this thread");
    return *gl;
}

void load_gl() {
    const NativeGl gl = current_gl();
    // They serve every context, and another thread may be calling them.
    static std::mutex loading;
    const std::lock_guard lock(loading);
    if (GLAD_GL_VERSION_3_3 == 0) gladLoadGL(gl.find_function);
    const std::string version = glGetString != nullptr ? gl_string(GL_VERSION) : "unknown";
    if (parse_number(version.substr(0, 3)).value_or(0) < 3.3)
        throw Error("klens needs desktop OpenGL 3.3, and this context's version is " + version);
}

std::string gl_string(GLenum name) {
    const GLubyte* text = glGetString(name);
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

bool is_software_renderer() {
    const std::string renderer = gl_string(GL_RENDERER);
    return std::ranges::any_of(std::array{"llvmpipe", "softpipe", "software"},
                               [&](const char* name) { return contains_ignoring_case(renderer, name); });
}

Properties gl_properties() {
    GLint longest_side = 0;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &longest_side);
    const auto text = [](const char* name, const std::string& value) { return Property{name, value, value}; };
    return {text("GL_RENDERER", gl_string(GL_RENDERER)),
            text("GL_VENDOR", gl_string(GL_VENDOR)),
            text("GL_VERSION", gl_string(GL_VERSION)),
            text("GL_SHADING_LANGUAGE_VERSION", gl_string(GL_SHADING_LANGUAGE_VERSION)),
            {"GL_MAX_TEXTURE_SIZE", std::to_string(longest_side) + " pixels", longest_side},
            text("window_system", std::string(current_gl().api))};
}

}  // namespace klens
