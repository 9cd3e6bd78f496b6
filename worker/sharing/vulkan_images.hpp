#pragma once

#include <array>

#include "interop/texture.hpp"
#include "process/descriptor.hpp"

namespace klens {

/// Vulkan, GL and OpenCL agree on it.
using DeviceUuid = std::array<std::uint8_t, 16>;

/// Of the current GL context. Throws Error, with a phrase, if it cannot import memory.
DeviceUuid gl_device_uuid();

/// A Vulkan image's memory, which GL and OpenCL can import in any process.
struct ExportedImage {
    Descriptor memory;
    std::size_t bytes = 0;
    std::shared_ptr<const void> owner;  ///< Keeps Vulkan's own objects.
};

/// Vulkan serves only to allocate: no command is ever submitted. Its loader is opened at run time.
class VulkanImages {
public:
    /// Throws Error, with a phrase that says what is missing.
    explicit VulkanImages(const DeviceUuid& gpu);

    /// With optimal tiling and dedicated memory. Throws Error.
    [[nodiscard]] ExportedImage allocate(Size size, Depth depth) const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

}  // namespace klens
