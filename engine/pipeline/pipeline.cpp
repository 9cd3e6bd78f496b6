#include "pipeline/pipeline.hpp"

#include <fmt/format.h>

#include <atomic>

#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::string key_after(std::string key, const Stage& stage) {
    key += stage.filter->source_digest + stage.tuning.value_or(Tuning{}).text();
    for (const Value& value : stage.values) {
        key.append(reinterpret_cast<const char*>(value.numbers.data()), sizeof value.numbers);
        if (value.attachment) key += value.attachment->digest;
    }
    return digest(key);
}

std::uint64_t new_identity() {
    static std::atomic<std::uint64_t> count;
    return ++count;
}

}  // namespace

Source::Source(Surface pixels, bool is_opaque)
    : surface(std::move(pixels)), depth(surface.layout.depth), opaque(is_opaque), identity(new_identity()) {}

Pipeline::Pipeline(std::shared_ptr<KernelCache> kernels)
    : context_(kernels->context()),
      kernels_(std::move(kernels)),
      tunings_(context_),
      dispatcher_(context_, *kernels_),
      results_(std::min<cl_ulong>(context_.kept_result_bytes,
                                  context_.device.handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() / 4)) {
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

void Pipeline::enqueue(std::span<const Task> wanted, RunOptions options) {
    kernels_->hold_stores();
    dispatcher_.begin_run(options);
    std::vector<Course> courses;
    std::vector<std::vector<std::string>> keys;
    for (const Task& task : wanted) keys.push_back(courses.emplace_back(course_for(task, options)).keys);
    results_.keep_only(keys, [&](const ResultCache::Result& result) {
        // A general kernel's result gives way to the specialised one's as soon as that can be had.
        return options.recompute || std::ranges::any_of(result.wishes, [&](const BuildWish& wish) {
                   return !options.interactive || kernels_->find(wish.variant) ||
                          kernels_->has_failed(wish.variant);
               });
    });
    for (std::size_t i = 0; i < courses.size(); ++i) {
        if (courses[i].task.target) enqueue_course(courses[i], i, options);
    }
    dispatcher_.end_run();
}

Pipeline::Course Pipeline::course_for(Task task, RunOptions options) {
    Course course{std::move(task)};
    Chain& chain = course.task.chain;
    for (Stage& stage : chain) stage = tunings_.applied(std::move(stage));
    for (std::size_t i = 0; options.apart && i < chain.size(); ++i) course.segments.push_back({i});
    if (!options.apart) course.segments = segmenter_.divide(chain, course.task.source.shape(), context_.form);
    std::string key = std::to_string(course.task.source.identity);
    for (const Segment& segment : course.segments) {
        key += fmt::format(" {} ", segment.count);
        for (std::size_t i = 0; i < segment.count; ++i)
            key = key_after(std::move(key), chain[segment.first + i]);
        course.keys.push_back(key);
    }
    return course;
}

/// Moves `step` past the segments that need not run again, and returns their number.
std::size_t Pipeline::resume(const Course& course, Step& step) {
    std::size_t done = 0;
    for (std::size_t i = 0; i + 1 < course.keys.size(); ++i) {
        const ResultCache::Result* result = results_.find(course.keys[i]);
        if (result != nullptr && result->after.current) done = i + 1;
    }
    Dispatched& run = dispatcher_.run;
    for (std::size_t i = 0; i < done; ++i) {
        const ResultCache::Result* result = results_.find(course.keys[i]);
        if (result == nullptr) continue;
        for (Launch earlier : result->launches) {
            earlier.timing.task = step.task;
            earlier.timing.cached = true;
            run.launches.push_back(std::move(earlier));
        }
        run.wishes.insert(run.wishes.end(), result->wishes.begin(), result->wishes.end());
        step = {step.task,           0, step.original, result->after.current, result->after.depth,
                result->after.opaque};
    }
    return done;
}

void Pipeline::enqueue_course(const Course& course, std::size_t index, RunOptions options) {
    const Task& task = course.task;
    const SurfaceRef source = std::make_shared<Surface>(task.source.surface);
    const SurfaceRef target = std::make_shared<Surface>(task.target.value());
    Step step{index, 0, source, source, task.source.depth, task.source.opaque};
    if (task.chain.empty()) dispatcher_.enqueue_copy(step, target);

    // The input of the first segment that has changed, whose slider is likely to move again.
    std::string spared;
    for (std::size_t i = 0; i < course.keys.size(); ++i) {
        if (results_.find(course.keys[i]) != nullptr) spared = course.keys[i];
    }
    const std::vector<Launch>& launches = dispatcher_.run.launches;
    const std::vector<BuildWish>& wishes = dispatcher_.run.wishes;
    for (std::size_t i = resume(course, step); i < course.segments.size(); ++i) {
        const bool last = i + 1 == course.segments.size();
        const auto first_launch = std::ssize(launches);
        const auto first_wish = std::ssize(wishes);
        enqueue_segment(task.chain, course.segments[i], step, last ? target : nullptr, options);
        // The source may be a shared image, which must not outlive its texture.
        if (last || step.current == source) continue;
        results_.add(course.keys[i],
                     {step,
                      {launches.begin() + first_launch, launches.end()},
                      {wishes.begin() + first_wish, wishes.end()}},
                     spared);
    }
}

void Pipeline::enqueue_segment(const Chain& chain, const Segment& segment, Step& step,
                               const SurfaceRef& target, RunOptions options) {
    const auto announced = [&](const Filter& filter, bool more_follow, const std::function<void()>& work) {
        try {
            if (options.pacing != nullptr) options.pacing->entering(filter);
            work();
            // If a user's kernel crashes, it does so before the next filter is announced.
            if (options.pacing != nullptr && more_follow && !filter.is_built_in()) context_.queue.finish();
        } catch (const cl::Error& error) {
            if (reports_no_memory(error)) throw TooLarge(fmt::format("{}: {}", filter.name, describe(error)));
            throw Error(fmt::format("{}: {}", filter.name, describe(error)));
        }
    };
    const std::span<const Stage> stages = std::span(chain).subspan(segment.first, segment.count);
    Dispatched& run = dispatcher_.run;
    const std::size_t wishes_before = run.wishes.size();
    step.stage = segment.first;
    if (segment.fused) {
        const auto blamed = std::ranges::find_if(
            stages.first(segment.count - 1), [](const Stage& stage) { return !stage.filter->is_built_in(); });
        bool ran = false;
        announced(*blamed->filter, !target,
                  [&] { ran = dispatcher_.enqueue_fused(*segment.fused, segment.count, step, target); });
        if (ran) return;
    }
    const bool awaits_fusion = run.wishes.size() != wishes_before;
    for (const Stage& stage : stages) {
        const SurfaceRef into = &stage == &stages.back() ? target : nullptr;
        announced(*stage.filter, !into, [&] { dispatcher_.enqueue(stage, step, into); });
        if (awaits_fusion) run.launches.back().timing.provisional = true;
        ++step.stage;
    }
}

RunReport Pipeline::finish() {
    Dispatched run = std::exchange(dispatcher_.run, {});
    RunReport report{.building = run.building, .uploaded_bytes = run.uploaded_bytes};
    try {
        // Some drivers report a kernel's failure only through its event.
        for (const Launch& done : run.launches) cl::WaitForEvents(done.events);
    } catch (const cl::Error&) {
        results_.clear();
        throw;
    }
    const Clock::time_point finished = Clock::now();
    for (Launch& done : run.launches) {
        done.timing.read_times(done.events);
        report.passes.push_back(done.timing);
    }
    if (!report.passes.empty())
        clock_check_.observe({report.passes.back().ended, run.last_launch_began, finished});
    report.times_suspect = !std::ranges::all_of(
        report.passes, [&](const PassTiming& pass) { return clock_check_.trusts(pass); });
    kernels_->wish_for(std::move(run.wishes));
    return report;
}

}  // namespace klens
