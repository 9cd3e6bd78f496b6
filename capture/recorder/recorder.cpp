#include "recorder/recorder.hpp"

#include <CL/cl_layer.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <cstring>

namespace klens::capture::recorder {
namespace {

/// It is never destroyed, since a program may call OpenCL from its last destructors.
std::atomic<Recorder*>& current_recorder() {
    static std::atomic<Recorder*> current = nullptr;
    return current;
}

int connect_to_collector() {
    const char* name = std::getenv(collector_variable);
    return name != nullptr ? Channel::connect_to(name) : -1;
}

TimingTable* map_timing_table(const std::string& path) {
    const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
    void* memory = ::mmap(nullptr, sizeof(TimingTable), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    ::close(descriptor);
    return memory != MAP_FAILED ? static_cast<TimingTable*>(memory) : nullptr;  // NOLINT(*-int-to-ptr)
}

void collect_at_exit() {
    Recorder* recorder = current_recorder();
    if (recorder == nullptr) return;
    const std::lock_guard lock(recorder->mutex);
    recorder->collect_all();
}

}  // namespace

cl_icd_dispatch& driver() {
    static cl_icd_dispatch table{};
    return table;
}

std::uint64_t steady_nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool has_ended(cl_event event) {
    return info<cl_int>(driver().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
}

Recorder::Recorder() : channel_(connect_to_collector()) {
    if (const std::optional<Message> first = channel_.receive())
        settings = std::get<message::Settings>(*first);
    last_id_ = settings.first_id;
    mode_ = settings.mode;
    table_ = map_timing_table(settings.timing_table);
}

Recorder& Recorder::get() {
    static const int forks_handled = ::pthread_atfork(nullptr, nullptr, [] {
        if (Recorder* parents = current_recorder().exchange(nullptr)) parents->channel_.close();
    });
    static_cast<void>(forks_handled);
    Recorder* known = current_recorder();
    if (known != nullptr) return *known;
    auto made = std::make_unique<Recorder>();
    return current_recorder().compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

void Recorder::send(const Message& message) {
    channel_.send(message);
    if (!channel_.is_open()) mode_ = message::Mode::Off;
}

std::optional<Message> Recorder::ask(const Message& question) {
    send(question);
    return channel_.receive();
}

bool Recorder::is_granted(const Message& question) {
    const auto reply = std::get<message::Reply>(ask(question).value_or(message::Reply::NoMore));
    if (reply == message::Reply::NoMore) mode_ = message::Mode::Off;
    return reply == message::Reply::Yes;
}

Content Recorder::content_of(std::string_view bytes) {
    Content content{bytes.size()};
    for (std::size_t at = 0; at < bytes.size(); at += piece_bytes) {
        const std::string_view piece = bytes.substr(at, piece_bytes);
        const XXH128_hash_t hash = XXH3_128bits(piece.data(), piece.size());
        const auto [known, is_new] = pieces_.try_emplace({hash.high64, hash.low64}, pieces_.size());
        if (is_new) send(message::Piece{std::string(piece)});
        content.pieces.push_back(known->second);
    }
    return content;
}

Id Recorder::queue_id(cl_command_queue queue) {
    Id& id = queues[queue];
    if (id != 0) return id;
    id = new_id();
    auto* const device = info<cl_device_id>(driver().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    send(Queue{id, static_cast<std::uint64_t>(::getpid()), program_invocation_short_name,
               text_info(driver().clGetDeviceInfo, device, CL_DEVICE_NAME),
               text_info(driver().clGetDeviceInfo, device, CL_DRIVER_VERSION)});
    return id;
}

void Recorder::time(Id command, cl_command_queue queue, cl_event event, std::uint64_t enqueued) {
    // Only now, so that it runs before the driver's own handlers.
    static const int exit_handled = std::atexit(collect_at_exit);
    static_cast<void>(exit_handled);
    timed_.push_back({command, queue, event, enqueued});
    if (timed_.size() % 256 == 0) collect();
}

/// False if it has not ended.
bool Recorder::note_timing(const Timed& timed) {
    if (!has_ended(timed.event)) return false;
    const auto clock = [&](cl_profiling_info which) {
        return info<cl_ulong>(driver().clGetEventProfilingInfo, timed.event, which);
    };
    const cl_ulong started = clock(CL_PROFILING_COMMAND_START);
    const cl_ulong queued = std::min(clock(CL_PROFILING_COMMAND_QUEUED), started);
    const cl_ulong ended = std::max(clock(CL_PROFILING_COMMAND_END), started);
    if (table_ != nullptr && table_->count == TimingTable::capacity) is_granted(message::TimingTableFull{});
    if (table_ != nullptr && table_->count < TimingTable::capacity) {
        table_->rows.at(table_->count) = {
            timed.command, timed.enqueued + (queued == 0 ? 0 : started - queued), ended - started};
        ++table_->count;
    }
    driver().clReleaseEvent(timed.event);
    return true;
}

void Recorder::collect() {
    // Releasing an event may run the program's callbacks, which may call in here again.
    if (std::exchange(is_collecting_, true)) return;
    for (; !deferred.empty() && std::ranges::all_of(deferred.front().events, has_ended);
         deferred.pop_front()) {
        deferred.front().send();
        for (cl_event event : deferred.front().events) driver().clReleaseEvent(event);
    }
    while (!timed_.empty() && note_timing(timed_.front())) timed_.pop_front();
    is_collecting_ = false;
}

void Recorder::collect_all() {
    collect();
    if (is_collecting_) return;
    for (const Timed& timed : std::exchange(timed_, {})) {
        if (!note_timing(timed)) timed_.push_back(timed);
    }
}

void Recorder::collect_before(cl_command_queue queue, std::uint64_t time) {
    std::unique_lock lock(mutex);
    collect();
    if (is_in_callback()) return;
    std::vector<cl_event> ended;
    for (const Deferred& message : deferred) {
        if (message.queue == queue && message.noted < time)
            ended.insert(ended.end(), message.events.begin(), message.events.end());
    }
    for (const Timed& timed : timed_) {
        if (timed.queue == queue && timed.noted < time) ended.push_back(timed.event);
    }
    for (cl_event event : ended) driver().clRetainEvent(event);
    lock.unlock();
    for (cl_event event : ended) {
        driver().clWaitForEvents(1, &event);
        driver().clReleaseEvent(event);
    }
    lock.lock();
    collect_all();
}

void Recorder::collect_through(cl_event event) {
    std::unique_lock lock(mutex);
    collect();
    const auto found = std::find_if(timed_.rbegin(), timed_.rend(),
                                    [&](const Timed& timed) { return timed.event == event; });
    if (found == timed_.rend() || !has_ended(event)) return;
    auto* const queue = found->queue;
    const std::uint64_t time = out_of_order.contains(queue) ? 0 : found->enqueued;
    lock.unlock();
    collect_before(queue, time);
}

}  // namespace klens::capture::recorder

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value,
                                                                size_t* size_out) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version)) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, &version, sizeof version);
    if (size_out != nullptr) *size_out = sizeof version;
    return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* next,
                                                             cl_uint* count_out,
                                                             const cl_icd_dispatch** own) {
    using namespace klens::capture::recorder;
    // A program may hold two loaders, which would then call each other's drivers.
    static cl_icd_dispatch table{};
    if (driver().clGetPlatformIDs != nullptr) return CL_INVALID_OPERATION;
    *count_out = std::min<cl_uint>(count, sizeof table / sizeof(void*));
    std::memcpy(&driver(), next, *count_out * sizeof(void*));
    *own = &table;  // The loader fills null entries with the next layer's.
    if (Recorder::get().settings.first_id == 0) return CL_SUCCESS;
    for (const auto watch : {watch_queues, watch_memory, watch_programs, watch_launches, watch_transfers})
        watch(table);
    return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
