#include "plan/strips.hpp"

#include "plan/lowering.hpp"

namespace klens {
namespace {

/// Below this many strips' worth of memory, the copies and the halos cost more than they save.
constexpr std::size_t least_saving = 4;
/// The rows that are filtered twice then cost about what the smaller pictures save in memory traffic.
constexpr int least_halos_in_strip = 15;

std::size_t bytes_between_passes(const Plan& plan, const Segment& segment) {
    std::set<ResourceId> between;
    for (const QueueCommand& command : segment.commands)
        for_each_resource(command, [&](ResourceId id) { between.insert(id); });
    between.erase(segment.input);
    between.erase(segment.result);
    std::size_t sum = 0;
    for (const ResourceId id : between) {
        const Resource& resource = plan.resources[id];
        if (std::holds_alternative<origin::Temporary>(resource.origin)) sum += resource.bytes();
    }
    return sum;
}

void copy_rows(Plan& plan, const char* name, ResourceId from, int from_row, ResourceId to, int to_row,
               int rows, std::vector<QueueCommand>& commands) {
    const Layout layout = plan.resources[to].layout();
    lower_helper(plan, helper_stage("copy_rows"),
                 {{"from_row", Value(from_row)}, {"to_row", Value(to_row)}, {"span", Value(rows)}},
                 {layout.size, layout.depth}, {.named = {{"src", from}, {"dst", to}}}, layout.depth,
                 commands);
    std::get<Launch>(commands.back()).name = name;
}

}  // namespace

std::optional<std::size_t> strip_bytes_for(const DeviceDescription& device) {
    if (!device.is_cpu || device.form != Form::Cpu) return std::nullopt;
    // Each core needs several work-groups of a strip.
    return std::max<std::size_t>(device.compute_units, 8) * (4U << 20U);
}

std::vector<TileSpan> strips_of(const Plan& plan, const Segment& segment, std::size_t strip_bytes) {
    const auto is_built_in = [](const Stage& stage) { return stage.filter->is_built_in(); };
    const std::size_t between = bytes_between_passes(plan, segment);
    if (between < least_saving * strip_bytes || segment.stages.empty() || segment.converts_light ||
        !std::ranges::all_of(plan.stages_of(segment), is_built_in))
        return {};
    const std::optional<int> halo = halo_of(plan, segment);
    const Resource& input = plan.resources[segment.input];
    const Resource& result = plan.resources[segment.result];
    if (!halo || input.layout().is_foreign() || result.layout().is_foreign()) return {};
    const int height = input.layout().size.height;
    const auto fitting = static_cast<int>(height * strip_bytes / (input.bytes() + between + result.bytes()));
    const int rows = std::max(fitting, least_halos_in_strip * std::max(*halo, tile_alignment));
    return 2 * rows > height ? std::vector<TileSpan>() : spans_along(height, *halo, rows);
}

Plan split_into_strips(Plan plan, std::size_t strip_bytes) {
    for (Segment& segment : plan.segments) {
        const std::vector<TileSpan> strips = strips_of(plan, segment, strip_bytes);
        if (strips.empty()) continue;
        segment.in_strips = true;
        segment.commands.clear();
        for (const TileSpan& strip : strips) {
            Layout layout = plan.resources[segment.input].layout();
            layout.size.height = strip.length;
            const ResourceId input = plan.add({"a strip", layout});
            copy_rows(plan, "to_strip", segment.input, strip.start, input, 0, strip.length, segment.commands);
            const ResourceId result = lower_segment(plan, segment, input, layout.size);
            copy_rows(plan, "from_strip", result, strip.keep_from - strip.start, segment.result,
                      strip.keep_from, strip.keep_to - strip.keep_from, segment.commands);
        }
    }
    return plan;
}

}  // namespace klens
