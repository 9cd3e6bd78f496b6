#include "sharing/presenter.hpp"

#include "image/pixels.hpp"
#include "image/profile.hpp"
#include "interop/probe.hpp"
#include "plan/probes.hpp"

namespace klens {
namespace {

Shape shape_of(const Target& target) {
    return {target.surface.layout.size, target.surface.layout.depth};
}

bool is_spare(const std::shared_ptr<const Target>& target, std::span<const TextureId> held) {
    return target.use_count() == 1 && std::ranges::count(held, target->id()) == 0;
}

void take_probes(std::span<const PassTiming> probes, Pane& pane) {
    for (const PassTiming& probe : probes) {
        for (const std::shared_ptr<const OutputArray>& array : probe.arrays) {
            if (array->name == thumbnail_array) pane.thumbnails[probe.stage] = array;
            if (array->name == extremes_array) pane.extremes = extremes_from_rows(array->numbers);
        }
    }
}

}  // namespace

Presenter::Presenter(const Context& context, Route route, TextureHost& host, std::function<void()> on_built)
    : context_(context),
      route_(route),
      host_(host),
      transport_(make_transport(route, context, host)),
      transfers_(context),
      readable_pool_(context),
      pipeline_(std::make_shared<KernelCache>(context, std::move(on_built))) {}

Presentation Presenter::present(std::span<const View> views, std::span<const TextureId> held,
                                const RunOptions& options, const Analysis& analysis) {
    const bool analysed = static_cast<bool>(analysis);
    const std::pair with(options.apart, options.thumbnails);
    if (std::exchange(shown_with_, with) != with) shown_.clear();
    std::erase_if(shown_, [&](const Shown& shown) { return std::ranges::count(views, shown.view) == 0; });
    std::erase_if(sources_, [&](const auto& source) {
        return std::ranges::count(views, source.first, &View::picture) == 0;
    });

    Presentation result;
    const std::size_t bytes_before = transfers_.bytes_moved();
    const Milliseconds loading = host_time([&] {
        for (const View& view : views) {
            if (analysed || !view.chain.empty()) load(view.picture);
        }
    });
    result.host_copy_bytes = transfers_.bytes_moved() - bytes_before;
    if (result.host_copy_bytes != 0) result.times.upload = loading;

    std::vector<Shown> shown;
    for (const View& view : views) shown.push_back(reuse(view, options, analysed));
    if (std::ranges::any_of(shown, &Shown::fresh)) compute(shown, held, options, analysed, result);
    shown_ = std::move(shown);
    drop_spare_targets(held);
    map_.reset();
    readable_pool_.end_run();

    std::vector<Surface> readable;
    for (const Shown& done : shown_) {
        result.panes.push_back(
            {done.target ? std::optional(done.target->id()) : std::nullopt, done.fresh, done.passes});
        take_probes(done.probes, result.panes.back());
        if (analysed)
            readable.push_back(done.target ? done.readable.value() : load(done.view.picture).surface);
    }
    if (analysed) result.times.analysis += host_time([&] { analysis(readable); });
    return result;
}

const Presenter::Source& Presenter::load(const std::shared_ptr<const Image>& picture) {
    if (const auto found = sources_.find(picture); found != sources_.end()) return found->second;
    const Traits traits = traits_of(*picture);
    const Surface surface = transfers_.upload(*picture, context_.description.channels_for(traits));
    Task task = new_task(surface.layout, traits.opaque);
    task.transfer = transfer_of(picture->profile());
    if (route_ != Route::Copy) task.target_form = Form::Gpu;
    return sources_[picture] = {surface, std::move(task)};
}

/// The last result of this view if it still serves; otherwise a fresh one, with no target yet.
Presenter::Shown Presenter::reuse(const View& view, const RunOptions& options, bool analysed) const {
    if (view.chain.empty()) return {view};
    const auto earlier = std::ranges::find(shown_, view, &Shown::view);
    // A texture that GL may be drawing cannot be acquired, so it is of no use to an analysis.
    if (earlier == shown_.end() || options.recompute || (analysed && !earlier->readable) ||
        std::ranges::any_of(earlier->passes,
                            [](const PassTiming& pass) { return pass.provisional || pass.partial; }))
        return {.view = view, .fresh = true};
    Shown again = *earlier;
    again.fresh = false;
    for (PassTiming& pass : again.passes) pass.cached = true;
    return again;
}

void Presenter::compute(std::vector<Shown>& shown, std::span<const TextureId> held, const RunOptions& options,
                        bool analysed, Presentation& result) {
    // A view that is not fresh has a task too, so that its stages' results stay cached.
    std::vector<Task> tasks;
    std::vector<Shown*> owners;
    for (Shown& one : shown) {
        if (one.view.chain.empty()) continue;
        Task& task = tasks.emplace_back(load(one.view.picture).task);
        task.chain = one.view.chain;
        task.moment = one.view.moment;
        task.measured = one.view.measured;
        owners.push_back(&one);
    }
    const bool copies = analysed && route_ != Route::Copy;
    for (std::size_t i = 0; copies && i < owners.size(); ++i) {
        const Shape shape =
            result_shape(tasks[i].chain, {tasks[i].source.size, tasks[i].depth}, context_.form());
        tasks.emplace_back(new_task({shape.size, shape.depth, Form::Gpu}, false)).target_form =
            context_.form();
    }
    const Clock::time_point start = Clock::now();
    const Plan& plan = pipeline_.prepare(std::move(tasks), options);
    const Milliseconds preparing = Clock::now() - start;

    std::vector<cl::Memory> externals(2 * plan.tasks.size());
    std::vector<cl::Memory> written;
    for (std::size_t i = 0; i < owners.size(); ++i) {
        Shown& one = *owners[i];
        if (!one.fresh) continue;
        one.target = spare_target(plan.task_resources[i].result, held);
        externals[source_slot(i)] = load(one.view.picture).surface.memory;
        written.push_back(externals[target_slot(i)] = one.target->surface.memory);
        if (route_ == Route::Copy) one.readable = one.target->surface;
        if (!copies) continue;
        const std::size_t copy = owners.size() + i;
        const Resource& readable = plan.resources[plan.task_resources[copy].target];
        one.borrowed = readable_pool_.borrow(readable.shape);
        one.readable = Surface{readable.layout(), *one.borrowed};
        externals[source_slot(copy)] = written.back();
        externals[target_slot(copy)] = *one.borrowed;
    }

    result.enqueued = Clock::now();
    const RunReport report = run(pipeline_, externals, written);
    const Milliseconds delivering = host_time([&] {
        for (const Shown* one : owners)
            result.host_copy_bytes += one->fresh ? transport_->deliver(*one->target) : 0;
    });
    if (route_ == Route::Copy) {
        result.times.read_back = delivering;
    } else {
        const Milliseconds running = Clock::now() - result.enqueued;
        result.times.sharing = std::max(
            running - report.kernel_time() - time_of_fresh(report.probes) - report.building, Milliseconds{});
    }
    for (const PassTiming& pass : report.passes) {
        if (pass.task < owners.size()) {
            owners[pass.task]->passes.push_back(pass);
        } else {
            result.times.analysis += pass.duration();
        }
    }
    for (const PassTiming& probe : report.probes) owners.at(probe.task)->probes.push_back(probe);
    result.times.analysis += time_of_fresh(report.probes);
    result.times.building = report.building + (options.interactive ? Milliseconds{} : preparing);
    result.times_suspect = report.times_suspect;
    result.host_copy_bytes += report.uploaded_bytes;
}

TextureId Presenter::present_map(const Surface& map, std::span<const TextureId> held, Presentation& result) {
    result.times.analysis += host_time([&] {
        map_ = spare_target({map.layout.size, map.layout.depth}, held);
        Task task = new_task(map.layout, true);
        task.target_form = map_->surface.layout.form;
        if (!map_pipeline_) map_pipeline_.emplace(std::make_shared<KernelCache>(context_));
        map_pipeline_->prepare({std::move(task)});
        run(*map_pipeline_, std::array{map.memory, map_->surface.memory}, {map_->surface.memory});
        result.host_copy_bytes += transport_->deliver(*map_);
    });
    return map_->id();
}

RunReport Presenter::run(Pipeline& pipeline, std::span<const cl::Memory> externals,
                         const std::vector<cl::Memory>& written) {
    return run_acquired(
        pipeline, externals, [&] { transport_->acquire(written); }, [&] { transport_->release(written); });
}

std::shared_ptr<const Target> Presenter::spare_target(Shape shape, std::span<const TextureId> held) {
    for (const std::shared_ptr<const Target>& target : targets_) {
        if (is_spare(target, held) && shape_of(*target) == shape) return target;
    }
    const auto format = static_cast<std::size_t>(shape.depth);
    if (route_ != Route::Copy && !probed_.contains(format)) check_round_trip(format);
    return targets_.emplace_back(transport_->make_target(shape.size, format));
}

/// Two for each view are enough to alternate with the ones being drawn.
void Presenter::drop_spare_targets(std::span<const TextureId> held) {
    std::size_t spares = 0;
    std::erase_if(targets_, [&](const std::shared_ptr<const Target>& target) {
        const auto same_shape = [&](const Shown& one) {
            return one.target && shape_of(*one.target) == shape_of(*target);
        };
        const bool suits =
            std::ranges::any_of(shown_, same_shape) || (map_ && shape_of(*map_) == shape_of(*target));
        return is_spare(target, held) && (!suits || ++spares > 2 * shown_.size());
    });
}

void Presenter::check_round_trip(std::size_t format) {
    const ProbeJob job(texture_formats.at(format).depth);
    const std::unique_ptr<const Target> target = transport_->make_target(job.input.size(), format);
    const Surface source = transfers_.upload(job.input);
    Task task = new_task(source.layout, false);
    task.chain = job.chain;
    task.target_form = target->surface.layout.form;
    // The other may have a plan prepared, and builds pending that a run would call off.
    Pipeline own(std::make_shared<KernelCache>(context_));
    own.prepare({std::move(task)});
    run(own, std::array{source.memory, target->surface.memory}, {target->surface.memory});
    transport_->deliver(*target);
    host_.upload(target->id());
    job.check(host_.read(target->id()));
    probed_.insert(format);
}

}  // namespace klens
