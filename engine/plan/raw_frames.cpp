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

enum class Direction : std::uint8_t { Unpack, Pack };

Segment frame_segment(Plan& plan, std::size_t task, Direction direction, const RawFormat& format,
                      ResourceId picture) {
    const bool packs = direction == Direction::Pack;
    const Layout layout = plan.resources[picture].layout();
    const ResourceId frame = plan.add({packs ? "the result" : "the input frame",
                                       BufferSize{format.layout.frame_bytes(layout.size)},
                                       origin::External{packs ? target_slot(task) : source_slot(task)}});
    const std::string verb = packs ? "pack_" : "unpack_";
    Stage stage = helper_stage(verb + (format.layout.is_yuv() ? "yuv" : "rgb"), "", Dialect::Engine);
    for (const auto& [name, value] : frame_settings(format, layout.size)) {
        if (const auto index = stage.filter->find_parameter(name)) stage.values[*index] = value;
    }
    Segment segment{.task = task, .input = packs ? picture : frame, .result = packs ? frame : picture};
    lower_stage(plan, stage, evaluate_stage(stage, {layout.size, layout.depth}, plan.device.form),
                {.named = {{"picture", picture}, {"frame", frame}}}, layout.depth, Launch::Purpose::Helper,
                segment.commands);
    std::get<Launch>(segment.commands.front()).name = verb + std::string(format.layout.name);
    return segment;
}

}  // namespace

Plan add_raw_frames(Plan plan) {
    for (std::size_t task = 0; task < plan.tasks.size(); ++task) {
        TaskResources& pictures = plan.task_resources[task];
        if (const std::optional<RawFormat>& format = plan.tasks[task].source_format) {
            plan.resources[pictures.original].origin = origin::Temporary{};
            Segment unpack = frame_segment(plan, task, Direction::Unpack, *format, pictures.original);
            plan.segments.insert(std::ranges::lower_bound(plan.segments, task, {}, &Segment::task),
                                 std::move(unpack));
        }
        if (const std::optional<RawFormat>& format = plan.tasks[task].target_format) {
            Segment pack = frame_segment(plan, task, Direction::Pack, *format, pictures.target);
            pictures.target = pack.result;
            plan.segments.insert(std::ranges::upper_bound(plan.segments, task, {}, &Segment::task),
                                 std::move(pack));
        }
    }
    return plan;
}

}  // namespace klens
