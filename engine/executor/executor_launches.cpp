// Making one launch, and timing it.
#include <fmt/format.h>

#include "executor/executor.hpp"
#include "executor/sliced_launcher.hpp"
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
                                : picture->size.area() * picture->stored_pixel_bytes();
        } else if (std::holds_alternative<origin::External>(resource.origin)) {
            timing.bytes += resource.bytes();
        }
    }
}

/// Each pass gets one timing for all its turns or strips.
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

void Executor::enqueue_command(const Segment& segment, const QueueCommand& command) {
    if (const auto* launch = std::get_if<Launch>(&command)) {
        naming_failures(launch->program, [&] {
            for_each_resource(command, [&](ResourceId id) { allocate(id); });
            if (!run_.options.interceptor || launch->purpose != Launch::Purpose::Stage)
                return enqueue_launch(segment, *launch);
            wait_for_launches();
            run_.options.interceptor(*run_.plan, segment, {*launch, run_.plan->resources, run_.memory}, [&] {
                enqueue_launch(segment, *launch);
                wait_for_launches();
            });
        });
        return;
    }
    const Fill& fill = std::get<Fill>(command);
    allocate(fill.resource);
    enqueue_fill(context_, run_.plan->resources[fill.resource].shape, *run_.memory[fill.resource], fill);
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
    // A user's kernel needs its event, through which alone some drivers report a failure.
    if (!run_.options.timed && !launch.slicing && !kernel->name().is_users && !launch.pass().shows_array()) {
        kernel->enqueue(context_.queue, bound, {}, Kernel::Timing::Off);
        run_.untimed = {&program, std::move(kernel)};
        return;
    }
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
                      .images_as_buffers = program.variant.images_as_buffers,
                      .group = kernel->local_size(launch),
                      .kernel = kernel->info()};
    count_pictures(*run_.plan, launch, timing);
    run_.records.push_back(std::make_shared<LaunchRecord>(LaunchRecord{
        std::move(timing), nullptr, launch.purpose == Launch::Purpose::Probe,
        segment.in_strips ||
            (!segment.stages.empty() && !run_.plan->stages_of(segment).front().filter->loops.empty())}));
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
        for (const InFlight& next : std::exchange(run_.in_flight, {})) {
            // Some drivers report a kernel's failure only through its event.
            naming_failures(*next.program,
                            [&] { wait_for_launch(context_, next.slices.back(), next.kernel->name()); });
            complete(next);
        }
        if (const auto last = std::exchange(run_.untimed, {}))
            naming_failures(*last->first, [&] { wait_for_launch(context_, {}, last->second->name()); });
    } catch (const Error&) {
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
