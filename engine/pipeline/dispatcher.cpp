#include "pipeline/dispatcher.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "klens/error.hpp"

namespace klens {
namespace {

class NotFused : public std::exception {};

/// Between stages: more precision than the picture has.
Depth stage_depth(Depth picture) {
    return picture == Depth::U8 ? Depth::U16 : Depth::F32;
}

/// Weighting by a faint alpha needs more relative precision than 16-bit integers have.
Depth between_passes(const Argument& output, const Step& step) {
    return output.compact && step.opaque ? stage_depth(step.depth) : Depth::F32;
}

/// The others go back to the pool.
void keep_those_read(std::map<std::string, SurfaceRef>& pictures, const Filter& filter,
                     std::span<const PlannedPass> by) {
    std::erase_if(pictures, [&](const auto& picture) {
        return std::ranges::none_of(
            by, [&](const PlannedPass& pass) { return filter.passes[pass.index].reads(picture.first); });
    });
}

}  // namespace

Dispatcher::Dispatcher(Context context, KernelCache& kernels)
    : context_(std::move(context)), kernels_(kernels), pacer_(context_) {}

const Stage& Dispatcher::helper(const std::string& file, const std::string& kernel) {
    const auto found = helpers_.find(file + kernel);
    if (found != helpers_.end()) return found->second;
    return helpers_.emplace(file + kernel, load_internal_filter(file, kernel, Dialect::Filter)).first->second;
}

void Dispatcher::begin_run(RunOptions options) {
    options_ = options;
    run = {};
}

void Dispatcher::end_run() {
    surfaces_.end_run();
    buffers_.end_run();
    // Undo may hold on to settings for a long time; the device need not.
    for (auto& entry : uploaded_) ++entry.second.idle_runs;
    std::erase_if(uploaded_, [](const auto& entry) { return entry.second.idle_runs > 4; });
}

void Dispatcher::enqueue(const Stage& stage, Step& step, const SurfaceRef& target) {
    const Size size = step.current->layout.size;
    const Size unit = stage.filter->needs_multiple_of;
    const Size padded{static_cast<int>(divide_up(size.width, unit.width)) * unit.width,
                      static_cast<int>(divide_up(size.height, unit.height)) * unit.height};
    if (padded != size) reframe(padded, step, nullptr);
    enqueue_passes(stage, step, padded == size ? target : nullptr);
    if (padded != size) reframe(size, step, target);
}

bool Dispatcher::enqueue_fused(const Stage& stage, std::size_t count, Step& step, const SurfaceRef& target) {
    Step fused = step;
    fused.fusing = true;
    try {
        enqueue_passes(stage, fused, target);
    } catch (const NotFused&) {
        return false;
    }
    step.current = fused.current;
    step.opaque = fused.opaque;
    const auto own = std::ranges::find_if_not(run.launches.rbegin(), run.launches.rend(),
                                              [](const Launch& done) { return done.timing.converts; });
    own->timing.name = stage.filter->name;
    own->timing.stages = count;
    return true;
}

void Dispatcher::reframe(Size size, Step& step, const SurfaceRef& target) {
    Stage stage = helper("reframe");
    stage.values = {Value(size.width), Value(size.height)};
    step.converting = true;
    enqueue_passes(stage, step, target);
    step.converting = false;
}

void Dispatcher::enqueue_passes(const Stage& stage, Step& step, const SurfaceRef& target) {
    const Shape input{step.current->layout.size, step.depth};
    Bindings bindings = initial_bindings(stage, input, context_.form);
    const StagePlan plan = plan_stage(stage, input, bindings.variables);
    if (plan.passes.empty()) {
        if (target) enqueue_copy(step, target);
        return;
    }
    step.opaque = step.opaque && stage.filter->keeps_opaque;
    const Depth result_depth = target ? target->layout.depth : stage_depth(plan.result.depth);
    Shelf shelf;
    SurfaceRef result;
    for (auto planned = plan.passes.begin(); planned != plan.passes.end(); ++planned) {
        const bool last = planned + 1 == plan.passes.end();
        Variant variant{.filter = stage.filter,
                        .pass_index = planned->index,
                        .form = context_.form,
                        .picture_depth = step.depth,
                        .opaque = step.opaque,
                        .strict = context_.strict};
        variant.sliced = options_.pacing != nullptr && !step.converting && variant.pass().signature_end;
        const auto output_for = [&](const Argument& argument) {
            const Depth depth = last ? result_depth : between_passes(argument, step);
            const Layout layout = variant.layout_of(argument, planned->size, depth);
            return last && target && target->layout == layout ? target : surfaces_.borrow(context_, layout);
        };
        std::vector<SurfaceRef> in_use;
        std::map<std::string, SurfaceRef> written;
        bindings.size = planned->size;
        bindings.group = stage.tuning ? stage.tuning->group_of(variant.pass().name) : std::nullopt;
        bindings.images.clear();
        for (const Argument& argument : variant.pass().arguments) {
            if (!argument.is_image()) continue;
            if (argument.role == Role::Output) {
                in_use.push_back(result = written[argument.name] = output_for(argument));
                prepare(*stage.filter, argument, result, step);
            } else {
                in_use.push_back(as_taken(variant, argument, input_for(argument, stage, step, shelf), step));
            }
            bindings.images[argument.name] = *in_use.back();
        }
        bind_buffers(variant.pass(), shelf, bindings);
        launch(std::move(variant), bindings, step, last && target);
        run.launches.back().timing.tuned = stage.tuning.value_or(Tuning{}) != Tuning{};

        written.merge(shelf.pictures);
        keep_those_read(written, *stage.filter, {planned + 1, plan.passes.end()});
        shelf.pictures = std::move(written);
    }
    if (target && result != target) convert(result, target, step);
    step.current = target ? target : result;
    step.depth = plan.result.depth;
}

SurfaceRef Dispatcher::input_for(const Argument& argument, const Stage& stage, const Step& step,
                                 const Shelf& shelf) {
    if (argument.parameter) {
        const AttachmentRef& chosen = stage.values[*argument.parameter].attachment;
        return chosen ? uploaded(*chosen, argument).picture : step.original;
    }
    const auto written = shelf.pictures.find(argument.name);
    return written != shelf.pictures.end() ? written->second : step.current;
}

void Dispatcher::bind_buffers(const Pass& pass, Shelf& shelf, Bindings& bindings) {
    for (const Argument& argument : pass.arguments) {
        if (argument.role == Role::Attached) {
            bindings.buffers[argument.name] =
                uploaded(*bindings.parameters[argument.parameter.value()].attachment, argument).numbers;
        }
        if (argument.role != Role::Scratch || shelf.buffers.contains(argument.name)) continue;
        const std::size_t bytes = buffer_bytes(argument, bindings.variables);
        const cl::Buffer& buffer = *(shelf.buffers[argument.name] = buffers_.borrow(context_, bytes));
        if (argument.zeroed || options_.stale_level) {
            const auto byte = static_cast<cl_uchar>(argument.zeroed ? 0 : 255 * *options_.stale_level);
            context_.queue.enqueueFillBuffer(buffer, byte, 0, bytes);
        }
        bindings.buffers[argument.name] = buffer;
    }
}

const Dispatcher::Uploaded& Dispatcher::uploaded(const Attachment& attachment, const Argument& argument) {
    Uploaded& entry = uploaded_[attachment.digest + argument.type.name()];
    entry.idle_runs = 0;
    if (entry.picture || entry.numbers() != nullptr) return entry;
    if (attachment.numbers.empty()) {
        entry.picture = std::make_shared<Surface>(Transfers(context_).upload(attachment.picture));
        run.uploaded_bytes += attachment.picture.bytes().size();
    } else {
        entry.numbers = make_table(context_, attachment.numbers, argument.type.scalar != Scalar::Float);
    }
    return entry;
}

SurfaceRef Dispatcher::as_taken(const Variant& variant, const Argument& input, const SurfaceRef& surface,
                                const Step& step) {
    const Layout layout = variant.layout_of(input, surface->layout.size, surface->layout.depth);
    if (surface->layout == layout) return surface;
    SurfaceRef converted = surfaces_.borrow(context_, layout);
    convert(surface, converted, step);
    return converted;
}

void Dispatcher::prepare(const Filter& filter, const Argument& output, const SurfaceRef& surface,
                         const Step& step) {
    if (output.in_place) {
        convert(step.current, surface, step);
    } else if (options_.stale_level) {
        fill_with_spare_room(context_, *surface, *options_.stale_level);
    } else if (!output.adapts && !filter.is_built_in()) {
        // Such kernels often skip the border or alpha, which would otherwise show whatever the memory last
        // held.
        fill(context_, *surface, 0, 1);
    }
}

void Dispatcher::convert(const SurfaceRef& from, const SurfaceRef& to, Step step) {
    step.current = from;
    step.converting = true;
    const auto array_of = [](const Layout& layout) {
        return fmt::format("{}{}", layout.depth == Depth::U8 ? "uchar" : "float", layout.channels);
    };
    if (to->layout.form == Form::Packed) {
        enqueue(helper("packed", fmt::format("to_{}", array_of(to->layout))), step, to);
    } else if (from->layout.form == Form::Packed) {
        enqueue(helper("packed", fmt::format("from_{}", array_of(from->layout))), step, to);
    } else {
        enqueue(helper(to->layout.form == Form::Cpu ? "image_to_buffer" : "buffer_to_image"), step, to);
    }
}

std::shared_ptr<Kernel> Dispatcher::fused_kernel(const Variant& variant, const Bindings& bindings) {
    if (kernels_.has_failed(variant)) throw NotFused();
    if (options_.interactive) {
        run.wishes.push_back({variant, bindings});
        run.wishes.back().bindings.images.clear();
        throw NotFused();
    }
    try {
        return kernels_.get(variant);
    } catch (const Error&) {
        throw NotFused();  // If one of the filters is at fault, its own build says so better.
    }
}

void Dispatcher::launch(Variant variant, const Bindings& bindings, const Step& step, bool ends_chain) {
    fix_values(variant, bindings);
    PassTiming timing{
        .name = variant.pass().name, .task = step.task, .stage = step.stage, .converts = step.converting};
    std::shared_ptr<Kernel> kernel = kernels_.find(variant);
    if (!kernel && step.fusing && !step.converting) kernel = fused_kernel(variant, bindings);
    if (!kernel) {
        Variant general = variant.general();
        timing.provisional = options_.interactive && general.constants != variant.constants;
        if (timing.provisional) {
            run.wishes.push_back({std::exchange(variant, std::move(general)), bindings});
            run.wishes.back().bindings.images.clear();
        }
        const Clock::time_point before = Clock::now();
        kernel = kernels_.get(variant);
        run.building += Clock::now() - before;
    }
    timing.kernel = kernel->info();
    for (const auto& image : bindings.images)
        timing.pixels = std::max(timing.pixels, image.second.layout.size.area());
    timing.bytes = bindings.picture_bytes();
    run.last_launch_began = Clock::now();
    Pacer::Launched launched = variant.sliced ? pacer_.launch(*kernel, bindings, *options_.pacing, ends_chain)
                                              : Pacer::Launched{{kernel->launch(context_.queue, bindings)}};
    timing.partial = launched.share < 1;
    timing.group = kernel->group_shape(bindings);
    run.launches.push_back({std::move(timing), std::move(launched.events)});
}

}  // namespace klens
