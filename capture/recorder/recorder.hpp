#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "format/messages.hpp"

// The OpenCL layer that `klens capture` loads into a program. It never waits for the device while it holds
// Recorder::mutex, since the driver's own threads may call back into it.
namespace klens::capture::recorder {

/// The next layer's functions, or the loader's.
cl_icd_dispatch& driver();

struct MemoryObject {
    cl_mem handle = nullptr;
    Box box;
    std::optional<ImageFormat> image;
    bool host_may_read = true;
};

/// A phrase on why an argument cannot be recorded.
struct Unrecorded {
    std::string why;
};

using Setting = std::variant<Unrecorded, argument::Value, argument::Local, argument::Sampler, MemoryObject>;

struct ProgramObject {
    Id id = 0;
    std::optional<std::string> source;
    std::string binary;
};

struct KernelObject {
    std::string name;
    Id program = 0;
    std::vector<Setting> arguments;
};

std::uint64_t steady_nanoseconds();

/// A message that can be sent once its events are complete.
struct Deferred {
    cl_command_queue queue = nullptr;
    std::vector<cl_event> events;
    std::function<void()> send;
    std::uint64_t noted = steady_nanoseconds();
};

/// One process's state. Objects are not removed when they are released: a new one at the same address takes
/// the old one's place.
class Recorder {
public:
    Recorder();

    /// A forked child gets a new one.
    static Recorder& get();

    Id new_id() { return ++last_id_; }
    [[nodiscard]] message::Mode mode() const { return mode_; }

    // These need the mutex.
    void send(const Message& message);
    std::optional<Message> ask(const Message& question);
    /// Whether the answer is Reply::Yes. Recording ends at Reply::NoMore.
    bool is_granted(const Message& question);
    /// Sends the pieces that are new.
    Content content_of(std::string_view bytes);
    /// Describes the queue, the first time.
    Id queue_id(cl_command_queue queue);
    /// Takes the event over, and gives the command its timing once it is complete.
    void time(Id command, cl_command_queue queue, cl_event event, std::uint64_t enqueued);
    /// Sends what is complete, in order.
    void collect();
    /// The same, and the timings of all that is complete in any order.
    void collect_all();

    // These are for when the program has waited, and must be called without the mutex. A program that then
    // ends by _exit or a crash keeps what it has waited for, even if the driver is late to call that
    // complete, as rusticl is.
    /// Collects what was put into the queue before `time`, all of which must have ended.
    void collect_before(cl_command_queue queue, std::uint64_t time);
    /// If the event has ended, collects it and, unless its queue is out of order, what came before it.
    void collect_through(cl_event event);

    message::Settings settings;
    std::recursive_mutex mutex;
    /// One launch at a time is recorded, so that no other changes its memory meanwhile.
    std::mutex turn;

    std::unordered_map<const void*, Setting> handles;  ///< Memory objects and samplers.
    std::unordered_map<cl_program, ProgramObject> programs;
    std::unordered_map<cl_kernel, KernelObject> kernels;
    std::unordered_map<cl_command_queue, Id> queues;
    std::set<cl_command_queue> secretly_profiled;
    std::set<cl_command_queue> out_of_order;
    std::set<cl_event> unset_user_events;
    /// For Mode::Times: the launches that have been described, by their kernel, queue and sizes,
    std::map<std::pair<std::string, std::array<std::uint64_t, 7>>, Id> described_launches;
    /// and the transfers, by their queue, kind and size.
    std::map<std::array<std::uint64_t, 3>, Id> described_transfers;
    std::deque<Deferred> deferred;
    std::uint64_t deferred_bytes = 0;

private:
    struct Timed {
        Id command = 0;
        cl_command_queue queue = nullptr;
        cl_event event = nullptr;
        std::uint64_t enqueued = 0;                  ///< Before the call to the driver,
        std::uint64_t noted = steady_nanoseconds();  ///< and after it.
    };

    bool note_timing(const Timed& timed);

    Channel channel_;
    std::atomic<Id> last_id_ = 0;
    std::atomic<message::Mode> mode_ = message::Mode::Off;
    TimingTable* table_ = nullptr;
    std::deque<Timed> timed_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> pieces_;  ///< By digest.
    bool is_collecting_ = false;
};

/// The recorder, with its mutex held.
class Locked {
public:
    Recorder* operator->() const { return &recorder_; }

private:
    Recorder& recorder_ = Recorder::get();
    std::lock_guard<std::recursive_mutex> lock_{recorder_.mutex};
};

/// One of the clGet...Info functions, for a value of a fixed size. Zero if it fails.
template <typename Value, typename Function, typename... Handles>
Value info(Function function, Handles... handles) {
    Value value{};
    function(handles..., sizeof value, &value, nullptr);  // NOLINT(bugprone-sizeof-expression): of a handle.
    return value;
}

template <typename Function, typename... Handles>
std::string text_info(Function function, Handles... handles) {
    std::size_t size = 0;
    function(handles..., 0, nullptr, &size);
    std::string text(size, '\0');
    function(handles..., size, text.data(), nullptr);
    return text.substr(0, text.find('\0'));
}

/// Puts a function into the layer's table that calls the driver's, and then `After` with the result and the
/// arguments.
template <auto Member, auto After>
void follow(cl_icd_dispatch& table) {
    table.*Member = [](auto... arguments) {
        const auto result = (driver().*Member)(arguments...);
        After(result, arguments...);
        return result;
    };
}

bool has_ended(cl_event event);

/// Whether this thread is in one of the program's event callbacks, where it must not wait.
bool is_in_callback();

// One file each.
void watch_queues(cl_icd_dispatch& table);
void watch_memory(cl_icd_dispatch& table);
void watch_programs(cl_icd_dispatch& table);
void watch_launches(cl_icd_dispatch& table);
void watch_transfers(cl_icd_dispatch& table);

}  // namespace klens::capture::recorder
