#include "video/stream.hpp"

#include <fmt/format.h>

#include <future>

#include "image/profile.hpp"
#include "video/plane_chains.hpp"

namespace klens {
namespace {

Context with_own_queue(Context context) {
    context.queue = cl::CommandQueue(context.handle, context.device.handle, CL_QUEUE_PROFILING_ENABLE);
    return context;
}

std::span<char> as_text(const Mapping& frame) {
    return {reinterpret_cast<char*>(frame.bytes().data()), frame.bytes().size()};
}

/// What one thread takes its frames through.
struct Lane {
    explicit Lane(const Context& context) : runner(with_own_queue(context)) {}

    Runner runner;
    std::optional<Runner> chroma_runner;  ///< A runner keeps the memory and plans for one size.
    std::optional<Mapping> in;
    std::optional<Mapping> out;
    std::string encoded;
};

/// A frame on its way.
struct Work {
    std::size_t number = 0;
    SourceFrame frame;
    std::span<const char> result;
    RunReport report;
    std::exception_ptr failure;
};

class Stream {
public:
    Stream(const Context& context, FrameSource& source, const StreamJob& job)
        : context_(context), source_(source), clip_(source.info()), job_(job) {
        const auto* format = job.in && job.in == job.out ? std::get_if<VideoFormat>(&*job.in) : nullptr;
        if (format != nullptr) chroma_chain_ = chain_for_chroma(job.chain, *format, clip_.size);
    }

    /// Takes a frame from the source to the writer, and then another, until the end.
    void work() {
        // A lane that gets no frame leaves the driver alone, so a single frame runs under Oclgrind, which is
        // not thread-safe.
        std::optional<Lane> lane;
        for (bool more = true; more;) {
            Work work;
            try {
                if (!take(lane, work)) return;
                filter(lane ? *lane : lane.emplace(context_), work);
            } catch (const std::exception&) {
                work.failure = std::current_exception();
            }
            more = write_in_order(work);
        }
    }

    StreamReport finish() {
        try {
            if (failure_) std::rethrow_exception(failure_);
        } catch (const CutShort& error) {
            if (report_.frames == 0) throw;
            report_.cut_short = error.what();
        }
        return report_;
    }

private:
    /// Returns what the result is to have besides its pixels.
    PictureFile load(Lane& lane, const Work& work, Depth& depth) const {
        if (job_.in) {
            const auto* video = std::get_if<VideoFormat>(&*job_.in);
            depth = video != nullptr ? video->depth() : Depth::U8;
            lane.runner.load({as_text(*lane.in).data(), lane.in->bytes().size()}, clip_.size,
                             work.frame.format ? *work.frame.format : *job_.in, profile_);
            return {.metadata = {.is_gray = video != nullptr && video->gray}};
        }
        PictureFile file = work.frame.picture();
        const Image& picture = file.picture;
        if (job_.out && picture.size() != clip_.size)
            throw Error(fmt::format("picture {} is {}x{}, and the first was {}x{}; a video has one size",
                                    work.frame.file_number.value_or(0), picture.size().width,
                                    picture.size().height, clip_.size.width, clip_.size.height));
        if (job_.to_srgb && !picture.profile().empty() && !tags_in(picture.profile()))
            file.picture = without_profile(picture);
        depth = picture.depth();
        lane.runner.load(picture);
        return {.metadata = std::move(file.metadata)};
    }

    /// The results take the planes' places.
    void filter_planes(Lane& lane, Work& work) const {
        const auto& format = std::get<VideoFormat>(job_.in.value());
        const VideoFormat plane = single_plane(format);
        if (!lane.chroma_runner) lane.chroma_runner.emplace(lane.runner.pipeline().kernels());
        for (std::size_t i = 0; i < format.planes(); ++i) {
            Runner& runner = i == 0 ? lane.runner : *lane.chroma_runner;
            const Size size = format.plane_size(i, clip_.size);
            const std::span<char> bytes =
                as_text(lane.in.value()).subspan(format.plane_offset(i, clip_.size), plane.frame_bytes(size));
            runner.load({bytes.data(), bytes.size()}, size, plane);
            const RunReport report = runner.run(i == 0 ? job_.chain : chroma_chain_.value(), {}, plane);
            runner.result_frame(std::as_writable_bytes(bytes));
            work.report.passes.insert(work.report.passes.end(), report.passes.begin(), report.passes.end());
        }
    }

    void filter(Lane& lane, Work& work) {
        // The way through RGB would clip colours that only YUV can hold.
        if (!work.frame.format && (chroma_chain_ || (job_.chain.empty() && job_.in && job_.in == job_.out))) {
            if (!job_.chain.empty()) filter_planes(lane, work);
            work.result = as_text(lane.in.value());
            return;
        }
        Runner& runner = lane.runner;
        Depth depth{};
        PictureFile result = load(lane, work, depth);
        const FrameTime time{static_cast<std::int64_t>(work.number), clip_.rate.value(),
                             seconds_of(work.frame.timestamp - first_timestamp_)};
        // A frame needs what the one before it has left, though their transfers still overlap.
        if (in_order_) {
            std::unique_lock lock(writing_);
            turn_.wait(lock, [&] { return filtered_ == work.number || failure_; });
            if (failure_) return;
        }
        work.report = runner.run(at_frame(job_.chain, time),
                                 {.moment = {time.number}, .keeps_history = in_order_}, job_.out);
        const bool is_audited = work.number == 0 && job_.after_first;
        if (!is_audited) pass_turn();
        if (job_.out) {
            if (!lane.out) lane.out.emplace(runner.context(), frame_bytes(*job_.out, runner.result_size()));
            runner.result_frame(lane.out->bytes());
            work.result = as_text(*lane.out);
        } else {
            result.picture = runner.result();
            work.result = lane.encoded = job_.encode(std::move(result));
        }
        if (is_audited) {
            job_.after_first(runner, depth);
            pass_turn();
        }
    }

    [[nodiscard]] double seconds_of(std::int64_t ticks) const {
        return static_cast<double>(ticks) * clip_.tick.top / clip_.tick.bottom;
    }

    void pass_turn() {
        if (!in_order_) return;
        const std::lock_guard lock(writing_);
        ++filtered_;
        turn_.notify_all();
    }

    bool take(std::optional<Lane>& lane, Work& work) {
        const std::lock_guard lock(reading_);
        if (std::exchange(ended_, true)) return false;  // It stays so if reading fails.
        work.number = taken_++;
        const auto room = [&] {
            if (!lane) {
                const std::size_t bytes = frame_bytes(job_.in.value(), clip_.size);
                check_fits(context_.description, bytes);
                lane.emplace(context_);
                lane->in.emplace(lane->runner.context(), bytes);
            }
            return as_text(lane->in.value());
        };
        do {
            std::optional<SourceFrame> frame = source_.next(room);
            if (!frame) return false;
            work.frame = std::move(*frame);
        } while (job_.span.starts_after(work.frame.timestamp, clip_.tick));
        if (job_.span.ends_by(work.frame.timestamp, clip_.tick)) return false;
        if (job_.overrides_tags) work.frame.format.reset();
        if (work.number == 0 && job_.span.from > 0) skipped_ = work.frame.timestamp;
        work.frame.timestamp -= skipped_;
        if (work.number == 0) first_timestamp_ = work.frame.timestamp;
        ended_ = false;
        return true;
    }

    /// Waits for the frame's turn. False after any failure.
    bool write_in_order(Work& work) {
        std::unique_lock lock(writing_);
        turn_.wait(lock, [&] { return report_.frames == work.number || failure_; });
        if (failure_) return false;
        try {
            if (work.failure) std::rethrow_exception(work.failure);
            job_.write(work.frame, {work.result.data(), work.result.size()});
            report_ = {work.number + 1, std::move(work.report)};
        } catch (const std::exception&) {
            failure_ = std::current_exception();
        }
        turn_.notify_all();
        return !failure_;
    }

    const Context& context_;
    FrameSource& source_;
    const ClipInfo& clip_;
    const StreamJob& job_;
    std::string profile_ = profile_for(clip_.colours);
    std::optional<Chain> chroma_chain_;  ///< If the planes are filtered as they are.
    bool in_order_ = remembers(job_.chain);
    std::size_t filtered_ = 0;  ///< If so.
    std::mutex reading_;
    bool ended_ = false;
    std::size_t taken_ = 0;
    std::int64_t skipped_ = 0;  ///< The ticks before the span.
    std::int64_t first_timestamp_ = 0;
    std::mutex writing_;
    std::condition_variable turn_;
    StreamReport report_;
    std::exception_ptr failure_;
};

}  // namespace

StreamReport filter_stream(const Context& context, FrameSource& source, const StreamJob& job) {
    Stream stream(context, source, job);
    std::vector<std::future<void>> lanes(context.device.is_cpu() ? 2 : 4);
    for (std::future<void>& lane : lanes) lane = std::async(std::launch::async, [&] { stream.work(); });
    for (std::future<void>& lane : lanes) lane.get();
    return stream.finish();
}

}  // namespace klens
