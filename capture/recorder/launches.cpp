// Arguments and launches. A recorded launch has its memory read before and after it, so it does not matter
// how that was filled: by a transfer, through a mapped or host pointer, or by a launch that is left out.
#include <algorithm>
#include <cstring>

#include "recorder/recorder.hpp"

namespace klens::capture::recorder {
namespace {

/// Of the snapshots that wait in this process, for launches that cannot be waited for.
constexpr std::uint64_t most_deferred_bytes = std::uint64_t{2} << 30U;

void note_setting(cl_kernel kernel, cl_uint index, Setting setting) {
    const Locked recorder;
    std::vector<Setting>& arguments = recorder->kernels[kernel].arguments;
    if (index < arguments.size()) arguments[index] = std::move(setting);
}

void note_argument(cl_int status, cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    if (status != CL_SUCCESS) return;
    if (value == nullptr) return note_setting(kernel, index, argument::Local{size});
    const void* handle = nullptr;
    if (size == sizeof handle) std::memcpy(&handle, value, size);
    const Locked recorder;
    const auto known = recorder->handles.find(handle);
    note_setting(kernel, index,
                 known != recorder->handles.end() ? known->second
                                                  : argument::Value{{static_cast<const char*>(value), size}});
}

/// The arguments of clEnqueueNDRangeKernel.
struct Call {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_uint dimensions;
    const std::size_t* offset;
    const std::size_t* global;
    const std::size_t* local;
    std::span<const cl_event> waits;

    cl_int enqueue(std::span<const cl_event> after, cl_event* event) const {
        return driver().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, after.size(),
                                               after.empty() ? nullptr : after.data(), event);
    }

    /// It needs the mutex.
    [[nodiscard]] Launch described() const {
        Recorder& recorder = Recorder::get();
        const KernelObject& object = recorder.kernels[kernel];
        const auto sizes = [&](const std::size_t* given) {
            return given != nullptr ? Sizes(given, given + dimensions) : Sizes();
        };
        return {recorder.new_id(), recorder.queue_id(queue),
                object.program,    object.name,
                sizes(global),     sizes(local),
                sizes(offset)};
    }
};

/// The contents of a launch's memory at one moment, once `events` are complete.
class Snapshot {
public:
    Snapshot(cl_command_queue queue, const std::vector<Setting>& arguments, std::span<const cl_event> after) {
        for (const Setting& setting : arguments) {
            const auto* object = std::get_if<MemoryObject>(&setting);
            if (object == nullptr || bytes_.contains(object->handle)) continue;
            if (status_ == CL_SUCCESS) status_ = enqueue_read(queue, *object, after);
        }
    }

    /// A phrase, unless all reads have succeeded.
    [[nodiscard]] std::string failure() const {
        cl_int status = status_;
        for (cl_event event : events)
            status = std::min(
                status, info<cl_int>(driver().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS));
        return status == CL_SUCCESS
                   ? ""
                   : "it failed, or reading its memory did, with status " + std::to_string(status);
    }
    [[nodiscard]] Content content(const MemoryObject& object) const {
        return Recorder::get().content_of({bytes_.at(object.handle).get(), object.box.bytes()});
    }

    std::vector<cl_event> events;

private:
    cl_int enqueue_read(cl_command_queue queue, const MemoryObject& object, std::span<const cl_event> after) {
        const std::size_t size = object.box.bytes();
        auto& bytes = bytes_[object.handle];
        bytes.reset(new (std::nothrow) char[size]);
        if (!bytes) return CL_OUT_OF_HOST_MEMORY;
        const std::array<std::size_t, 3> origin{};
        const std::array<std::size_t, 3> region{object.image ? object.image->width : 0, object.box.rows,
                                                object.box.layers};
        const cl_event* waits = after.empty() ? nullptr : after.data();
        cl_event event = nullptr;
        cl_int status = CL_SUCCESS;
        if (object.host_may_read) {
            status = object.image ? driver().clEnqueueReadImage(queue, object.handle, CL_FALSE, origin.data(),
                                                                region.data(), 0, 0, bytes.get(),
                                                                after.size(), waits, &event)
                                  : driver().clEnqueueReadBuffer(queue, object.handle, CL_FALSE, 0, size,
                                                                 bytes.get(), after.size(), waits, &event);
        } else {
            auto* const context = info<cl_context>(driver().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
            cl_mem copy = driver().clCreateBuffer(context, CL_MEM_READ_WRITE, size, nullptr, &status);
            if (copy == nullptr) return status;
            cl_event copied = nullptr;
            status = object.image
                         ? driver().clEnqueueCopyImageToBuffer(queue, object.handle, copy, origin.data(),
                                                               region.data(), 0, after.size(), waits, &copied)
                         : driver().clEnqueueCopyBuffer(queue, object.handle, copy, 0, 0, size, after.size(),
                                                        waits, &copied);
            if (status == CL_SUCCESS) {
                events.push_back(copied);
                status = driver().clEnqueueReadBuffer(queue, copy, CL_FALSE, 0, size, bytes.get(), 1, &copied,
                                                      &event);
            }
            driver().clReleaseMemObject(copy);
        }
        if (status == CL_SUCCESS) events.push_back(event);
        return status;
    }

    std::map<cl_mem, std::unique_ptr<char[]>> bytes_;  // NOLINT(modernize-avoid-c-arrays): not zeroed.
    cl_int status_ = CL_SUCCESS;
};

/// Why the launch cannot be recorded, if that shows in its arguments. Adds up their memory.
std::string gap_in(const std::vector<Setting>& arguments, std::uint64_t& bytes) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const std::string name = "argument " + std::to_string(i + 1);
        if (const auto* unrecorded = std::get_if<Unrecorded>(&arguments[i]))
            return name + ' ' + unrecorded->why;
        const auto* object = std::get_if<MemoryObject>(&arguments[i]);
        if (object == nullptr) continue;
        if (object->box.bytes() > most_argument_bytes) return name + " has over 4 GiB";
        bytes += object->box.bytes();
    }
    return "";
}

void send_launch(Launch launch, const std::vector<Setting>& settings, const Snapshot& before) {
    if (launch.gap.empty()) launch.gap = before.failure();
    for (const Setting& setting : settings) {
        std::visit(
            [&]<typename Kind>(const Kind& given) {
                if constexpr (std::is_same_v<Kind, MemoryObject>) {
                    if (launch.gap.empty())
                        return void(launch.arguments.emplace_back(
                            argument::Memory{given.box, given.image, before.content(given)}));
                } else if constexpr (!std::is_same_v<Kind, Unrecorded>) {
                    return void(launch.arguments.emplace_back(given));
                }
                launch.arguments.emplace_back(argument::Unknown{});
            },
            setting);
    }
    Recorder::get().send(launch);
}

void send_result(Id launch, const std::vector<Setting>& settings, const Snapshot& after, bool has_before) {
    Result result{launch, {}, after.failure()};
    for (const Setting& setting : result.gap.empty() && has_before ? settings : std::vector<Setting>()) {
        const auto* object = std::get_if<MemoryObject>(&setting);
        result.after.push_back(object != nullptr ? after.content(*object) : Content{});
    }
    Recorder::get().send(result);
}

/// Has `send` called once the events are complete, which it takes over. If it may, it waits for that.
void defer(cl_command_queue queue, const std::vector<cl_event>& events, bool may_wait,
           std::function<void()> send) {
    for (cl_event event : may_wait ? events : std::vector<cl_event>()) driver().clWaitForEvents(1, &event);
    const Locked recorder;
    recorder->deferred.push_back({queue, events, std::move(send)});
    recorder->collect();
}

cl_int record_launch(const Call& call, cl_event& event) {
    Recorder& state = Recorder::get();
    // A launch may depend on a user event that this very thread will set later.
    const auto can_wait = [] { return !is_in_callback() && Locked()->unset_user_events.empty(); };
    std::unique_lock turn(state.turn, std::defer_lock);
    if (can_wait()) turn.lock();

    std::unique_lock lock(state.mutex);
    Launch launch = call.described();
    const std::vector<Setting> settings = state.kernels[call.kernel].arguments;
    std::uint64_t bytes = 0;
    launch.gap = gap_in(settings, bytes);
    if (launch.gap.empty() && !turn && state.deferred_bytes > most_deferred_bytes)
        launch.gap = "too much memory was waiting behind user events";
    const std::vector<Setting> read = launch.gap.empty() ? settings : std::vector<Setting>();
    state.deferred_bytes += 2 * bytes;
    lock.unlock();

    // Other queues may not have been flushed yet. That of a command that has ended may be gone.
    for (cl_event wait : call.waits) {
        if (has_ended(wait)) continue;
        if (auto* const queue = info<cl_command_queue>(driver().clGetEventInfo, wait, CL_EVENT_COMMAND_QUEUE))
            driver().clFlush(queue);
    }
    const auto before = std::make_shared<Snapshot>(call.queue, read, call.waits);
    const auto has_before = std::make_shared<bool>();
    std::vector<cl_event> waits(call.waits.begin(), call.waits.end());
    waits.insert(waits.end(), before->events.begin(), before->events.end());
    for (cl_event own : before->events) driver().clRetainEvent(own);
    // It is sent first, so that it is on record if the kernel crashes.
    defer(call.queue, before->events, turn && can_wait(), [launch, settings, before, has_before] {
        *has_before = launch.gap.empty() && before->failure().empty();
        send_launch(launch, settings, *before);
    });
    const std::uint64_t enqueued = steady_nanoseconds();
    const cl_int status = call.enqueue(waits, &event);
    for (cl_event own : before->events) driver().clReleaseEvent(own);
    if (status != CL_SUCCESS) {
        defer(call.queue, {}, false, [id = launch.id, status, bytes] {
            Recorder::get().deferred_bytes -= 2 * bytes;
            Recorder::get().send(Result{id, {}, std::to_string(status), true});
        });
        return status;
    }

    const auto after = std::make_shared<Snapshot>(call.queue, read, std::span(&event, 1));
    driver().clRetainEvent(event);
    after->events.push_back(event);
    const bool waits_here = turn && can_wait();
    // In a queue that is out of order, a later command might otherwise change the memory first.
    if (!waits_here)
        driver().clEnqueueBarrierWithWaitList(call.queue, after->events.size(), after->events.data(),
                                              nullptr);
    driver().clRetainEvent(event);
    Locked()->time(launch.id, call.queue, event, enqueued);
    defer(call.queue, after->events, waits_here, [id = launch.id, read, after, has_before, bytes] {
        Recorder::get().deferred_bytes -= 2 * bytes;
        send_result(id, read, *after, *has_before);
    });
    return status;
}

cl_int time_launch(const Call& call, cl_event& event) {
    const std::uint64_t enqueued = steady_nanoseconds();
    const cl_int status = call.enqueue(call.waits, &event);
    if (status != CL_SUCCESS) return status;
    const Locked recorder;
    std::array<std::uint64_t, 7> key{recorder->queue_id(call.queue)};
    std::copy_n(call.global, call.dimensions, &key[1]);
    if (call.local != nullptr) std::copy_n(call.local, call.dimensions, &key[4]);
    Id& id = recorder->described_launches[{recorder->kernels[call.kernel].name, key}];
    if (id == 0) {
        const Launch launch = call.described();
        id = launch.id;
        recorder->send(launch);
    }
    driver().clRetainEvent(event);
    recorder->time(id, call.queue, event, enqueued);
    return status;
}

cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                      const std::size_t* global, const std::size_t* local, cl_uint wait_count,
                      const cl_event* waits, cl_event* wanted) {
    const message::Mode mode = Recorder::get().mode();
    const auto is_wanted = [&] {
        const Locked recorder;
        const std::string& name = recorder->kernels[kernel].name;
        return !name.empty() &&
               (mode == message::Mode::Times || recorder->is_granted(message::AskToRecord{name}));
    };
    const bool is_sound = queue != nullptr && global != nullptr && dimensions >= 1 && dimensions <= 3 &&
                          (wait_count == 0) == (waits == nullptr);
    if (mode == message::Mode::Off || !is_sound || !is_wanted())
        return driver().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                               waits, wanted);
    const Call call{queue, kernel, dimensions, offset, global, local, {waits, wait_count}};
    cl_event event = nullptr;
    const cl_int status =
        mode == message::Mode::Times ? time_launch(call, event) : record_launch(call, event);
    if (status == CL_SUCCESS && wanted != nullptr) *wanted = event;
    if (status == CL_SUCCESS && wanted == nullptr) driver().clReleaseEvent(event);
    return status;
}

}  // namespace

void watch_launches(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    table.clEnqueueNDRangeKernel = enqueue_kernel;
    table.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* waits,
                             cl_event* event) {
        const std::size_t one = 1;
        return enqueue_kernel(queue, kernel, 1, nullptr, &one, &one, count, waits, event);
    };
    if (Recorder::get().mode() != message::Mode::Everything) return;
    follow<&Table::clSetKernelArg, note_argument>(table);
    follow<&Table::clSetKernelArgSVMPointer, [](cl_int status, cl_kernel kernel, cl_uint index, const void*) {
        if (status == CL_SUCCESS) note_setting(kernel, index, Unrecorded{"is shared virtual memory"});
    }>(table);
}

}  // namespace klens::capture::recorder
