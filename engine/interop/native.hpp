#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "device/opencl.hpp"

namespace klens {

/// The calling thread's current GL context, as its window system knows it.
struct NativeGl {
    using Function = void (*)();

    std::string_view api;                           ///< "GLX", "EGL", "WGL" or "CGL".
    std::vector<cl_context_properties> properties;  ///< Pairs for clCreateContext.
    Function (*find_function)(const char* name);
};

// One file each. A build has only those of its system.
std::optional<NativeGl> current_glx();
std::optional<NativeGl> current_egl();
std::optional<NativeGl> current_wgl();
std::optional<NativeGl> current_cgl();

template <typename Handle>
cl_context_properties as_property(Handle handle) {
    return reinterpret_cast<cl_context_properties>(handle);
}

}  // namespace klens
