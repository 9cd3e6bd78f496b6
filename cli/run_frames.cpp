#include <fmt/format.h>

#include <future>

#include "frame_output.hpp"
#include "image/samples.hpp"
#include "progress_bar.hpp"
#include "support/text.hpp"
#include "video/frame_reader.hpp"
#include "video/y4m.hpp"

namespace klens {
namespace {

constexpr std::size_t enough_to_know = 1024;

bool is_y4m(InputFile& input) {
    return input.peek(y4m_signature.size()) == y4m_signature;
}

/// A GIF is a picture, unless it goes to something with frames.
bool needs_ffmpeg(const RunArguments& arguments, InputFile& input) {
    const std::string_view start = input.peek(enough_to_know);
    if (looks_like_video(start, input.name())) return true;
    const bool wants_frames = names_video(arguments) || names_y4m(arguments) ||
                              names_numbered_pictures(arguments) || arguments.video.cuts();
    return wants_frames && arguments.frames == 1 && !start.empty() &&
           (start.starts_with("GIF8") || !looks_like_picture(start));
}

std::unique_ptr<FrameSource> open_numbered(const RunArguments& arguments, Ratio rate) {
    const std::string& name = arguments.inputs[0];
    auto files = NumberedName::parse(name).value().files();
    if (files.empty()) throw Error(fmt::format("cannot read {}: no file has such a name", name));
    const std::int64_t first = files.begin()->first;
    const std::int64_t last = files.rbegin()->first;
    if (const std::size_t missing = last - first + 1 - std::ssize(files); missing != 0)
        warn(fmt::format("{} lacks {} between {} and {}", name, counted(missing, "number", "numbers"), first,
                         last));
    if (const auto output = NumberedName::parse(arguments.output); output && !arguments.force)
        check_output(output->file(first), {files.begin()->second.string()}, "add --force to overwrite it");
    return std::make_unique<PictureFrames>(std::move(files), rate);
}

std::unique_ptr<FrameSource> open_source(const RunArguments& arguments, std::optional<InputFile>& input) {
    const std::string& name = arguments.inputs[0];
    const Ratio rate = arguments.video.rate.value_or(ClipInfo().rate);
    const std::optional<RawFormat> raw = arguments.raw.format(arguments.in_format);
    const bool has_times = input && !raw && (is_y4m(*input) || needs_ffmpeg(arguments, *input));
    if (is_sample(name) || (input && !raw && !has_times))
        return std::make_unique<PictureFrames>(input ? read_picture_file(*input) : read_picture_file(name),
                                               arguments.frames, rate);
    if (arguments.frames > 1)
        throw UsageError(fmt::format("--frames is for a still, and {} has frames of its own", name));
    if (!input) return open_numbered(arguments, rate);
    if (raw) return std::make_unique<FrameReader>(*input, parse_size(arguments.size, "--size"), *raw, rate);
    if (arguments.video.rate)
        throw UsageError(fmt::format("--rate is for pictures and raw frames, and {} has its own", name));
    if (is_y4m(*input)) return std::make_unique<FrameReader>(*input);
    const bool is_pipe = name == standard_stream || !input->size();
    return ffmpeg().open_input({.path = input->name(),
                                .pipe = is_pipe ? &*input : nullptr,
                                .span = arguments.video.span,
                                .keeps_other_streams = names_video(arguments),
                                .warn = warn});
}

/// Gives only its first frame, and refuses a second unless one was chosen.
class SingleFrame : public FrameSource {
public:
    SingleFrame(FrameSource& source, const RunArguments& arguments, TimeSpan span)
        : source_(source), arguments_(arguments), span_(span) {}

    [[nodiscard]] const ClipInfo& info() const override { return source_.info(); }
    std::optional<SourceFrame> next(const Room& room) override {
        if (!is_taken_) {
            std::optional<SourceFrame> frame = source_.next(room);
            is_taken_ = frame && !span_.starts_after(frame->timestamp, info().tick);
            return frame;
        }
        std::string spare;
        const auto elsewhere = [&] {
            spare.resize(frame_bytes(info().encoding.value(), info().size));
            return std::span(spare);
        };
        if (arguments_.video.from_given || !source_.next(elsewhere)) return std::nullopt;
        throw Error(
            fmt::format("{} holds several frames, and a picture takes one. Choose it with --from, or write a "
                        "video, numbered pictures such as %04d.png, or with --out-format raw frames",
                        arguments_.inputs[0]));
    }

private:
    FrameSource& source_;
    const RunArguments& arguments_;
    TimeSpan span_;
    bool is_taken_ = false;
};

}  // namespace

bool is_stream_of_frames(const RunArguments& arguments, std::optional<InputFile>& input) {
    if (!input && !is_sample(arguments.inputs[0])) return true;
    if (input && (!arguments.in_format.empty() || is_y4m(*input) || needs_ffmpeg(arguments, *input)))
        return true;
    return arguments.frames > 1 &&
           (names_video(arguments) || names_y4m(arguments) || names_numbered_pictures(arguments));
}

void run_frames(const RunArguments& arguments, const Chain& chain, std::optional<InputFile>& input) {
    const TimeSpan& span = arguments.video.span;
    if (span.to && *span.to <= span.from) throw UsageError("--to must be later than --from");
    // The driver starts meanwhile.
    auto opening = std::async(std::launch::async, [&] { return open_source(arguments, input); });
    const Context context = arguments.device.open();
    const std::unique_ptr<FrameSource> source = opening.get();
    const bool cuts_itself = dynamic_cast<VideoInput*>(source.get()) != nullptr;
    StreamJob job{.chain = chain, .span = cuts_itself ? TimeSpan{} : span};
    FrameOutput output(arguments, context, *source, job);
    SingleFrame single(*source, arguments, job.span);

    const ClipInfo& clip = source->info();
    const double rate = clip.rate.value();
    const double expected =
        std::min<double>(clip.frames, job.span.to.value_or(1e12) * rate) - job.span.from * rate;
    StreamReport report;
    const Milliseconds time = host_time([&] {
        ProgressBar bar(output.takes_one_frame() ? 0 : std::llround(std::max(expected, 0.0)),
                        arguments.progress);
        job.write = [&](const SourceFrame& frame, std::string_view bytes) {
            output.write(frame, bytes);
            bar.advance();
        };
        // Muting the audit would mute the frames that are under way too.
        if (!may_print(chain) || output.takes_one_frame())
            job.after_first = [&](Runner& runner, Depth depth) { warn_of_results(runner, chain, depth); };
        report = filter_stream(context, output.takes_one_frame() ? single : *source, job);
        if (report.frames == 0)
            throw Error(fmt::format("{} has no frame {}", arguments.inputs[0],
                                    span.to ? "between --from and --to" : "from --from on"));
        output.finish();
    });
    const double achieved = 1000 * static_cast<double>(report.frames) / time.count();
    report_run(arguments, output.size(), context.device.name, report.last,
               output.takes_one_frame()
                   ? Json::object()
                   : Json{{"frames", report.frames}, {"fps", achieved}, {"complete", !report.cut_short}});
    if (report.cut_short)
        throw Error(fmt::format("{}. The output has the {} before that", *report.cut_short,
                                counted(report.frames, "frame", "frames")));
    if (report.frames > 1 && !arguments.json)
        fmt::print(stderr, "klens: {} frames of {}x{}, {:.1f} a second\n", report.frames, output.size().width,
                   output.size().height, achieved);
}

}  // namespace klens
