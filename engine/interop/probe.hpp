#pragma once

#include <optional>
#include <string>

#include "device/context.hpp"
#include "interop/texture.hpp"

namespace klens {

struct SharingProbe {
    std::optional<Context> context;  ///< Set if a kernel really read and wrote textures through it.
    std::string reason;              ///< How that was shown, or why not and what may help.
};

/// Finds out whether `device` can share textures with the current GL context.
/// The extension string decides nothing: drivers share without listing it, and list it and then fail.
SharingProbe probe_sharing(const Device& device, const ContextOptions& options);

/// Has a kernel read one small shared texture and write another. Throws Error unless the pixels are right.
void check_round_trip(const Context& context, const TextureFormat& format);

}  // namespace klens
