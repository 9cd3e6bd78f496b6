#include "pipeline/pipeline.hpp"

#include <atomic>

#include "plan/patch.hpp"
#include "plan/planner.hpp"
#include "plan/stand_ins.hpp"

namespace klens {

Task new_task(const Layout& source, bool opaque) {
    static std::atomic<std::uint64_t> count;
    return {.source = source,
            .depth = source.depth,
            .opaque = opaque,
            .content = ++count,
            .target_form = source.form};
}

Task task_for(const DeviceDescription& device, Shape shape, Traits traits, const Chain& chain) {
    Task task = new_task(device.layout_for(shape, traits), traits.opaque);
    task.chain = applied_stages(chain);
    task.gray_target = true;
    return task;
}

Pipeline::Pipeline(std::shared_ptr<KernelCache> kernels)
    : kernels_(std::move(kernels)),
      tunings_(kernels_->context()),
      readings_(kernels_->context()),
      executor_(kernels_) {}

const Plan& Pipeline::prepare(std::vector<Task> tasks, const RunOptions& options) {
    for (Task& task : tasks) {
        for (Stage& stage : task.chain) {
            tunings_.apply(stage);
            readings_.apply(stage);
        }
    }
    next_run_ = {options.recompute,     options.control,     {},
                 options.keeps_history, options.interceptor, options.timed};
    return plan_for(tasks, {.fuse = !options.apart && !options.thumbnails,
                            .fuse_into_filters = !options.interactive && options.control == nullptr,
                            .native_images = native_images_,
                            .for_debugger = static_cast<bool>(options.interceptor),
                            .general_programs = options.interactive,
                            .slicing = options.control != nullptr,
                            .stale_level = options.stale_level,
                            .unclipped = options.unclipped,
                            .thumbnails = options.thumbnails,
                            .strip_bytes = options.strip_bytes});
}

/// Stages whose joint kernel does not build may still fuse in another way, which is tried in turn.
const Plan& Pipeline::plan_for(const std::vector<Task>& tasks, PlanOptions options) {
    for (;;) {
        const Plan& plan = patch_or_make(tasks, options);
        const std::size_t known = options.unavailable_fusions.size();
        for (const Segment& segment : plan.segments) {
            for_each_launch(segment, [&](const Launch& launch) {
                if (segment.fused && launch.purpose == Launch::Purpose::Stage &&
                    !can_run_fused(plan, launch, options.general_programs))
                    options.unavailable_fusions.insert(segment.fused->source_digest);
            });
        }
        if (options.unavailable_fusions.size() == known) return plan;
    }
}

const Plan& Pipeline::patch_or_make(const std::vector<Task>& tasks, const PlanOptions& options) {
    // Two versions of a stage may take turns, each fused or not.
    constexpr std::size_t most_kept = 4;
    try {
        for (auto plan = plans_.begin(); plan != plans_.end(); ++plan) {
            if (plan->options != options || !patch_plan(*plan, tasks)) continue;
            plans_.splice(plans_.begin(), plans_, plan);
            return plans_.front();
        }
    } catch (const Error&) {
        plans_.clear();
        throw;
    }
    plans_.push_front(make_plan(tasks, kernels_->context().description, options, fused_));
    ++plans_made_;
    if (plans_.size() > most_kept) plans_.pop_back();
    return plans_.front();
}

bool Pipeline::can_run_fused(const Plan& plan, const Launch& launch, bool interactive) {
    if (kernels_->find(launch.program)) return true;
    if (kernels_->has_failed(launch.program)) return false;
    if (interactive) {
        next_run_.pending.push_back(std::make_shared<const PendingBuild>(
            PendingBuild{launch.program, warm_up_plan(plan, launch, launch.program)}));
        return false;
    }
    try {
        kernels_->get(launch.program);
        return true;
    } catch (const Error&) {
        return false;  // If one of the filters is at fault, its own build says so better.
    }
}

void Pipeline::enqueue(std::span<const cl::Memory> externals, std::function<void()> after_source) {
    next_run_.after_source = std::move(after_source);
    for (const ExecuteOptions options = std::exchange(next_run_, {});;) {
        try {
            return executor_.enqueue(plans_.front(), externals, options);
        } catch (const BuildError&) {
            if (!fall_back_to_images()) throw;
        }
    }
}

/// Plans again, if it was a kernel with buffers for images that did not build.
bool Pipeline::fall_back_to_images() {
    const Plan& plan = plans_.front();
    PlanOptions options = plan.options;
    for (const Segment& segment : plan.segments) {
        for_each_launch(segment, [&](const Launch& launch) {
            const bool failed = kernels_->has_failed(launch.program) ||
                                (launch.general && kernels_->has_failed(*launch.general)) ||
                                (launch.slicing && kernels_->has_failed(launch.slicing->program));
            if (launch.program.variant.images_as_buffers && failed)
                options.native_images.insert(launch.program.variant.filter->source_digest);
        });
    }
    if (options == plan.options) return false;
    native_images_ = options.native_images;
    plan_for(std::vector(plan.tasks), std::move(options));
    return true;
}

}  // namespace klens
