#include "klens/gl_engine.hpp"

#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "api/boundary.hpp"
#include "image/pixels.hpp"
#include "interop/foreign_gl.hpp"
#include "interop/link.hpp"
#include "interop/transport.hpp"
#include "pipeline/pipeline.hpp"

namespace klens {
namespace {

Link link_for(const EngineOptions& options) {
    const ContextOptions context = context_options_for(options);
    const std::vector<Device> candidates = match_devices(list_devices(), options.device);
    return link_to_gl(candidates, TransportChoice::Auto, context,
                      [&] { return fastest_device(candidates, context); });
}

}  // namespace

struct GlEngine::State {
    explicit State(const EngineOptions& options)
        : link(link_for(options)),
          transport(make_transport(link)),
          pipeline(kernels_for(link.context, options)),
          run_options{.interactive = options.interactive} {}

    [[nodiscard]] bool is_current() const {
        try {
            return current_gl().properties == gl_context;
        } catch (const Error&) {
            return false;
        }
    }

    /// The source's pixels, in a texture that is sure to be fit for sharing.
    void take(const ForeignTexture& source) {
        if (!input || input->size() != source.size || input->format() != *source.format) {
            shared_input.reset();
            input = std::make_shared<const Texture>(source.size, *source.format);
        }
        copy_texture(source.name, input->name(), source.size);
    }

    void filter(const Chain& chain, bool opaque) {
        std::optional<Canvas> uploaded;
        if (!link.shared) {
            const Image pixels = input->read();
            opaque = opaque || is_opaque(pixels);
            uploaded.emplace(transport->make_source(pixels));
        } else if (!shared_input) {
            shared_input.emplace(share_texture(link.context, input, CL_MEM_READ_ONLY));
        }
        const Canvas& from = link.shared ? *shared_input : *uploaded;
        const Source source(from.surface, opaque);
        const Shape shape = result_shape(chain, source.shape(), link.context.form);
        const TextureFormat& format =
            shape.depth == input->depth() ? input->format() : texture_format(shape.depth);
        if (!output || output->texture->size() != shape.size || output->texture->format() != format)
            output.emplace(transport->make_target(shape.size, format));
        const Task task{source, chain, output->surface};
        transport->run({&from, 1}, {&*output, 1}, [&] { pipeline.enqueue({&task, 1}, run_options); });
        kernel_time = pipeline.finish().kernel_time();
    }

    void filter_or_fall_back(const Chain& chain, bool opaque) {
        try {
            filter(chain, opaque);
        } catch (const SharingError& error) {
            if (link.context.is_lost()) throw;
            link.stop_sharing(error);
            shared_input.reset();
            output.reset();
            transport = make_transport(link);
            filter(chain, opaque);
        }
    }

    std::vector<cl_context_properties> gl_context = current_gl().properties;
    Link link;
    std::unique_ptr<Transport> transport;
    std::shared_ptr<const Texture> input;
    std::optional<Canvas> shared_input;
    std::optional<Canvas> output;
    Pipeline pipeline;
    RunOptions run_options;
    Milliseconds kernel_time{};
};

void GlEngine::Closer::operator()(State* state) const noexcept {
    if (state->is_current()) delete state;
}

GlEngine::GlEngine(const EngineOptions& options) {
    load_gl();
    const BorrowedGlState borrowed;
    state_.reset(with_public_errors([&] { return new State(options); }));
}

GlEngine::GlEngine(GlEngine&& other) noexcept = default;
GlEngine& GlEngine::operator=(GlEngine&& other) noexcept = default;
GlEngine::~GlEngine() = default;

unsigned GlEngine::apply(const FilterChain& chain, unsigned source, const TextureOptions& options) {
    if (!state_->is_current())
        throw Error("the OpenGL context that the engine was made in is not current on this thread");
    const BorrowedGlState borrowed;
    const ForeignTexture from(source);
    const Size size = result_size(chain, from.size);
    if (const Size room = options.target == 0 ? size : ForeignTexture(options.target).size; room != size)
        throw UsageError(fmt::format("the result is {}x{}, but the target texture is {}x{}", size.width,
                                     size.height, room.width, room.height));
    with_public_errors([&] {
        state_->take(from);
        state_->filter_or_fall_back(applied_stages(ChainAccess::stages_of(chain)),
                                    options.opaque || !from.has_alpha);
    });
    const GLuint result = state_->output->texture->name();
    if (options.target == 0) return result;
    copy_texture(result, options.target, size);
    return options.target;
}

Size GlEngine::result_size(const FilterChain& chain, Size input) const {
    return public_result_size(chain, input, state_->link.context.form);
}

bool GlEngine::is_shared() const {
    return state_->link.shared;
}

std::string GlEngine::transport_reason() const {
    return state_->link.reason;
}

std::string GlEngine::device_name() const {
    return state_->link.context.device.name;
}

Milliseconds GlEngine::kernel_time() const {
    return state_->kernel_time;
}

}  // namespace klens
