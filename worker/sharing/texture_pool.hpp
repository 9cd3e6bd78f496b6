#pragma once

#include <future>
#include <map>

#include "interop/texture_stream.hpp"
#include "sharing/texture_host.hpp"

namespace klens {

/// The textures of the GL context that is current on the calling thread. They outlive the worker that wrote
/// them.
class TexturePool final : public TextureHost {
public:
    TextureHandle allocate(const TextureSpec& spec) override;
    void release(TextureId id) override { entries_.erase(id); }
    std::size_t upload(TextureId id) override;
    Image read(TextureId id) override;

    /// Its pixels stay as they are for as long as it is held. Finish drawing it (glFinish) before letting go.
    [[nodiscard]] std::shared_ptr<const Texture> texture(TextureId id) const { return entry(id).texture; }
    /// Those that somebody holds, and that must not be written.
    [[nodiscard]] std::vector<TextureId> held() const;
    /// For when their worker has gone.
    void release_all() { entries_.clear(); }
    /// Or for when it is a thread that may go on writing them.
    void leak_all() { static_cast<void>(std::make_unique<std::map<TextureId, Entry>>(entries_).release()); }
    /// Starts Vulkan on another thread, since that takes a tenth of a second.
    void prepare_vulkan();

private:
    struct Entry {
        TextureSpec spec;
        std::shared_ptr<const Texture> texture;
        std::shared_ptr<const SharedMemory> rows;
    };

    [[nodiscard]] const Entry& entry(TextureId id) const;
    std::shared_ptr<const Texture> import_from_vulkan(const TextureSpec& spec, TextureHandle& handle);

    std::shared_future<VulkanImages> vulkan_;
    TextureStream stream_;
    std::map<TextureId, Entry> entries_;
    std::uint64_t made_ = 0;
};

}  // namespace klens
