#include "frame_output.hpp"

#include <fmt/format.h>

#include "analysis/output_array.hpp"
#include "image/pixels.hpp"
#include "support/text.hpp"
#include "video/y4m.hpp"

namespace klens {
namespace {

constexpr std::array matrix_names{"bt601", "bt709", "bt2020"};

/// The nearest that raw frames and --matrix know.
ColourMatrix nearest_matrix(int code) {
    if (code == VideoFormat::bt709 || code == 7) return ColourMatrix::Bt709;
    return code == VideoFormat::bt2020 ? ColourMatrix::Bt2020 : ColourMatrix::Bt601;
}

/// The same bytes by the rules of raw frames, if they have such a layout.
std::optional<RawFormat> as_raw(const VideoFormat& format) {
    const ColourMatrix matrix = nearest_matrix(format.matrix);
    const bool has_matrix = format.matrix == matrix_code(matrix) || format.matrix == 5;
    if (format.bits != 8 || format.planes() != 3 || !format.half_width || format.orientation != 1 ||
        !has_matrix)
        return std::nullopt;
    return RawFormat{raw_layout(format.half_height ? "i420" : "i422"), matrix, format.range};
}

VideoFormat rgb_planes(Depth depth, bool opaque) {
    return {.bits = depth == Depth::U8 ? 8 : 16,
            .alpha = !opaque,
            .half_width = false,
            .half_height = false,
            .matrix = VideoFormat::rgb,
            .range = ColourRange::Full};
}

bool keeps_gray(const Context& context, const Chain& chain, Shape shape) {
    Pipeline pipeline(std::make_shared<KernelCache>(context));
    const Plan& plan = pipeline.prepare(
        {task_for(context.description, shape, {.opaque = true, .gray = true}, chain)}, {.apart = true});
    return plan.resources[plan.task_resources[0].target].layout().is_gray();
}

}  // namespace

bool names_y4m(const RunArguments& arguments) {
    return arguments.raw.out_format.empty() &&
           lowercase(name_for_format(arguments).extension().string()) == ".y4m";
}

bool names_numbered_pictures(const RunArguments& arguments) {
    return arguments.raw.out_format.empty() && names_picture_format(arguments.output) &&
           NumberedName::parse(arguments.output);
}

bool names_video(const RunArguments& arguments) {
    const std::filesystem::path name = name_for_format(arguments);
    return arguments.raw.out_format.empty() && !names_picture_format(name) && !is_array_path(name) &&
           !names_y4m(arguments) && ffmpeg().writes(name);
}

FrameOutput::FrameOutput(const RunArguments& arguments, const Context& context, FrameSource& source,
                         StreamJob& job)
    : arguments_(arguments), kind_(kind_for(source.info())), clip_(source.info()) {
    if (kind_ != Kind::Video && arguments.video.sets_encoder())
        throw UsageError(
            fmt::format("--codec, --crf, --pix-fmt and --codec-option are for a video file, and {} is none",
                        name_for_format(arguments).string()));
    if (kind_ == Kind::Picture || !arguments.raw.out_format.empty())
        check_output_name(name_for_format(arguments), kind_ == Kind::Raw);
    job.in = clip_.encoding;
    job.overrides_tags = arguments.matrix_given || arguments.range_given;
    if (auto* format = job.in ? std::get_if<VideoFormat>(&*job.in) : nullptr;
        format != nullptr && format->matrix != VideoFormat::rgb) {
        if (arguments.matrix_given) format->matrix = matrix_code(arguments.raw.matrix);
        if (arguments.range_given) format->range = arguments.raw.range;
        clip_.states_matrix = clip_.states_matrix || arguments.matrix_given;
        clip_.states_range = clip_.states_range || arguments.range_given;
    }
    clip_.size = result_shape(job.chain, {clip_.size}, context.form()).size;
    if (kind_ != Kind::Numbered)
        arguments.output == standard_stream ? file_.emplace() : file_.emplace(arguments.output);
    if (kind_ == Kind::Raw) open_raw(job);
    if (kind_ == Kind::Y4m) open_y4m(lossless_format(context, source, job), job);
    if (kind_ == Kind::Video) open_video(lossless_format(context, source, job), source, job);
    job.encode = [&arguments, &chain = job.chain](PictureFile file) {
        return RunResult::of(std::move(file), chain, arguments.strip)
            .encoded(name_for_format(arguments), arguments.saving);
    };
}

FrameOutput::Kind FrameOutput::kind_for(const ClipInfo& source) const {
    if (!arguments_.raw.out_format.empty()) return Kind::Raw;
    if (arguments_.output == standard_stream && arguments_.extension.empty())
        return source.encoding && std::holds_alternative<RawFormat>(*source.encoding) ? Kind::Raw : Kind::Y4m;
    if (names_y4m(arguments_)) return Kind::Y4m;
    if (names_video(arguments_)) return Kind::Video;
    return names_numbered_pictures(arguments_) ? Kind::Numbered : Kind::Picture;
}

VideoFormat FrameOutput::yuv_for_rgb() const {
    const int usual =
        clip_.colours.primaries == VideoFormat::bt2020 ? VideoFormat::bt2020 : inferred_matrix(clip_.size);
    return {.siting = VideoFormat::Siting::Centre,
            .matrix = arguments_.matrix_given ? matrix_code(arguments_.raw.matrix) : usual,
            .range = arguments_.range_given ? arguments_.raw.range : ColourRange::Limited};
}

VideoFormat FrameOutput::lossless_format(const Context& context, FrameSource& source,
                                         const StreamJob& job) const {
    if (!job.in) {
        const Image& first = dynamic_cast<PictureFrames&>(source).first();
        return rgb_planes(first.depth(), is_opaque(first));
    }
    if (const auto* raw = std::get_if<RawFormat>(&*job.in)) {
        if (!raw->layout.is_yuv() && kind_ == Kind::Video) return rgb_planes(Depth::U8, false);
        return {.half_height = kind_ == Kind::Y4m || raw->layout.chroma_rows == 2,
                .siting = VideoFormat::Siting::Centre,
                .matrix = matrix_code(raw->matrix),
                .range = raw->range};
    }
    VideoFormat format = std::get<VideoFormat>(*job.in);
    if (format.gray && !keeps_gray(context, job.chain, {source.info().size, format.depth()})) {
        format.gray = false;
        format.half_width = format.half_height = true;
    }
    return format;
}

void FrameOutput::open_raw(StreamJob& job) const {
    RawFormat format =
        arguments_.raw
            .format(arguments_.raw.out_format.empty() ? arguments_.in_format : arguments_.raw.out_format)
            .value();
    const auto* video = job.in ? std::get_if<VideoFormat>(&*job.in) : nullptr;
    if (video != nullptr && video->matrix != VideoFormat::rgb) {
        format.matrix = nearest_matrix(video->matrix);
        format.range = video->range;
        // Chroma that is interpolated and then averaged would be blurred.
        if (const std::optional<RawFormat> same = as_raw(*video); same && format.layout.is_yuv())
            job.in = *same;
    }
    job.out = format;
}

void FrameOutput::open_y4m(VideoFormat format, StreamJob& job) {
    if (format.matrix == VideoFormat::rgb) format = yuv_for_rgb();
    format = for_y4m(format);
    job.out = format;
    if (job.in && std::holds_alternative<RawFormat>(*job.in)) job.out = as_raw(format).value();
    held_ = y4m_header(clip_, format) + '\n';
    if (clip_.has_sound) warn("Y4M holds no sound, so that is left out");
    const ColourMatrix matrix = nearest_matrix(format.matrix);
    if (!format.gray && !arguments_.matrix_given && matrix != nearest_matrix(inferred_matrix(clip_.size)))
        warn(fmt::format("Y4M cannot say that its matrix is {}, and players will infer another from its size",
                         matrix_names.at(static_cast<std::size_t>(matrix))));
}

void FrameOutput::open_video(const VideoFormat& format, FrameSource& source, StreamJob& job) {
    auto* input = dynamic_cast<VideoInput*>(&source);
    const bool is_of_pictures = input == nullptr || arguments_.inputs[0].ends_with(".gif");
    clip_.encoding = format;
    clip_.states_range = clip_.states_range || format.matrix == VideoFormat::rgb;
    video_ = ffmpeg().open_output({.name = name_for_format(arguments_),
                                   .clip = clip_,
                                   .yuv = yuv_for_rgb(),
                                   .prefers_420 = is_of_pictures && format.matrix == VideoFormat::rgb,
                                   .strips_tags = arguments_.strip,
                                   .encoder = arguments_.video.encoder,
                                   .warn = warn},
                                  file_.value(), input);
    job.out = video_->format();
    job.to_srgb = true;
}

void FrameOutput::write(const SourceFrame& frame, std::string_view bytes) {
    arguments_.device.worker->forbid_retry();
    ++count_;
    if (video_) return video_->write(frame, bytes);
    if (kind_ == Kind::Numbered)
        return write_file(NumberedName::parse(arguments_.output)->file(frame.file_number.value_or(count_)),
                          bytes);
    if (kind_ == Kind::Y4m) file_->write(std::exchange(held_, {}) + "FRAME" + frame.y4m_tags + '\n');
    if (kind_ == Kind::Picture) {
        held_ = bytes;
    } else {
        file_->write(bytes);
    }
}

void FrameOutput::finish() {
    if (video_) video_->finish();
    if (!file_) return;
    file_->write(held_);
    file_->commit();
}

}  // namespace klens
