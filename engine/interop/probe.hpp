#pragma once

#include "interop/gl_sharing.hpp"

// The extension string decides nothing: drivers share without listing it, and list it and then fail. So a
// kernel writes a texture, and its pixels are checked.
namespace klens {

/// A kernel's work whose result no stale, blank, flipped or reordered texture can fake. Alpha
/// changes places with a colour, so sRGB decoding shows too.
struct ProbeJob {
    explicit ProbeJob(Depth depth);

    /// Throws SharingError unless `result` is what the chain makes of the input.
    void check(const Image& result) const;

    Image input;
    Chain chain;
};

/// Throws SharingError unless a kernel reads and writes such textures' values as they are stored.
void probe_format(const std::shared_ptr<KernelCache>& kernels, const TextureFormat& format);

/// A context through which a kernel has read and written textures of the current GL context. Throws Error
/// with a sentence that says why there is none, and what may help.
Context probe_sharing(const Device& device, const ContextOptions& options);

}  // namespace klens
