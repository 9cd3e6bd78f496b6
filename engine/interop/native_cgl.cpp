// Untested: written to the cl_APPLE_gl_sharing specification, and never compiled or run.
#include <OpenGL/OpenGL.h>
#include <dlfcn.h>

#include "interop/native.hpp"

namespace klens {

std::optional<NativeGl> current_cgl() {
    // CL_CONTEXT_PROPERTY_USE_CGL_SHAREGROUP_APPLE, which Khronos's headers lack.
    constexpr cl_context_properties use_share_group = 0x10000000;
    CGLContextObj context = CGLGetCurrentContext();
    if (context == nullptr) return std::nullopt;
    return NativeGl{"CGL", {use_share_group, as_property(CGLGetShareGroup(context))}, [](const char* name) {
                        return reinterpret_cast<NativeGl::Function>(dlsym(RTLD_DEFAULT, name));
                    }};
}

}  // namespace klens
