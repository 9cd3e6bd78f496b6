#include "pipeline/runner.hpp"

#include "image/pixels.hpp"

namespace klens {

void Runner::load(const Image& image) {
    task_.reset();
    const Surface source = transfers_.upload(image);
    task_ = Task{.source = Source(source, is_opaque(image)), .target = make_surface(context_, source.layout)};
}

RunReport Runner::run(const Chain& chain, RunOptions options) {
    task_.value().chain = applied_stages(chain);
    pipeline_.enqueue({&*task_, 1}, options);
    return pipeline_.finish();
}

Image Runner::result() {
    return transfers_.download(task_.value().target.value());
}

Image Runner::apply(const Image& image, const Chain& chain) {
    load(image);
    run(chain);
    return result();
}

}  // namespace klens
