#include <EGL/egl.h>

#include "interop/native.hpp"

namespace klens {

std::optional<NativeGl> current_egl() {
    EGLContext context = eglGetCurrentContext();
    if (context == EGL_NO_CONTEXT) return std::nullopt;
    return NativeGl{
        "EGL",
        {CL_GL_CONTEXT_KHR, as_property(context), CL_EGL_DISPLAY_KHR, as_property(eglGetCurrentDisplay())},
        eglGetProcAddress};
}

}  // namespace klens
