#include "pipeline/pipeline.hpp"

#include <fmt/format.h>

#include <atomic>

#include "filter/library.hpp"
#include "klens/error.hpp"

namespace klens {
namespace {

/// For each stage, a name for its result that covers everything the result depends on.
std::vector<std::string> result_keys(const Task& task) {
    std::vector<std::string> keys;
    std::string key = std::to_string(task.source.identity);
    for (const Stage& stage : task.chain) {
        key += '|' + stage.filter->source_digest;
        key.append(reinterpret_cast<const char*>(stage.values.data()), stage.values.size() * sizeof(Value));
        keys.push_back(key);
    }
    return keys;
}

/// Between stages: more precision than the picture has.
Depth stage_depth(Depth picture) {
    return picture == Depth::U8 ? Depth::U16 : Depth::F32;
}

std::uint64_t new_identity() {
    static std::atomic<std::uint64_t> count;
    return ++count;
}

}  // namespace

Source::Source(Surface pixels, bool is_opaque)
    : surface(std::move(pixels)), opaque(is_opaque), identity(new_identity()) {}

Pipeline::Pipeline(Context context, std::function<void()> on_specialized)
    : context_(std::move(context)),
      kernels_(context_, std::move(on_specialized)),
      copy_(load_internal_filter("copy")),
      image_to_buffer_(load_internal_filter("image_to_buffer")),
      buffer_to_image_(load_internal_filter("buffer_to_image")) {
    // A first reading of the device's clock, so that even the first run's times can be checked.
    const cl::Buffer scrap(context_.handle, CL_MEM_READ_WRITE, sizeof(cl_uint));
    const Clock::time_point before = Clock::now();
    cl::Event filled;
    context_.queue.enqueueFillBuffer(scrap, cl_uint{0}, 0, sizeof(cl_uint), nullptr, &filled);
    filled.wait();
    PassTiming timing;
    timing.read_times(filled);
    if (timing.ended.count() != 0) clock_check_.observe({timing.ended, before, Clock::now()});
}

void Pipeline::enqueue(std::span<const Task> tasks, RunOptions options) {
    kernels_.hold_stores();
    options_ = options;
    building_ = {};
    launches_.clear();
    wishes_.clear();
    std::vector<std::vector<std::string>> keys;
    for (const Task& task : tasks) keys.push_back(result_keys(task));
    drop_stale_results(keys);
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        if (tasks[i].target) enqueue_task(tasks[i], i, keys[i]);
    }
    pool_.end_run();
}

void Pipeline::drop_stale_results(const std::vector<std::vector<std::string>>& keys) {
    std::map<std::string, StageResult> kept;
    for (const std::vector<std::string>& chain : keys) {
        for (const std::string& key : chain) {
            if (kept.contains(key)) continue;
            const auto found = results_.find(key);
            if (options_.recompute || found == results_.end()) break;
            // A general kernel's result gives way to the specialised one's as soon as that can be had.
            const auto superseded = [&](const BuildWish& wish) {
                return !options_.interactive || kernels_.find(wish.variant);
            };
            if (std::ranges::any_of(found->second.wishes, superseded)) break;
            kept.insert(*found);
        }
    }
    results_ = std::move(kept);
}

void Pipeline::enqueue_task(const Task& task, std::size_t index, const std::vector<std::string>& keys) {
    SurfaceRef current = std::make_shared<Surface>(task.source.surface);
    const SurfaceRef target = std::make_shared<Surface>(task.target.value());
    Step step{.task = index, .picture_depth = current->layout.depth, .opaque = task.source.opaque};
    if (task.chain.empty()) enqueue_stage(copy_, step, current, target);

    for (; step.stage < task.chain.size(); ++step.stage) {
        const Stage& stage = task.chain[step.stage];
        const bool last = step.stage + 1 == task.chain.size();
        step.opaque = step.opaque && stage.filter->keeps_opaque;
        const auto cached = results_.find(keys[step.stage]);
        if (!last && cached != results_.end()) {
            current = cached->second.surface;
            for (Launch earlier : cached->second.launches) {
                earlier.timing.task = index;
                earlier.timing.cached = true;
                launches_.push_back(std::move(earlier));
            }
            wishes_.insert(wishes_.end(), cached->second.wishes.begin(), cached->second.wishes.end());
            continue;
        }
        const auto first_launch = std::ssize(launches_);
        const auto first_wish = std::ssize(wishes_);
        try {
            current = enqueue_stage(stage, step, current, last ? target : nullptr);
        } catch (const cl::Error& error) {
            throw Error(fmt::format("{}: {}", stage.filter->name, describe(error)));
        }
        if (!last) {
            results_[keys[step.stage]] = {current,
                                          {launches_.begin() + first_launch, launches_.end()},
                                          {wishes_.begin() + first_wish, wishes_.end()}};
        }
    }
}

/// Writes to `target`, or without one to a borrowed surface. Returns the result.
Pipeline::SurfaceRef Pipeline::enqueue_stage(const Stage& stage, const Step& step, const SurfaceRef& input,
                                             const SurfaceRef& target) {
    const Size size = input->layout.size;
    Bindings bindings = initial_bindings(stage, size, context_.form);
    std::vector<SurfaceRef> outputs;
    for (const Pass& pass : stage.filter->passes) {
        Variant variant{.filter = stage.filter,
                        .pass_index = outputs.size(),
                        .form = context_.form,
                        .picture_depth = step.picture_depth,
                        .opaque = step.opaque};
        derive_values(variant, bindings.variables);

        const bool last = &pass == &stage.filter->passes.back();
        // Weighting by a faint alpha needs more relative precision than 16-bit integers have.
        const bool compact = last || (pass.output().compact && step.opaque);
        Layout layout{size, compact ? stage_depth(step.picture_depth) : Depth::F32,
                      variant.form_of(pass.output())};
        if (last && target) layout.depth = target->layout.depth;
        const SurfaceRef output =
            last && target && target->layout == layout ? target : pool_.borrow(context_, layout);

        std::vector<SurfaceRef> in_use;
        for (const Argument& argument : pass.arguments) {
            if (!argument.is_image()) continue;
            const SurfaceRef& read = argument.producer ? outputs[*argument.producer] : input;
            in_use.push_back(argument.role == Role::Output ? output
                                                           : in_form(variant.form_of(argument), read, step));
            bindings.images[argument.name] = *in_use.back();
            variant.image_depths[argument.name] = in_use.back()->layout.depth;
        }
        launch(std::move(variant), bindings, step);
        bindings.images.clear();
        outputs.push_back(output);
    }
    if (target && outputs.back() != target) enqueue_conversion(outputs.back(), target, step);
    return target ? target : outputs.back();
}

Pipeline::SurfaceRef Pipeline::in_form(Form form, const SurfaceRef& surface, const Step& step) {
    if (surface->layout.form == form) return surface;
    SurfaceRef converted = pool_.borrow(context_, {surface->layout.size, surface->layout.depth, form});
    enqueue_conversion(surface, converted, step);
    return converted;
}

void Pipeline::enqueue_conversion(const SurfaceRef& from, const SurfaceRef& to, const Step& step) {
    enqueue_stage(to->layout.form == Form::Cpu ? image_to_buffer_ : buffer_to_image_, step, from, to);
}

void Pipeline::launch(Variant variant, const Bindings& bindings, const Step& step) {
    PassTiming timing{.name = variant.pass().name, .task = step.task, .stage = step.stage};
    std::shared_ptr<Kernel> kernel = kernels_.find(variant);
    if (!kernel) {
        timing.provisional = options_.interactive && !variant.constants.empty();
        if (timing.provisional) {
            wishes_.push_back(
                {variant, {.parameters = bindings.parameters, .variables = bindings.variables}});
            variant.constants.clear();
        }
        const Clock::time_point before = Clock::now();
        kernel = kernels_.get(variant);
        building_ += Clock::now() - before;
    }
    timing.kernel = kernel->info();
    for (const auto& [name, image] : bindings.images)
        timing.bytes += bindings.size.area() * pixel_bytes(image.layout.depth);
    last_launch_began_ = Clock::now();
    launches_.push_back({std::move(timing), kernel->launch(context_.queue, bindings)});
}

RunReport Pipeline::finish() {
    RunReport report{.building = building_};
    try {
        context_.queue.finish();
        // Some drivers report a kernel's failure only through its event.
        for (const Launch& done : launches_) done.event.wait();
    } catch (const cl::Error&) {
        results_.clear();
        throw;
    }
    const Clock::time_point finished = Clock::now();
    for (Launch& done : launches_) {
        done.timing.read_times(done.event);
        report.passes.push_back(done.timing);
    }
    if (!report.passes.empty())
        clock_check_.observe({report.passes.back().ended, last_launch_began_, finished});
    report.times_suspect = !std::ranges::all_of(
        report.passes, [&](const PassTiming& pass) { return clock_check_.trusts(pass); });
    launches_.clear();
    kernels_.wish_for(std::move(wishes_));
    return report;
}

}  // namespace klens
