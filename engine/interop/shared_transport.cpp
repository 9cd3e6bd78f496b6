#include "interop/transport.hpp"

namespace klens {
namespace {

template <typename Call>
auto sharing_call(const Call& call) {
    try {
        return call();
    } catch (const cl::Error& error) {
        throw SharingError(describe(error));
    }
}

class SharedTransport final : public Transport {
public:
    explicit SharedTransport(Context context) : context_(std::move(context)) {}

    Canvas make_source(const Image& image) override {
        auto texture = std::make_shared<const Texture>(image.size(), image.depth());
        bytes_moved_ += texture->write(image.bytes().data());
        return share_texture(context_, std::move(texture), CL_MEM_READ_ONLY);
    }

    Canvas make_target(Size size, const TextureFormat& format) override {
        return share_texture(context_, std::make_shared<const Texture>(size, format), CL_MEM_READ_WRITE);
    }

    // This is the one order that the specification guarantees. cl_khr_gl_event would spare the two waits,
    // but some drivers list it without honouring it.
    CopyTimes run(std::span<const Canvas> sources, std::span<const Canvas> targets,
                  const std::function<void()>& work) override {
        std::vector<cl::Memory> images;
        for (const auto& canvases : {sources, targets}) {
            for (const Canvas& canvas : canvases) images.push_back(canvas.surface.memory);
        }
        glFinish();
        sharing_call([&] { return context_.queue.enqueueAcquireGLObjects(&images); });
        std::exception_ptr failure;
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        sharing_call([&] { return context_.queue.enqueueReleaseGLObjects(&images); });
        context_.queue.finish();
        if (failure) std::rethrow_exception(failure);
        return {};
    }

    [[nodiscard]] std::size_t bytes_moved() const override { return bytes_moved_; }

private:
    Context context_;
    std::size_t bytes_moved_ = 0;
};

}  // namespace

Canvas share_texture(const Context& context, std::shared_ptr<const Texture> texture, cl_mem_flags access) {
    const Layout layout{texture->size(), texture->depth(), Form::Gpu};
    glFinish();
    const cl::ImageGL image =
        sharing_call([&] { return cl::ImageGL(context.handle, access, GL_TEXTURE_2D, 0, texture->name()); });
    return {std::move(texture), {layout, image}};
}

std::unique_ptr<Transport> make_shared_transport(const Context& context) {
    return std::make_unique<SharedTransport>(context);
}

}  // namespace klens
