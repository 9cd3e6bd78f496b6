#pragma once

#include "interop/texture.hpp"
#include "pipeline/pipeline.hpp"

// cl_khr_gl_sharing, with the GL context that is current on the calling thread.
namespace klens {

inline constexpr const char* no_gl_sharing = "its driver has no GL sharing (cl_khr_gl_sharing)";

/// The driver refused a call for sharing memory. Copying may still work.
class SharingError : public Error {
public:
    using Error::Error;
};

/// Runs `call`, and turns the driver's refusal into SharingError.
template <typename Call>
auto sharing_call(const Call& call) {
    try {
        return call();
    } catch (const cl::Error& error) {
        throw SharingError(describe(error));
    }
}

/// A context that is tied to the GL context. Throws Error, with a phrase that says why, unless the driver
/// agrees to that: some abort on sharing calls otherwise.
Context context_for_gl(const Device& device, const ContextOptions& options);

/// A sentence on what may make that device share, with a space in front; or nothing.
std::string sharing_advice(const Device& device);

/// The image must be released before the texture is deleted. Throws SharingError.
Surface share_texture(const Context& context, GLuint texture, Shape shape, cl_mem_flags access);

// glFinish, acquire, kernels, release and clFinish is the one order that the specification guarantees.
// cl_khr_gl_event would spare the two waits, but some drivers list it without honouring it. Both throw
// SharingError.
void acquire_from_gl(const Context& context, const std::vector<cl::Memory>& images);
void release_to_gl(const Context& context, const std::vector<cl::Memory>& images);

/// Runs the prepared plan between `acquire` and `release`, and waits for all of it. It releases on failure
/// too.
RunReport run_acquired(Pipeline& pipeline, std::span<const cl::Memory> externals,
                       const std::function<void()>& acquire, const std::function<void()>& release);

}  // namespace klens
