#pragma once

#include "sharing/route.hpp"
#include "sharing/vulkan_images.hpp"

namespace klens {

enum class TextureId : std::uint64_t {};

struct TextureSpec {
    Route route = Route::Copy;
    Size size;
    std::size_t format = 0;  ///< In texture_formats. Between processes, only the first three.
    // For copies: the rows in shared memory.
    std::size_t first_row = 0;
    std::size_t pitch = 0;
};

/// What OpenCL needs to write a texture.
struct TextureHandle {
    TextureId id{};
    std::optional<Descriptor> memory;  ///< A Vulkan image's, or shared memory.
    std::size_t bytes = 0;
    DeviceUuid gpu{};  ///< That has the Vulkan image.
    GLuint name = 0;   ///< For Route::InProcess.
};

/// The side that owns the textures, as the side that writes them sees it. Its calls throw Error.
class TextureHost {
public:
    virtual ~TextureHost() = default;

    /// Throws SharingError if only the route is at fault.
    virtual TextureHandle allocate(const TextureSpec& spec) = 0;
    /// OpenCL has let go of it.
    virtual void release(TextureId id) = 0;
    /// For Route::Copy, brings the texture up to date with its shared memory. Returns the bytes copied.
    virtual std::size_t upload(TextureId id) = 0;
    /// What GL finds in it.
    virtual Image read(TextureId id) = 0;
};

}  // namespace klens
