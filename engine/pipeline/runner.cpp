#include "pipeline/runner.hpp"

#include "image/pixels.hpp"
#include "image/profile.hpp"
#include "plan/raw_frames.hpp"

namespace klens {

void Runner::Slot::fit(const Context& context, const ResourceShape& wanted) {
    if (shape == wanted) return;
    *this = {};
    *this = {wanted, make_memory(context, wanted)};
}

void Runner::load(const Image& image) {
    load(image, traits_of(image));
}

void Runner::load(const Image& part, Traits whole) {
    task_.reset();
    source_ = {};
    const Surface surface = transfers_.upload(part, context_.description.channels_for(whole));
    source_ = {surface.layout, surface.memory};
    task_ = new_task(surface.layout, whole.opaque);
    set_profile(part.profile());
}

void Runner::load(std::string_view frame, Size size, const FrameEncoding& encoding,
                  const std::string& profile) {
    task_.reset();
    source_.fit(context_, BufferSize{frame.size()});
    context_.queue.enqueueWriteBuffer(cl::Buffer(source_.memory(), true), CL_TRUE, 0, frame.size(),
                                      frame.data());
    if (const auto* video = std::get_if<VideoFormat>(&encoding)) {
        task_ =
            new_task(context_.description.layout_for({size, video->depth()}, {!video->alpha, video->gray}),
                     !video->alpha);
    } else {
        const RawLayout& layout = std::get<RawFormat>(encoding).layout;
        task_ = new_task({size, unpacked_depth(layout), context_.form()}, layout.is_opaque(frame));
        task_->depth = Depth::U8;
    }
    task_->source_format = encoding;
    set_profile(profile);
}

void Runner::set_profile(const std::string& profile) {
    if (profile != profile_) transfer_ = transfer_of(profile_ = profile);
}

RunReport Runner::run(const Chain& chain, const RunOptions& options,
                      const std::optional<FrameEncoding>& format) {
    std::vector<Task> tasks{task_.value()};
    tasks[0].chain = applied_stages(chain);
    tasks[0].gray_target = true;
    tasks[0].target_format = format;
    tasks[0].moment = options.moment;
    tasks[0].transfer = transfer_;
    const Plan& plan = pipeline_.prepare(std::move(tasks), options);
    target_.fit(context_, plan.resources[plan.task_resources[0].target].shape);
    result_size_ = plan.task_resources[0].result.size;
    std::array externals{source_.memory, target_.memory};
    pipeline_.enqueue(externals, [&] {
        if (!options.releases_source) return;
        task_.reset();
        source_ = {};
        externals[0] = cl::Memory();
    });
    return pipeline_.finish();
}

Image Runner::source() {
    Image image = transfers_.download({task_.value().source, source_.memory});
    image.set_profile(profile_);
    return image;
}

Image Runner::result() {
    Image image = transfers_.download(result_surface());
    image.set_profile(profile_);
    return image;
}

std::string Runner::result_frame() const {
    std::string frame;
    result_frame(frame);
    return frame;
}

void Runner::result_frame(std::string& into) const {
    into.resize(std::get<BufferSize>(target_.shape.value()).bytes);
    result_frame(std::as_writable_bytes(std::span(into)));
}

void Runner::result_frame(std::span<std::byte> into) const {
    context_.queue.enqueueReadBuffer(cl::Buffer(target_.memory(), true), CL_TRUE, 0,
                                     std::get<BufferSize>(target_.shape.value()).bytes, into.data());
}

Image Runner::apply(const Image& image, const Chain& chain) {
    load(image);
    run(chain);
    return result();
}

Moment advance_still(const std::shared_ptr<KernelCache>& kernels, const Image& picture, const Chain& chain,
                     std::int64_t frames) {
    if (frames == 0 || !remembers(chain)) return {frames};
    Runner runner(kernels);
    runner.load(picture);
    for (std::int64_t frame = 0; frame < frames; ++frame)
        runner.run(at_frame(chain, {frame}), {.moment = {frame}, .keeps_history = true});
    return {frames};
}

}  // namespace klens
