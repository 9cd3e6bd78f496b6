#include "video/stream.hpp"

#include <future>

namespace klens {
namespace {

Context with_own_queue(Context context) {
    context.queue = cl::CommandQueue(context.handle, context.device.handle, CL_QUEUE_PROFILING_ENABLE);
    return context;
}

/// What one thread takes its frames through.
struct Lane {
    Lane(const Context& context, std::size_t frame_bytes)
        : runner(with_own_queue(context)), in(runner.context(), frame_bytes) {}

    Runner runner;
    Mapping in;
    std::optional<Mapping> out;
};

std::span<char> as_text(const Mapping& frame) {
    return {reinterpret_cast<char*>(frame.bytes().data()), frame.bytes().size()};
}

class Stream {
public:
    Stream(FrameReader& reader, const StreamJob& job) : reader_(reader), job_(job) {}

    /// Takes a frame from the reader to the writer, and then another, until the end.
    void work(const Context& context) {
        // A lane that gets no frame leaves the driver alone, so a single frame runs under Oclgrind, which is
        // not thread-safe.
        std::optional<Lane> lane;
        for (bool more = true; more;) {
            std::size_t number = 0;
            std::span<const char> result;
            RunReport report;
            std::exception_ptr failure;
            try {
                if (!take(context, lane, number)) return;
                report = filter(lane.value(), number);
                result = as_text(lane->out ? *lane->out : lane->in);
            } catch (const std::exception&) {
                failure = std::current_exception();
            }
            more = write_in_order(number, {result.data(), result.size()}, std::move(report), failure);
        }
    }

    StreamReport finish() {
        if (failure_) std::rethrow_exception(failure_);
        return report_;
    }

private:
    RunReport filter(Lane& lane, std::size_t number) {
        // The way through RGB would clip colours that only YUV can hold.
        if (job_.chain.empty() && job_.in.layout.name == job_.out.layout.name) return {};
        Runner& runner = lane.runner;
        runner.load({as_text(lane.in).data(), lane.in.bytes().size()}, reader_.header().size, job_.in);
        const FrameTime time{static_cast<std::int64_t>(number), reader_.header().rate};
        // A frame needs what the one before it has left, though their transfers still overlap.
        if (in_order_) {
            std::unique_lock lock(writing_);
            turn_.wait(lock, [&] { return filtered_ == number || failure_; });
            if (failure_) return {};
        }
        RunReport report = runner.run(at_frame(job_.chain, time),
                                      {.moment = {time.number}, .keeps_history = in_order_}, job_.out);
        const bool is_audited = number == 0 && job_.after_first;
        if (!is_audited) pass_turn();
        if (!lane.out) lane.out.emplace(runner.context(), job_.out.layout.frame_bytes(runner.result_size()));
        runner.result_frame(lane.out->bytes());
        if (is_audited) {
            job_.after_first(runner);
            pass_turn();
        }
        return report;
    }

    void pass_turn() {
        if (!in_order_) return;
        const std::lock_guard lock(writing_);
        ++filtered_;
        turn_.notify_all();
    }

    bool take(const Context& context, std::optional<Lane>& lane, std::size_t& number) {
        const std::lock_guard lock(reading_);
        if (std::exchange(ended_, true)) return false;  // It stays so if reading fails.
        number = taken_++;
        if (!reader_.has_more()) return false;
        if (!lane) {
            check_fits(context.description, reader_.frame_bytes());
            lane.emplace(context, reader_.frame_bytes());
        }
        reader_.read_into(as_text(lane->in));
        ended_ = false;
        return true;
    }

    /// Waits for the frame's turn. False after any failure.
    bool write_in_order(std::size_t number, std::string_view frame, RunReport report,
                        const std::exception_ptr& failure) {
        std::unique_lock lock(writing_);
        turn_.wait(lock, [&] { return report_.frames == number || failure_; });
        try {
            if (!failure_ && failure) std::rethrow_exception(failure);
            if (!failure_) job_.write(frame);
            report_ = {number + 1, std::move(report)};
        } catch (const std::exception&) {
            failure_ = std::current_exception();
        }
        turn_.notify_all();
        return !failure_;
    }

    FrameReader& reader_;
    const StreamJob& job_;
    bool in_order_ = remembers(job_.chain);
    std::size_t filtered_ = 0;  ///< If so.
    std::mutex reading_;
    bool ended_ = false;
    std::size_t taken_ = 0;
    std::mutex writing_;
    std::condition_variable turn_;
    StreamReport report_;
    std::exception_ptr failure_;
};

}  // namespace

StreamReport filter_stream(const Context& context, FrameReader& reader, const StreamJob& job) {
    Stream stream(reader, job);
    std::vector<std::future<void>> lanes(context.device.is_cpu() ? 2 : 4);
    for (std::future<void>& lane : lanes)
        lane = std::async(std::launch::async, [&] { stream.work(context); });
    for (std::future<void>& lane : lanes) lane.get();
    return stream.finish();
}

}  // namespace klens
