#pragma once

#include <glad/gl.h>

#include <string>

#include "device/report.hpp"
#include "interop/native.hpp"

namespace klens {

/// Throws Error if no GL context is current on this thread.
NativeGl current_gl();

/// Finds the GL 3.3 functions. Call it with a context current, before any other GL call. Throws Error.
void load_gl();

/// For example "llvmpipe (LLVM 15.0.6, 256 bits)".
std::string gl_string(GLenum name);

/// Whether the processor does the current context's drawing.
bool is_software_renderer();

/// The current context's vendor, renderer, versions and limits.
Properties gl_properties();

}  // namespace klens
