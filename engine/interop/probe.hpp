#pragma once

#include "interop/gl_sharing.hpp"

// The extension string decides nothing: drivers share without listing it, and list it and then fail. So a
// kernel writes a texture, and its pixels are checked.
namespace klens {

/// A kernel's work whose result no stale, blank, flipped or reordered texture can fake.
struct ProbeJob {
    explicit ProbeJob(Depth depth);

    /// Throws Error unless `result` is what the chain makes of the input.
    void check(const Image& result) const;

    Image input;
    Chain chain;
};

/// A context through which a kernel has read and written textures of the current GL context. Throws Error
/// with a sentence that says why there is none, and what may help.
Context probe_sharing(const Device& device, const ContextOptions& options);

}  // namespace klens
