#include "plan/raw_frames.hpp"

#include <fmt/format.h>

#include "plan/lowering.hpp"

namespace klens {
namespace {

/// A plane's samples as kernels/include/klens_frame.h reads them: four bits each, the first lowest.
double encode_samples(std::string_view samples) {
    constexpr std::string_view codes = " rgbayYuv";
    std::size_t pattern = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) pattern |= codes.find(samples[i]) << (4 * i);
    return static_cast<double>(pattern);
}

/// Each kernel takes those of these that it needs. The enums are in the order of kernels/include/klens_yuv.h.
std::map<std::string, Value> frame_settings(const RawFormat& format, Size size) {
    const RawLayout& layout = format.layout;
    std::map<std::string, Value> settings{{"times_alpha", static_cast<double>(layout.premultiplied)},
                                          {"chroma_rows", layout.chroma_rows},
                                          {"matrix", static_cast<double>(format.matrix)},
                                          {"range", static_cast<double>(format.range)}};
    std::size_t offset = 0;
    for (std::size_t i = 0; i < layout.planes.size(); ++i) {
        const Size bytes = layout.plane_size(i, size);
        settings[fmt::format("plane{}", i)] = encode_samples(layout.planes.at(i));
        settings["offsets"][i] = static_cast<double>(offset);
        settings["pitches"][i] = bytes.width;
        offset += bytes.area();
    }
    return settings;
}

std::map<std::string, Value> video_settings(const VideoFormat& format, const Affine& matrix) {
    std::map<std::string, Value> settings{
        {"bytes", format.sample_bytes()},
        {"planes", static_cast<double>(format.planes())},
        {"half_width", static_cast<double>(format.half_width)},
        {"half_height", static_cast<double>(format.half_height)},
        {"site_x", format.site_x()},
        {"site_y", format.site_y()},
        {"is_plain",
         static_cast<double>(format.planes() == 1 && format.bits == 8 && format.range == ColourRange::Full)},
        {"most", (1 << format.bits) - 1}};
    for (std::size_t i = 0; i < 12; ++i)
        settings[fmt::format("row{}", i / 4)][i % 4] = matrix.at(i / 4).at(i % 4);
    return settings;
}

/// Whether the target's chroma samples lie where the source's did.
bool has_same_chroma(const Task& task, const VideoFormat& target, Size size) {
    const auto* source = task.source_format ? std::get_if<VideoFormat>(&*task.source_format) : nullptr;
    const auto grid = [](const VideoFormat& format) {
        return std::tie(format.half_width, format.half_height, format.siting, format.orientation);
    };
    return source != nullptr && size == task.source.size && grid(*source) == grid(target);
}

enum class Direction : std::uint8_t { Unpack, Pack };

/// The segment between a frame and its picture.
class FrameSegment {
public:
    FrameSegment(Plan& plan, std::size_t task, Direction direction, const FrameEncoding& encoding,
                 ResourceId picture)
        : plan_(plan),
          packs_(direction == Direction::Pack),
          picture_(picture),
          frame_(plan.add({packs_ ? "the result" : "the input frame",
                           BufferSize{frame_bytes(encoding, plan.resources[picture].layout().size)},
                           origin::External{packs_ ? target_slot(task) : source_slot(task)}})),
          segment_{.task = task, .input = packs_ ? picture : frame_, .result = packs_ ? frame_ : picture} {
        std::visit([this](const auto& format) { convert(format); }, encoding);
    }

    Segment take() && { return std::move(segment_); }

private:
    [[nodiscard]] std::string verb() const { return packs_ ? "pack_" : "unpack_"; }

    void launch(Stage stage, const std::map<std::string, Value>& settings, ResourceId picture,
                std::pair<std::string, ResourceId> other) {
        const Layout layout = plan_.resources[picture].layout();
        lower_helper(plan_, std::move(stage), settings, {layout.size, layout.depth},
                     {.named = {{"picture", picture}, std::move(other)}}, layout.depth, segment_.commands);
        std::get<Launch>(segment_.commands.back()).purpose = Launch::Purpose::Helper;
    }

    void convert(const RawFormat& format) {
        launch(helper_stage(verb() + (format.layout.is_yuv() ? "yuv" : "rgb"), "", Dialect::Engine),
               frame_settings(format, plan_.resources[picture_].layout().size), picture_, {"frame", frame_});
        std::get<Launch>(segment_.commands.back()).name = verb() + std::string(format.layout.name);
    }

    void convert(const VideoFormat& format) {
        const Layout upright = plan_.resources[picture_].layout();
        auto settings = video_settings(format, packs_ ? encoding_matrix(format) : decoding_matrix(format));
        settings["undoes"] =
            static_cast<double>(has_same_chroma(plan_.tasks[segment_.task], format, upright.size));
        const Layout layout{
            format.plane_size(0, upright.size), upright.depth, plan_.device.form, {}, upright.channels};
        const ResourceId stored =
            format.orientation == 1 ? picture_ : plan_.add({"the frame as it is stored", layout});
        const Stage orient = helper_stage("video", "orient", Dialect::Engine);
        // The two quarter turns undo each other, and the rest themselves.
        const int undoing =
            format.orientation == 6 || format.orientation == 8 ? 14 - format.orientation : format.orientation;
        if (packs_ && stored != picture_)
            launch(orient, {{"orientation", undoing}}, stored, {"stored", picture_});
        launch(helper_stage("video", verb() + "video", Dialect::Engine), settings, stored, {"frame", frame_});
        if (!packs_ && stored != picture_)
            launch(orient, {{"orientation", format.orientation}}, picture_, {"stored", stored});
    }

    Plan& plan_;
    bool packs_;
    ResourceId picture_;
    ResourceId frame_;
    Segment segment_;
};

}  // namespace

Plan add_raw_frames(Plan plan) {
    for (std::size_t task = 0; task < plan.tasks.size(); ++task) {
        TaskResources& pictures = plan.task_resources[task];
        if (const std::optional<FrameEncoding>& format = plan.tasks[task].source_format) {
            plan.resources[pictures.original].origin = origin::Temporary{};
            Segment unpack = FrameSegment(plan, task, Direction::Unpack, *format, pictures.original).take();
            plan.segments.insert(std::ranges::lower_bound(plan.segments, task, {}, &Segment::task),
                                 std::move(unpack));
        }
        if (const std::optional<FrameEncoding>& format = plan.tasks[task].target_format) {
            Segment pack = FrameSegment(plan, task, Direction::Pack, *format, pictures.target).take();
            pictures.target = pack.result;
            plan.segments.insert(std::ranges::upper_bound(plan.segments, task, {}, &Segment::task),
                                 std::move(pack));
        }
    }
    return plan;
}

}  // namespace klens
