// Untested: written to the cl_khr_gl_sharing specification. It compiles with MinGW, and has never run.
#include "interop/native.hpp"

// Last, for its macros.
#include <windows.h>

namespace klens {
namespace {

NativeGl::Function find_wgl_function(const char* name) {
    // wglGetProcAddress knows only what came after OpenGL 1.1, and fails with any of -1 to 3.
    PROC function = wglGetProcAddress(name);
    const auto code = reinterpret_cast<std::intptr_t>(function);
    if (code >= -1 && code <= 3) function = GetProcAddress(GetModuleHandleW(L"opengl32.dll"), name);
    return reinterpret_cast<NativeGl::Function>(function);
}

}  // namespace

std::optional<NativeGl> current_wgl() {
    HGLRC context = wglGetCurrentContext();
    if (context == nullptr) return std::nullopt;
    return NativeGl{"WGL",
                    {CL_GL_CONTEXT_KHR, as_property(context), CL_WGL_HDC_KHR, as_property(wglGetCurrentDC())},
                    find_wgl_function};
}

}  // namespace klens
