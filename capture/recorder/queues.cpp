// Queues and events: profiling, the moments at which commands are known to be complete, and what must not be
// waited for.
#include "recorder/recorder.hpp"

namespace klens::capture::recorder {
namespace {

int& callback_depth() {
    thread_local int depth = 0;
    return depth;
}

cl_command_queue note_queue(cl_command_queue queue, cl_command_queue_properties asked, bool added_profiling) {
    const Locked recorder;
    recorder->queues.erase(queue);
    recorder->secretly_profiled.erase(queue);
    if (added_profiling) recorder->secretly_profiled.insert(queue);
    recorder->out_of_order.erase(queue);
    if ((asked & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) recorder->out_of_order.insert(queue);
    return queue;
}

cl_command_queue_properties missing_profiling(cl_command_queue_properties asked) {
    return Recorder::get().mode() == message::Mode::Off ? 0 : ~asked & CL_QUEUE_PROFILING_ENABLE;
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties asked,
                              cl_int* status) {
    const cl_command_queue_properties added = missing_profiling(asked);
    return note_queue(driver().clCreateCommandQueue(context, device, asked | added, status), asked,
                      added != 0);
}

cl_command_queue create_queue_with(cl_context context, cl_device_id device, const cl_queue_properties* given,
                                   cl_int* status) {
    std::vector<cl_queue_properties> list;
    cl_command_queue_properties asked = 0;
    for (; given != nullptr && given[0] != 0; given += 2) {
        if (given[0] == CL_QUEUE_PROPERTIES) {
            asked = given[1];
        } else {
            list.insert(list.end(), given, given + 2);
        }
    }
    const cl_command_queue_properties added = missing_profiling(asked);
    list.insert(list.end(), {CL_QUEUE_PROPERTIES, asked | added, 0});
    return note_queue(driver().clCreateCommandQueueWithProperties(context, device, list.data(), status),
                      asked, added != 0);
}

void hide_profiling(cl_int status, cl_command_queue queue, cl_command_queue_info name, std::size_t /*size*/,
                    void* value, std::size_t* /*size_out*/) {
    if (status == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && value != nullptr &&
        Locked()->secretly_profiled.contains(queue))
        *static_cast<cl_command_queue_properties*>(value) &= ~cl_bitfield{CL_QUEUE_PROFILING_ENABLE};
}

using EventCallback = void (*)(cl_event, cl_int, void*);

cl_int set_event_callback(cl_event event, cl_int when, EventCallback function, void* data) {
    using Notification = std::pair<EventCallback, void*>;
    if (function == nullptr) return driver().clSetEventCallback(event, when, function, data);
    const auto marked = [](cl_event done, cl_int state, void* own) {
        const std::unique_ptr<Notification> call(static_cast<Notification*>(own));
        ++callback_depth();
        call->first(done, state, call->second);
        --callback_depth();
    };
    auto* const call = new Notification(function, data);
    const cl_int status = driver().clSetEventCallback(event, when, marked, call);
    if (status != CL_SUCCESS) delete call;
    return status;
}

cl_int finish(cl_command_queue queue) {
    const std::uint64_t called = steady_nanoseconds();
    const cl_int status = driver().clFinish(queue);
    Recorder::get().collect_before(queue, status == CL_SUCCESS ? called : 0);
    return status;
}

void collect_waited(cl_int /*status*/, cl_uint count, const cl_event* events) {
    for (cl_event event : std::span(events, events != nullptr ? count : 0))
        Recorder::get().collect_through(event);
}

}  // namespace

bool is_in_callback() {
    return callback_depth() != 0;
}

void watch_queues(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    table.clCreateCommandQueue = create_queue;
    table.clCreateCommandQueueWithProperties = create_queue_with;
    table.clSetEventCallback = set_event_callback;
    follow<&Table::clGetCommandQueueInfo, hide_profiling>(table);
    follow<&Table::clCreateUserEvent, [](cl_event event, auto...) {
        if (event != nullptr) Locked()->unset_user_events.insert(event);
    }>(table);
    follow<&Table::clSetUserEventStatus, [](cl_int status, cl_event event, cl_int) {
        if (status == CL_SUCCESS) Locked()->unset_user_events.erase(event);
    }>(table);
    table.clFinish = finish;
    follow<&Table::clWaitForEvents, collect_waited>(table);
    constexpr auto collect = [](auto...) { Locked()->collect(); };
    follow<&Table::clReleaseCommandQueue, collect>(table);
    follow<&Table::clReleaseContext, collect>(table);
}

}  // namespace klens::capture::recorder
