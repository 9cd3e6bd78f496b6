#include "interop/texture_stream.hpp"
#include "interop/transport.hpp"
#include "pipeline/transfer.hpp"

namespace klens {
namespace {

class CopyTransport final : public Transport {
public:
    explicit CopyTransport(const Context& context) : context_(context), transfers_(context) {}

    Canvas make_source(const Image& image) override { return {nullptr, transfers_.upload(image)}; }

    Canvas make_target(Size size, const TextureFormat& format) override {
        return {std::make_shared<const Texture>(size, format),
                make_surface(context_, {size, format.depth, context_.form})};
    }

    CopyTimes run(std::span<const Canvas> /*sources*/, std::span<const Canvas> targets,
                  const std::function<void()>& work) override {
        work();
        context_.queue.finish();
        CopyTimes times;
        const Milliseconds total = host_time([&] {
            for (const Canvas& target : targets) {
                transfers_.read(target.surface, [&](PixelRows rows) {
                    times.texture_upload += host_time([&] {
                        texture_bytes_ += context_.device.is_cpu()
                                              ? target.texture->write(rows.first, rows.pitch)
                                              : stream_.write(*target.texture, rows.first, rows.pitch);
                        glFinish();
                    });
                });
            }
        });
        times.read_back = total - times.texture_upload;
        return times;
    }

    [[nodiscard]] std::size_t bytes_moved() const override {
        return transfers_.bytes_moved() + texture_bytes_;
    }

private:
    Context context_;
    Transfers transfers_;
    TextureStream stream_;  ///< A CPU's kernels take far longer than it could save.
    std::size_t texture_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Transport> make_copy_transport(const Context& context) {
    return std::make_unique<CopyTransport>(context);
}

}  // namespace klens
