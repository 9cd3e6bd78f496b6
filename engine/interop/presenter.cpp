#include "interop/presenter.hpp"

#include <algorithm>

#include "image/pixels.hpp"
#include "pipeline/transfer.hpp"

namespace klens {

Milliseconds Presentation::kernel_time() const {
    Milliseconds sum{};
    for (const Pane& pane : panes) sum += time_of_fresh(pane.passes);
    return sum;
}

bool Presentation::has_pass(bool PassTiming::*that_is) const {
    return std::ranges::any_of(panes,
                               [&](const Pane& pane) { return std::ranges::any_of(pane.passes, that_is); });
}

Presenter::Presenter(Link link, bool must_share, std::function<void()> on_specialized)
    : link_(std::move(link)),
      must_share_(must_share),
      transport_(make_transport(link_)),
      pipeline_(std::make_shared<KernelCache>(link_.context, std::move(on_specialized))) {}

template <typename Work>
auto Presenter::with_fallback(const Work& work) {
    try {
        return work();
    } catch (const SharingError& error) {
        if (link_.context.is_lost()) throw;
        Link copying = link_;
        copying.stop_sharing(error);
        if (must_share_) throw Error("sharing was asked for, but " + copying.reason);
        link_ = std::move(copying);
    }
    shown_.clear();
    targets_.clear();
    loaded_.clear();
    transport_ = make_transport(link_);
    return work();
}

Presentation Presenter::present(std::span<const View> views, RunOptions options, const Analysis& analysis) {
    return with_fallback([&] { return try_present(views, options, analysis); });
}

Presentation Presenter::try_present(std::span<const View> views, RunOptions options,
                                    const Analysis& analysis) {
    Presentation result;
    const std::size_t bytes_before = transport_->bytes_moved() + display_bytes_;
    if (std::exchange(shown_apart_, options.apart) != options.apart) shown_.clear();
    forget_others(views);
    const std::size_t already_loaded = loaded_.size();
    const Milliseconds loading = host_time([&] {
        for (const View& view : views) load(view.picture);
    });
    if (loaded_.size() != already_loaded) result.times.upload = loading;

    std::vector<Shown> shown;
    std::vector<Task> tasks;
    std::vector<Task> copies;
    std::vector<Canvas> targets;
    for (const View& view : views) {
        Shown& next = shown.emplace_back(prepare(view, options, static_cast<bool>(analysis)));
        const Loaded& loaded = load(view.picture);
        tasks.push_back({loaded.source, view.chain});
        if (next.fresh) {
            tasks.back().target = next.canvas.surface;
            targets.push_back(next.canvas);
        }
        const Surface& pixels = view.chain.empty() ? loaded.canvas.surface : next.canvas.surface;
        if (!link_.shared) next.readable = std::make_shared<Surface>(pixels);
        if (analysis && !next.readable) {
            next.readable = readable_pool_.borrow(
                link_.context, {pixels.layout.size, pixels.layout.depth, link_.context.form});
            copies.push_back({Source(pixels, false), {}, *next.readable});
        }
    }
    const bool any_work = !targets.empty() || !copies.empty();
    tasks.insert(tasks.end(), copies.begin(), copies.end());
    std::vector<Canvas> sources;
    for (const Loaded& loaded : loaded_) sources.push_back(loaded.canvas);

    CopyTimes copied;
    const auto enqueue = [&] {
        result.enqueued = Clock::now();
        pipeline_.enqueue(tasks, options);
    };
    const Milliseconds running = host_time([&] {
        if (any_work) copied = transport_->run(sources, targets, enqueue);
    });
    const RunReport report = any_work ? pipeline_.finish() : RunReport{};

    for (const PassTiming& pass : report.passes) {
        if (pass.task < shown.size()) {
            shown[pass.task].passes.push_back(pass);
        } else {
            result.times.analysis += pass.duration();
        }
    }
    result.times.read_back = copied.read_back;
    result.times.texture_upload = copied.texture_upload;
    result.times.building = report.building;
    if (link_.shared && any_work)
        result.times.sharing = std::max(running - report.kernel_time() - report.building, Milliseconds{});
    result.times_suspect = report.times_suspect;
    result.host_copy_bytes =
        transport_->bytes_moved() + display_bytes_ + report.uploaded_bytes - bytes_before;
    shown_ = std::list(shown.begin(), shown.end());
    readable_pool_.end_run();

    std::vector<Surface> readable;
    for (const Shown& done : shown_) {
        result.panes.push_back({done.canvas.texture, done.passes});
        if (analysis) readable.push_back(*done.readable);
    }
    if (analysis) result.times.analysis += host_time([&] { analysis(readable); });
    return result;
}

/// The last result of this view if it still serves, or else a canvas to compute it into.
Presenter::Shown Presenter::prepare(const View& view, RunOptions options, bool readable) {
    const auto earlier = std::ranges::find(shown_, view, &Shown::view);
    if (view.chain.empty()) {
        return earlier != shown_.end() ? *earlier : Shown{view, {.texture = load(view.picture).display}};
    }
    // A texture that GL may be drawing cannot be acquired, so it is of no use to an analysis.
    if (earlier == shown_.end() || options.recompute || (readable && !earlier->readable) ||
        std::ranges::any_of(earlier->passes,
                            [](const PassTiming& pass) { return pass.provisional || pass.partial; })) {
        return {.view = view, .canvas = spare_target(shape_of(view)), .fresh = true};
    }
    Shown again = *earlier;
    again.fresh = false;
    for (PassTiming& pass : again.passes) pass.cached = true;
    return again;
}

Presenter::Loaded& Presenter::load(const std::shared_ptr<const Image>& picture) {
    const auto found = std::ranges::find(loaded_, picture, &Loaded::picture);
    if (found != loaded_.end()) return *found;
    const auto display = std::make_shared<const Texture>(picture->size(), picture->depth());
    const Canvas canvas = transport_->make_source(*picture);
    display_bytes_ += display->write(picture->bytes().data());
    glFinish();
    return loaded_.emplace_back(
        Loaded{picture, canvas, Source(canvas.surface, is_opaque(*picture)), display});
}

Shape Presenter::shape_of(const View& view) const {
    return result_shape(view.chain, {view.picture->size(), view.picture->depth()}, link_.context.form);
}

Canvas Presenter::spare_target(Shape shape) {
    const auto [size, depth] = shape;
    for (const Canvas& canvas : targets_) {
        const Texture& texture = *canvas.texture;
        if (canvas.texture.use_count() == 1 && texture.size() == size && texture.depth() == depth)
            return canvas;
    }
    return targets_.emplace_back(transport_->make_target(size, texture_format(depth)));
}

void Presenter::forget_others(std::span<const View> views) {
    const auto unwanted = [&](const auto& picture) {
        return std::ranges::count(views, picture, &View::picture) == 0;
    };
    std::erase_if(shown_, [&](const Shown& shown) { return std::ranges::count(views, shown.view) == 0; });
    std::erase_if(loaded_, [&](const Loaded& loaded) { return unwanted(loaded.picture); });
    // Two spare targets for each view are enough to alternate with the ones being drawn.
    std::size_t spares = 0;
    std::vector<Shape> shapes;
    for (const View& view : views) shapes.push_back(shape_of(view));
    std::erase_if(targets_, [&](const Canvas& canvas) {
        return canvas.texture.use_count() == 1 &&
               (std::ranges::count(shapes, Shape{canvas.texture->size(), canvas.texture->depth()}) == 0 ||
                ++spares > 2 * views.size());
    });
}

Image Presenter::render(const View& view) {
    if (view.chain.empty()) return *view.picture;
    return with_fallback([&] {
        const Loaded& loaded = load(view.picture);
        const Context& context = link_.context;
        const Shape shape = shape_of(view);
        const Surface target = make_surface(context, {shape.size, shape.depth, context.form});
        const Task task{loaded.source, view.chain, target};
        transport_->run({&loaded.canvas, 1}, {}, [&] { pipeline_.enqueue({&task, 1}); });
        pipeline_.finish();
        Image result = Transfers(context).download(target);
        result.set_profile(view.picture->profile());
        return result;
    });
}

}  // namespace klens
