#include "executor/executor.hpp"

#include <fmt/format.h>

#include "executor/sliced_launcher.hpp"
#include "plan/lifetimes.hpp"
#include "plan/stand_ins.hpp"

namespace klens {
namespace {

/// Runs `work`, and names the kernel in any failure of the driver's.
template <typename Work>
void naming_failures(const Program& program, const Work& work) {
    try {
        work();
    } catch (const cl::Error& error) {
        const std::string message = fmt::format("{} failed: {}", name_of(program).text(), describe(error));
        if (reports_no_memory(error)) throw TooLarge(message);
        if (error.err() == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) throw KernelTerminated(message);
        throw Error(message);
    }
}

void count_pictures(const Plan& plan, const Launch& launch, PassTiming& timing) {
    for (auto argument = launch.arguments.begin(); argument != launch.arguments.end(); ++argument) {
        const auto* memory = std::get_if<binding::Memory>(&*argument);
        if (memory == nullptr || std::any_of(launch.arguments.begin(), argument, [&](const Binding& earlier) {
                const auto* other = std::get_if<binding::Memory>(&earlier);
                return other != nullptr && other->resource == memory->resource;
            }))
            continue;
        const Resource& resource = plan.resources[memory->resource];
        if (const auto* picture = std::get_if<Layout>(&resource.shape)) {
            timing.pixels = std::max(timing.pixels, picture->size.area());
            timing.bytes += picture->form == Form::Packed
                                ? picture->bytes()
                                : picture->size.area() * pixel_bytes(picture->depth);
        } else if (std::holds_alternative<origin::External>(resource.origin)) {
            timing.bytes += resource.bytes();
        }
    }
}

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

/// Each pass of a loop gets one timing.
void report_launch(const LaunchRecord& record, RunReport& report) {
    const PassTiming& timing = record.timing;
    std::vector<PassTiming>& list = record.is_probe ? report.probes : report.passes;
    for (auto earlier = list.rbegin(); record.may_repeat && earlier != list.rend(); ++earlier) {
        if (earlier->task != timing.task || earlier->stage != timing.stage ||
            earlier->stages != timing.stages)
            break;
        if (earlier->name == timing.name) return add_launch(*earlier, timing);
    }
    list.push_back(timing);
}

/// The one whose time counts.
const Program& final_program(const Launch& launch, Speed speed) {
    return speed == Speed::Slow ? launch.slicing.value().program : launch.program;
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
    if (timing.ended.count() != 0) clock_check_.observe({timing.ended, before, Clock::now()});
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
    pool_.end_run();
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
            if (run_.last_uses[id] == position && !held.contains(id)) run_.memory[id].reset();
        });
        ++position;
    }
    for (const Recurrence& recurrence : segment.recurrences)
        history().remember(
            history_name(plan, segment, recurrence), plan.tasks[segment.task].moment,
            plan.resources[recurrence.next].shape,
            recalled.contains(recurrence.previous) ? run_.memory[recurrence.previous] : nullptr,
            run_.memory[recurrence.next]);
    if (!plan.tasks.empty() &&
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

void Executor::enqueue_command(const Segment& segment, const QueueCommand& command) {
    if (const auto* launch = std::get_if<Launch>(&command)) {
        naming_failures(launch->program, [&] {
            for_each_resource(command, [&](ResourceId id) { allocate(id); });
            enqueue_launch(segment, *launch);
        });
        return;
    }
    const Fill& fill = std::get<Fill>(command);
    allocate(fill.resource);
    enqueue_fill(context_, run_.plan->resources[fill.resource].shape, *run_.memory[fill.resource], fill);
}

void Executor::allocate(ResourceId id) {
    MemoryRef& memory = run_.memory[id];
    if (memory) return;
    const Resource& resource = run_.plan->resources[id];
    if (const auto* external = std::get_if<origin::External>(&resource.origin)) {
        memory = MemoryRef(MemoryRef(), &run_.externals[external->slot]);
    } else if (const auto* upload = std::get_if<origin::Upload>(&resource.origin)) {
        memory = pool_.upload(*upload, resource.shape, run_.report.uploaded_bytes);
    } else {
        memory = pool_.borrow(resource.shape);
    }
}

/// A launch that may be slow is sliced. Beyond that, a program that is built comes before one that is not.
const Program& Executor::choose_program(const Launch& launch, Speed speed) {
    const Program& best = speed == Speed::Quick ? launch.program : launch.slicing.value().program;
    if (kernels_->find(best)) return best;
    if (launch.general) return *launch.general;
    if (!launch.slicing || speed == Speed::Slow) return best;
    const Program& other = speed == Speed::Quick ? launch.slicing->program : launch.program;
    return kernels_->find(other) ? other : best;
}

void Executor::enqueue_launch(const Segment& segment, const Launch& launch) {
    const Speed speed = launch.slicing ? speeds_.predict(launch.slicing->workload) : Speed::Quick;
    const Program& program = choose_program(launch, speed);
    std::shared_ptr<Kernel> kernel = kernels_->find(program);
    if (!kernel) run_.report.building += host_time([&] { kernel = kernels_->get(program); });

    // A user's kernel runs alone, so that it is the one on the board if it crashes or hangs. Any later call
    // to the driver might otherwise be the one that waits for it.
    const bool runs_alone = context_.options.activity != nullptr && kernel->name().is_users;
    const bool slices = kernel->is_sliced() && speed != Speed::Quick;
    if (slices || runs_alone) wait_for_launches();

    const BoundLaunch bound{launch, run_.plan->resources, run_.memory};
    run_.last_launch_began = Clock::now();
    SlicedLaunch launched = slices ? launch_in_slices(context_, *kernel, bound, *run_.options.control)
                                   : SlicedLaunch{{kernel->enqueue(context_.queue, bound)}};
    PassTiming timing{.name = launch.name,
                      .task = segment.task,
                      .stage = segment.first_stage,
                      .stages = segment.stages.size(),
                      .provisional = awaits_fusion(segment),
                      .sliced = kernel->is_sliced(),
                      .partial = launched.share < 1,
                      .converts = launch.purpose == Launch::Purpose::Conversion,
                      .tuned = launch.tuned,
                      .group = kernel->local_size(launch),
                      .kernel = kernel->info()};
    count_pictures(*run_.plan, launch, timing);
    run_.records.push_back(std::make_shared<LaunchRecord>(LaunchRecord{
        std::move(timing), nullptr, launch.purpose == Launch::Purpose::Probe,
        !segment.stages.empty() && !run_.plan->stages_of(segment).front().filter->loops.empty()}));
    run_.in_flight.push_back({&launch, &program, std::move(kernel), run_.records.back(),
                              std::move(launched.slices), launched.share});
    if (runs_alone) wait_for_launches();
    for (const Binding& argument : launch.arguments) {
        const auto* memory = std::get_if<binding::Memory>(&argument);
        if (memory == nullptr || !memory->shown || memory->shown->lengths.empty()) continue;
        wait_for_launches();
        const auto& [name, record, lengths] = *memory->shown;
        const std::string bytes = read_bytes(context_, run_.plan->resources[memory->resource].shape,
                                             *run_.memory[memory->resource]);
        run_.records.back()->timing.arrays.push_back(std::make_shared<const OutputArray>(
            OutputArray{name, record, lengths, decode_records(record, bytes)}));
    }
}

void Executor::complete(const InFlight& done) {
    const Launch& launch = *done.launch;
    PassTiming& timing = done.record->timing;
    read_times(timing, done.slices);
    Speed speed = Speed::Quick;
    if (launch.slicing) {
        speeds_.record(launch.slicing->workload, timing.duration() / done.share);
        if (timing.duration() / done.share >= slow_kernel) speed = Speed::Slow;
    }
    const Program& wanted = final_program(launch, speed);
    if (done.program == &launch.program || done.program->key == wanted.key) return;
    timing.provisional = true;
    done.record->pending =
        std::make_shared<const PendingBuild>(PendingBuild{wanted, warm_up_plan(*run_.plan, launch, wanted)});
}

void Executor::wait_for_launches() {
    try {
        for (; !run_.in_flight.empty(); run_.in_flight.pop_front()) {
            const InFlight& next = run_.in_flight.front();
            // Some drivers report a kernel's failure only through its event.
            naming_failures(*next.program,
                            [&] { wait_for_launch(context_, next.slices.back(), next.kernel->name()); });
            complete(next);
        }
    } catch (const Error&) {
        run_.in_flight.clear();
        results_.clear();
        throw;
    }
}

RunReport Executor::finish() {
    wait_for_launches();
    const Clock::time_point finished = Clock::now();
    Run run = std::exchange(run_, {});
    RunReport& report = run.report;
    for (const std::shared_ptr<LaunchRecord>& record : run.records) {
        report_launch(*record, report);
        if (record->pending) run.options.pending.push_back(record->pending);
    }
    if (!run.records.empty())
        clock_check_.observe({run.records.back()->timing.ended, run.last_launch_began, finished});
    report.times_suspect = !std::ranges::all_of(
        report.passes, [&](const PassTiming& pass) { return clock_check_.trusts(pass); });
    kernels_->build_later(std::move(run.options.pending));
    return std::move(report);
}

}  // namespace klens
