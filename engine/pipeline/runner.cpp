#include "pipeline/runner.hpp"

#include "image/pixels.hpp"

namespace klens {

void Runner::load(const Image& image) {
    load(image, is_opaque(image));
}

void Runner::load(const Image& part, bool whole_is_opaque) {
    task_.reset();
    task_ = Task{.source = Source(transfers_.upload(part), whole_is_opaque)};
    profile_ = part.profile();
}

RunReport Runner::load(std::string_view frame, Size size, const RawFormat& format) {
    RunReport report;
    task_ = Task{.source = converter_.unpack(frame, size, format, report),
                 .target = task_ ? task_->target : std::nullopt};
    profile_.clear();
    return report;
}

RunReport Runner::run(const Chain& chain, RunOptions options, const std::optional<RawFormat>& format) {
    Task& task = task_.value();
    task.chain = applied_stages(chain);
    RunReport report;
    if (format && task.chain.empty()) {
        task.target.reset();
    } else {
        const Shape shape = result_shape(task.chain, task.source.shape(), context_.form);
        const Layout layout{shape.size, shape.depth, context_.form};
        if (!task.target || task.target->layout != layout) task.target = make_surface(context_, layout);
        pipeline_.enqueue({&task, 1}, options);
        report = pipeline_.finish();
    }
    if (format) converter_.pack(task.target.value_or(task.source.surface), *format, report);
    return report;
}

Image Runner::result() {
    Image image = transfers_.download(task_.value().target.value());
    image.set_profile(profile_);
    return image;
}

std::string Runner::result_frame() const {
    std::string frame;
    result_frame(frame);
    return frame;
}

void Runner::result_frame(std::string& into) const {
    into.resize(converter_.packed_bytes());
    converter_.download(std::as_writable_bytes(std::span(into)));
}

Size Runner::result_size() const {
    const Task& task = task_.value();
    return task.target.value_or(task.source.surface).layout.size;
}

Image Runner::apply(const Image& image, const Chain& chain) {
    load(image);
    run(chain);
    return result();
}

}  // namespace klens
