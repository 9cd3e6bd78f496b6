// Which segments run, and the memory that they take and leave. executor_launches.cpp has the rest.
#include "executor/executor.hpp"

#include <fmt/format.h>

#include "plan/lifetimes.hpp"

namespace klens {
namespace {

std::string history_name(const Plan& plan, const Segment& segment, const Recurrence& recurrence) {
    const Stage& stage = plan.stages_of(segment).front();
    return fmt::format("{} {} {}", static_cast<std::uint64_t>(stage.id), stage.filter->spec_name(),
                       recurrence.name);
}

bool writes_any(const QueueCommand& command, const std::set<ResourceId>& resources) {
    if (const auto* fill = std::get_if<Fill>(&command)) return resources.contains(fill->resource);
    const auto& launch = std::get<Launch>(command);
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        const auto* memory = std::get_if<binding::Memory>(&launch.arguments[i]);
        if (memory != nullptr && launch.pass().arguments[i].is_output() &&
            resources.contains(memory->resource))
            return true;
    }
    return false;
}

}  // namespace

Executor::Executor(std::shared_ptr<KernelCache> kernels)
    : context_(kernels->context()),
      kernels_(std::move(kernels)),
      pool_(context_),
      results_(std::min(context_.options.kept_result_bytes, context_.description.memory_bytes / 4)) {
    // A first reading of the device's clock, so that even the first run's times can be checked.
    const cl::Buffer scrap(context_.handle, CL_MEM_READ_WRITE, sizeof(cl_uint));
    const Clock::time_point before = Clock::now();
    Enqueued filled;
    context_.queue.enqueueFillBuffer(scrap, cl_uint{0}, 0, sizeof(cl_uint), nullptr, &filled.event);
    filled.event.wait();
    PassTiming timing;
    read_times(timing, {&filled, 1});
    if (timing.ended.count() != 0 && context_.device.has_clock)
        clock_check_.observe({timing.ended, before, Clock::now()});
}

void Executor::enqueue(const Plan& plan, std::span<const cl::Memory> externals, ExecuteOptions options) {
    kernels_->defer_disk_writes();
    run_ = {&plan, externals, std::move(options), std::vector<MemoryRef>(plan.resources.size())};
    results_.keep_only(plan, [this](const ResultCache::Result& result) { return is_outdated(result); });
    try {
        if (plan.tasks.empty()) enqueue_task(std::nullopt);
        for (std::size_t task = 0; task < plan.tasks.size(); ++task) {
            if (externals[target_slot(task)]() != nullptr) enqueue_task(task);
        }
    } catch (const std::exception&) {
        run_.memory.clear();
        // What came before may be cached, and needs its times.
        wait_for_launches();
        throw;
    }
    run_.memory.clear();
    run_.report.working_bytes = pool_.end_run();
    if (!run_.options.keeps_history) return;
    for (const Segment& segment : plan.segments) {
        for (const Recurrence& recurrence : segment.recurrences)
            history().keep(history_name(plan, segment, recurrence), plan.tasks[segment.task].moment);
    }
    history().end_run();
}

bool Executor::awaits_fusion(const Segment& segment) const {
    return segment.fusion == Fusion::NotBuilt && !run_.options.pending.empty();
}

/// A stand-in's result gives way to the final program's as soon as that can be had.
bool Executor::is_outdated(const ResultCache::Result& result) const {
    return run_.options.recompute || std::ranges::any_of(result.launches, [&](const auto& record) {
               return record->pending &&
                      (!run_.plan->options.general_programs || kernels_->find(record->pending->program) ||
                       kernels_->has_failed(record->pending->program));
           });
}

/// Without a task, every segment runs.
void Executor::enqueue_task(std::optional<std::size_t> task) {
    const Plan& plan = *run_.plan;
    const auto cached = [&](const Segment& segment) {
        const ResultCache::Result* result = results_.find(segment.key);
        if (result == nullptr ||
            !std::holds_alternative<origin::Temporary>(plan.resources[segment.result].origin))
            return Cached::Nothing;
        return result->memory.empty() ? Cached::Times : Cached::Pictures;
    };
    const std::vector<bool> runs =
        task ? segments_to_run(plan, *task, cached) : std::vector<bool>(plan.segments.size(), true);
    const std::set<std::string> pinned = hold_cached_inputs(runs);
    std::size_t position = 0;
    for (std::size_t i = 0; i < runs.size(); position += plan.segments[i++].commands.size()) {
        if (runs[i]) {
            enqueue_segment(plan.segments[i], position, pinned);
        } else if (plan.segments[i].task == task) {
            reuse_segment(plan.segments[i]);
        }
    }
}

/// Those that run may push them out of the cache. Returns the keys of the results that feed a segment which
/// has changed, since its slider is likely to move again.
std::set<std::string> Executor::hold_cached_inputs(const std::vector<bool>& runs) {
    const Plan& plan = *run_.plan;
    run_.last_uses.assign(plan.resources.size(), std::nullopt);
    std::vector<bool> feeds_change(plan.resources.size());
    std::size_t position = 0;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        const bool has_changed = runs[i] && results_.find(plan.segments[i].key) == nullptr;
        for (const ResourceId id : plan.segments[i].inputs())
            feeds_change[id] = feeds_change[id] || has_changed;
        for (const QueueCommand& command : plan.segments[i].commands) {
            if (runs[i]) for_each_resource(command, [&](ResourceId id) { run_.last_uses[id] = position; });
            ++position;
        }
    }
    std::set<std::string> pinned;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        const ResultCache::Result* result = results_.find(plan.segments[i].key);
        const std::vector<ResourceId> outputs =
            result != nullptr ? plan.segments[i].outputs() : std::vector<ResourceId>();
        for (std::size_t k = 0; k < outputs.size(); ++k) {
            if (feeds_change[outputs[k]]) pinned.insert(plan.segments[i].key);
            if (!runs[i] && run_.last_uses[outputs[k]]) run_.memory[outputs[k]] = result->memory.at(k);
        }
    }
    return pinned;
}

void Executor::reuse_segment(const Segment& segment) {
    const ResultCache::Result* result = results_.find(segment.key);
    if (result == nullptr) return;
    for (const std::shared_ptr<LaunchRecord>& earlier : result->launches) {
        // It may be of this very run, for another task.
        if (!run_.in_flight.empty() && earlier->timing.ended.count() == 0) wait_for_launches();
        PassTiming& timing = run_.records.emplace_back(std::make_shared<LaunchRecord>(*earlier))->timing;
        timing.task = segment.task;
        timing.stage = segment.first_stage;
        timing.cached = true;
        timing.provisional = earlier->pending || awaits_fusion(segment);
    }
}

History& Executor::history() {
    if (run_.options.keeps_history) {
        own_history_.reset();
        return *context_.history;
    }
    return own_history_ ? *own_history_ : own_history_.emplace(*context_.history);
}

void Executor::enqueue_segment(const Segment& segment, std::size_t position,
                               const std::set<std::string>& pinned) {
    const Plan& plan = *run_.plan;
    const auto first_record = std::ssize(run_.records);
    const std::vector<ResourceId> outputs = segment.outputs();
    std::set<ResourceId> held(outputs.begin(), outputs.end());
    std::set<ResourceId> recalled;
    for (const Recurrence& recurrence : segment.recurrences) {
        run_.memory[recurrence.previous] =
            history().recall(history_name(plan, segment, recurrence), plan.tasks[segment.task].moment,
                             plan.resources[recurrence.previous].shape);
        if (run_.memory[recurrence.previous]) recalled.insert(recurrence.previous);
        held.insert({recurrence.previous, recurrence.next});
    }
    for (const QueueCommand& command : segment.commands) {
        if (recalled.empty() || !writes_any(command, recalled)) enqueue_command(segment, command);
        for_each_resource(command, [&](ResourceId id) {
            if (run_.last_uses[id] == position && !held.contains(id)) release(id);
        });
        ++position;
    }
    for (const Recurrence& recurrence : segment.recurrences)
        history().remember(
            history_name(plan, segment, recurrence), plan.tasks[segment.task].moment,
            plan.resources[recurrence.next].shape,
            recalled.contains(recurrence.previous) ? run_.memory[recurrence.previous] : nullptr,
            run_.memory[recurrence.next]);
    if (!plan.tasks.empty() && !context_.options.saves_memory &&
        std::holds_alternative<origin::Temporary>(plan.resources[segment.result].origin)) {
        ResultCache::Result result{.launches = {run_.records.begin() + first_record, run_.records.end()}};
        for (const ResourceId id : outputs) {
            result.memory.push_back(run_.memory[id]);
            result.bytes += plan.resources[id].bytes();
        }
        results_.add(segment.key, std::move(result), pinned);
    }
    for (const ResourceId id : held) {
        if (run_.last_uses[id] < position) run_.memory[id].reset();
    }
}

void Executor::allocate(ResourceId id) {
    MemoryRef& memory = run_.memory[id];
    if (memory) return;
    const Resource& resource = run_.plan->resources[id];
    if (const auto* external = std::get_if<origin::External>(&resource.origin)) {
        pool_.make_room_for(resource.shape);  // A CPU's memory costs nothing until it is written.
        memory = MemoryRef(MemoryRef(), &run_.externals[external->slot]);
    } else if (const auto* upload = std::get_if<origin::Upload>(&resource.origin)) {
        memory = pool_.upload(*upload, resource.shape, run_.report.uploaded_bytes);
    } else {
        memory = pool_.borrow(resource.shape);
    }
}

void Executor::release(ResourceId id) {
    run_.memory[id].reset();
    const auto* external = std::get_if<origin::External>(&run_.plan->resources[id].origin);
    if (external != nullptr && external->slot == source_slot(0) && run_.options.after_source)
        run_.options.after_source();
}

}  // namespace klens
