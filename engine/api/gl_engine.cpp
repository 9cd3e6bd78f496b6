#include "klens/gl_engine.hpp"

#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "api/boundary.hpp"
#include "executor/transfer.hpp"
#include "image/pixels.hpp"
#include "interop/foreign_gl.hpp"
#include "interop/probe.hpp"
#include "interop/texture_stream.hpp"

namespace klens {
struct GlLink {
    Context context;
    bool shared = false;
    std::string reason;
};

namespace {

/// On the first device that can share, or else the fastest.
GlLink link_for(const EngineOptions& options) {
    const ContextOptions context = context_options_for(options);
    const std::vector<Device> candidates = match_devices(list_devices(), options.device);
    std::map<int, std::string> refusals;
    for (const Device& device : candidates) {
        try {
            return {probe_sharing(device, options_for(device, context)), true,
                    fmt::format("Kernels read and write GL's own textures; checked by a trial through {}.",
                                current_gl().api)};
        } catch (const Error& error) {
            refusals[device.index] = error.what();
        }
    }
    const Device fastest = fastest_device(candidates, context);
    return {open_device(fastest, context), false, refusals[fastest.index]};
}

}  // namespace

struct GlEngine::State {
    explicit State(const EngineOptions& options)
        : link(link_for(options)),
          transfers(link.context),
          pipeline(kernels_for(link.context, options)),
          interactive(options.interactive) {}

    [[nodiscard]] bool is_current() const {
        try {
            return current_gl().properties == gl_context;
        } catch (const Error&) {
            return false;
        }
    }

    static void fit(std::unique_ptr<const Texture>& texture, Size size, const TextureFormat& format) {
        if (!texture || texture->size() != size || texture->format() != format)
            texture = std::make_unique<const Texture>(size, format);
    }

    /// Why textures of that format cannot be shared. Each gets one trial.
    const std::optional<std::string>& refusal_of(const TextureFormat& format) {
        const auto [known, is_new] = refusals.try_emplace(format.internal);
        try {
            if (is_new) probe_format(pipeline.kernels(), format);
        } catch (const SharingError& error) {
            known->second = fmt::format("for {}, {}", format.name, error.what());
        }
        return known->second;
    }

    Surface share(const Texture& texture, cl_mem_flags access) {
        if (const std::optional<std::string>& refusal = refusal_of(texture.format()))
            throw SharingError(*refusal);
        return share_texture(link.context, texture.name(), {texture.size(), texture.depth()}, access);
    }

    /// The source's pixels, in a texture that is sure to be fit for sharing. Intel's and Mesa's drivers
    /// decode sRGB textures for OpenCL, so there RGBA8 stands in.
    void take(const ForeignTexture& source) {
        const bool stands_in =
            link.shared && source.format->internal == GL_SRGB8_ALPHA8 && refusal_of(*source.format);
        const TextureFormat& format = stands_in ? texture_format(Depth::U8) : *source.format;
        if (input && (input->size() != source.size || input->format() != format)) shared_input.reset();
        fit(input, source.size, format);
        copy_texture(source.name, input->name(), source.size);
    }

    /// The result, in the source's format if it has that depth.
    GLuint result_like(const ForeignTexture& source) {
        if (output->depth() != source.format->depth || output->format() == *source.format)
            return output->name();
        fit(srgb_output, output->size(), *source.format);
        copy_texture(output->name(), srgb_output->name(), output->size());
        return srgb_output->name();
    }

    Surface source_surface(bool& opaque) {
        if (!link.shared) {
            const Image pixels = input->read();
            opaque = opaque || is_opaque(pixels);
            return transfers.upload(pixels);
        }
        if (!shared_input) shared_input = share(*input, CL_MEM_READ_ONLY);
        return *shared_input;
    }

    const Surface& target_surface(Shape shape) {
        const TextureFormat& format =
            shape.depth == input->depth() ? input->format() : texture_format(shape.depth);
        if (output && (output->size() != shape.size || output->format() != format)) target.reset();
        fit(output, shape.size, format);
        if (!target)
            target = link.shared ? share(*output, CL_MEM_READ_WRITE)
                                 : make_surface(link.context, {shape.size, shape.depth, link.context.form()});
        return *target;
    }

    void filter(const Chain& chain, bool opaque) {
        const Surface source = source_surface(opaque);
        Task task = new_task(source.layout, opaque);
        task.chain = chain;
        const RunOptions options = run_options_for(interactive, next_frame);
        task.moment = options.moment;
        const Plan& plan = pipeline.prepare({std::move(task)}, options);
        const Surface& result = target_surface(plan.task_resources[0].result);
        const std::vector images{source.memory, result.memory};
        if (link.shared) {
            kernel_time = run_acquired(
                              pipeline, images, [&] { acquire_from_gl(link.context, images); },
                              [&] { release_to_gl(link.context, images); })
                              .kernel_time();
            return;
        }
        pipeline.enqueue(images);
        kernel_time = pipeline.finish().kernel_time();
        transfers.read(result, [&](PixelRows rows) { stream.write(*output, rows.first, rows.pitch); });
        glFinish();
    }

    /// A driver that passed the probe may still refuse another format or size.
    void filter_or_fall_back(const Chain& chain, bool opaque) {
        try {
            filter(chain, opaque);
        } catch (const SharingError& error) {
            if (link.context.is_lost()) throw;
            link.shared = false;
            link.reason =
                fmt::format("{} stopped sharing textures: {}.", link.context.device.name, error.what());
            shared_input.reset();
            target.reset();
            filter(chain, opaque);
        }
    }

    std::vector<cl_context_properties> gl_context = current_gl().properties;
    GlLink link;
    Transfers transfers;
    TextureStream stream;
    // Each shared image goes before its texture.
    std::unique_ptr<const Texture> input;
    std::optional<Surface> shared_input;
    std::unique_ptr<const Texture> output;
    std::optional<Surface> target;
    std::unique_ptr<const Texture> srgb_output;
    std::map<GLint, std::optional<std::string>> refusals{{GL_RGBA8, std::nullopt}};
    Pipeline pipeline;
    bool interactive;
    FrameTime next_frame;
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
        state_->filter_or_fall_back(ChainAccess::to_run(chain, state_->next_frame),
                                    options.opaque || !from.has_alpha);
    });
    ++state_->next_frame.number;
    if (options.target == 0) return state_->result_like(from);
    copy_texture(state_->output->name(), options.target, size);
    return options.target;
}

void GlEngine::set_frame(std::int64_t number, double frames_a_second) {
    state_->next_frame = checked_frame_time(number, frames_a_second);
}

Size GlEngine::result_size(const FilterChain& chain, Size input) const {
    return public_result_size(chain, input, state_->link.context.form());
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
