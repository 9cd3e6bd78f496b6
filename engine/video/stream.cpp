#include "video/stream.hpp"

#include <future>

namespace klens {
namespace {

Context with_own_queue(Context context) {
    context.queue = cl::CommandQueue(context.handle, context.device.handle, CL_QUEUE_PROFILING_ENABLE);
    return context;
}

class Stream {
public:
    Stream(FrameReader& reader, const StreamJob& job) : reader_(reader), job_(job) {}

    /// Takes a frame from the reader to the writer, and then another, until the end.
    void work(const Context& context) {
        // A lane that gets no frame leaves the driver alone, so a single frame runs under Oclgrind, which is
        // not thread-safe.
        std::optional<Runner> runner;
        std::string in;
        std::string out;
        for (bool more = true; more;) {
            std::size_t number = 0;
            RunReport report;
            std::exception_ptr failure;
            try {
                if (!take(in, number)) return;
                if (!runner) runner.emplace(with_own_queue(context));
                report = filter(*runner, number, in, out);
            } catch (const std::exception&) {
                failure = std::current_exception();
            }
            more = write_in_order(number, out, std::move(report), failure);
        }
    }

    StreamReport finish() {
        if (failure_) std::rethrow_exception(failure_);
        return report_;
    }

private:
    RunReport filter(Runner& runner, std::size_t number, std::string& in, std::string& out) {
        // The way through RGB would clip colours that only YUV can hold.
        if (job_.chain.empty() && job_.in.layout.name == job_.out.layout.name) {
            in.swap(out);
            return {};
        }
        runner.load(in, reader_.header().size, job_.in);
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
        runner.result_frame(out);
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

    bool take(std::string& frame, std::size_t& number) {
        const std::lock_guard lock(reading_);
        if (std::exchange(ended_, true)) return false;  // It stays so if reading fails.
        number = taken_++;
        ended_ = !reader_.read(frame);
        return !ended_;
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
