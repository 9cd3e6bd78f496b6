#include "pipeline/pipeline.hpp"

#include <fmt/format.h>

#include <atomic>

#include "klens/error.hpp"

namespace klens {
namespace {

/// For each stage, a name for its result that covers everything the result depends on.
std::vector<std::string> result_keys(const Task& task) {
    std::vector<std::string> keys;
    std::string key = std::to_string(task.source.identity);
    for (const Stage& stage : task.chain) {
        key += '|' + stage.filter->source_digest + stage.tuning.value_or(Tuning{}).text();
        for (const Value& value : stage.values) {
            key.append(reinterpret_cast<const char*>(value.numbers.data()), sizeof value.numbers);
            if (value.attachment) key += value.attachment->digest;
        }
        keys.push_back(key);
    }
    return keys;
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
      dispatcher_(context_, *kernels_) {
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
    std::vector<Task> tasks(wanted.begin(), wanted.end());
    std::vector<std::vector<std::string>> keys;
    for (Task& task : tasks) {
        for (Stage& stage : task.chain) stage = tunings_.applied(std::move(stage));
        keys.push_back(result_keys(task));
    }
    drop_stale_results(keys, options);
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        if (tasks[i].target) enqueue_task(tasks[i], i, keys[i], options);
    }
    dispatcher_.end_run();
}

void Pipeline::drop_stale_results(const std::vector<std::vector<std::string>>& keys, RunOptions options) {
    std::map<std::string, StageResult> kept;
    for (const std::vector<std::string>& chain : keys) {
        for (const std::string& key : chain) {
            if (kept.contains(key)) continue;
            const auto found = results_.find(key);
            if (options.recompute) break;
            if (found == results_.end()) continue;
            // A general kernel's result gives way to the specialised one's as soon as that can be had.
            const auto superseded = [&](const BuildWish& wish) {
                return !options.interactive || kernels_->find(wish.variant);
            };
            if (std::ranges::any_of(found->second.wishes, superseded)) break;
            kept.insert(*found);
        }
    }
    results_ = std::move(kept);
}

void Pipeline::enqueue_task(const Task& task, std::size_t index, const std::vector<std::string>& keys,
                            RunOptions options) {
    const SurfaceRef source = std::make_shared<Surface>(task.source.surface);
    const SurfaceRef target = std::make_shared<Surface>(task.target.value());
    Step step{index, 0, source, source, task.source.depth, task.source.opaque};
    if (task.chain.empty()) dispatcher_.enqueue_copy(step, target);

    std::vector<Launch>& launches = dispatcher_.run.launches;
    std::vector<BuildWish>& wishes = dispatcher_.run.wishes;
    for (; step.stage < task.chain.size(); ++step.stage) {
        const Stage& stage = task.chain[step.stage];
        const bool last = step.stage + 1 == task.chain.size();
        const auto cached = results_.find(keys[step.stage]);
        if (!last && cached != results_.end()) {
            step = cached->second.after;
            step.task = index;
            step.original = source;
            for (Launch earlier : cached->second.launches) {
                earlier.timing.task = index;
                earlier.timing.cached = true;
                launches.push_back(std::move(earlier));
            }
            wishes.insert(wishes.end(), cached->second.wishes.begin(), cached->second.wishes.end());
            continue;
        }
        const auto first_launch = std::ssize(launches);
        const auto first_wish = std::ssize(wishes);
        try {
            if (options.pacing != nullptr) options.pacing->entering(*stage.filter);
            dispatcher_.enqueue(stage, step, last ? target : nullptr);
            // If a user's kernel crashes, it does so before the next filter is announced.
            if (options.pacing != nullptr && !last && !stage.filter->path.empty()) context_.queue.finish();
        } catch (const cl::Error& error) {
            throw Error(fmt::format("{}: {}", stage.filter->name, describe(error)));
        }
        // The source may be a shared image, which must not outlive its texture.
        if (last || step.current == source) continue;
        StageResult& kept = results_[keys[step.stage]] = {step,
                                                          {launches.begin() + first_launch, launches.end()},
                                                          {wishes.begin() + first_wish, wishes.end()}};
        kept.after.original.reset();
    }
}

RunReport Pipeline::finish() {
    Dispatched run = std::exchange(dispatcher_.run, {});
    RunReport report{.building = run.building, .uploaded_bytes = run.uploaded_bytes};
    try {
        context_.queue.finish();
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
