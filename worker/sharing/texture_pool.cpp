#include "sharing/texture_pool.hpp"

#include "interop/gl_sharing.hpp"

namespace klens {

void TexturePool::prepare_vulkan() {
    if (vulkan_.valid() || GLAD_GL_EXT_memory_object_fd == 0) return;
    vulkan_ = std::async(std::launch::async, [gpu = gl_device_uuid()] { return VulkanImages(gpu); }).share();
}

std::shared_ptr<const Texture> TexturePool::import_from_vulkan(const TextureSpec& spec,
                                                               TextureHandle& handle) {
    try {
        handle.gpu = gl_device_uuid();
        prepare_vulkan();
        const TextureFormat& format = texture_formats.at(spec.format);
        const ExportedImage image = vulkan_.get().allocate(spec.size, format.depth);
        handle.memory = image.memory;
        handle.bytes = image.bytes;
        return {new Texture(spec.size, format, image.memory.duplicate(), image.bytes),
                [owner = image.owner](const Texture* texture) { delete texture; }};
    } catch (const Error& error) {
        throw SharingError(error.what());
    }
}

TextureHandle TexturePool::allocate(const TextureSpec& spec) {
    check_texture_size(spec.size);
    TextureHandle handle{TextureId{++made_}};
    Entry made{spec};
    if (spec.route == Route::ExternalMemory || spec.route == Route::GlSharing) {
        made.texture = import_from_vulkan(spec, handle);
    } else {
        made.texture = std::make_shared<const Texture>(spec.size, texture_formats.at(spec.format));
    }
    if (spec.route == Route::Copy) {
        if (spec.pitch < spec.first_row + spec.size.width * pixel_bytes(made.texture->depth()))
            throw Error("a texture's rows do not fit their pitch");
        handle.bytes = spec.pitch * spec.size.height;
        made.rows = std::make_shared<const SharedMemory>(handle.bytes);
        handle.memory = made.rows->descriptor();
    }
    handle.name = made.texture->name();
    glFinish();
    entries_[handle.id] = std::move(made);
    return handle;
}

const TexturePool::Entry& TexturePool::entry(TextureId id) const {
    const auto found = entries_.find(id);
    if (found == entries_.end()) throw Error("the worker has named a texture that it was not given");
    return found->second;
}

std::size_t TexturePool::upload(TextureId id) {
    const Entry& target = entry(id);
    if (!target.rows) return 0;
    const std::size_t bytes =
        stream_.write(*target.texture, &target.rows->bytes()[target.spec.first_row], target.spec.pitch);
    glFinish();
    return bytes;
}

Image TexturePool::read(TextureId id) {
    Image image = entry(id).texture->read();
    glFinish();
    return image;
}

std::vector<TextureId> TexturePool::held() const {
    std::vector<TextureId> ids;
    for (const auto& [id, kept] : entries_) {
        if (kept.texture.use_count() > 1) ids.push_back(id);
    }
    return ids;
}

}  // namespace klens
