#include "interop/native.hpp"

// Last, because Xlib defines macros with everyday names.
#include <GL/glx.h>

namespace klens {

std::optional<NativeGl> current_glx() {
    GLXContext context = glXGetCurrentContext();
    if (context == nullptr) return std::nullopt;
    return NativeGl{
        "GLX",
        {CL_GL_CONTEXT_KHR, as_property(context), CL_GLX_DISPLAY_KHR, as_property(glXGetCurrentDisplay())},
        [](const char* name) { return glXGetProcAddressARB(reinterpret_cast<const GLubyte*>(name)); }};
}

}  // namespace klens
