#include "plan/fills.hpp"

#include <utility>

namespace klens {
namespace {

std::optional<Fill> fill_for(const Launch& launch, const Argument& argument, ResourceId resource,
                             std::optional<float> stale_level) {
    const auto* buffer = argument.as<gets::Buffer>();
    // One that is shown must not hold another kernel's numbers.
    if (buffer != nullptr &&
        (buffer->zeroed || (buffer->shown != gets::Buffer::Shown::Never && !stale_level)))
        return Fill{resource};
    const bool packs = launch.purpose == Launch::Purpose::Conversion &&
                       argument.as<gets::Supplied>() != nullptr && argument.type.may_write;
    if (buffer == nullptr && !argument.is_output() && !packs) return std::nullopt;
    if (stale_level) return Fill{resource, *stale_level, *stale_level, true};
    // Users' plain kernels often skip the border or alpha.
    if (argument.is_output() && !argument.type.adapts && !launch.program.variant.filter->is_built_in())
        return Fill{resource, 0, 1};
    return std::nullopt;
}

}  // namespace

Plan insert_fills(Plan plan) {
    std::set<ResourceId> used;
    for (Segment& segment : plan.segments) {
        for (QueueCommand& command : std::exchange(segment.commands, {})) {
            const auto& launch = std::get<Launch>(command);
            for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
                const auto* memory = std::get_if<binding::Memory>(&launch.arguments[i]);
                if (memory == nullptr || !used.insert(memory->resource).second) continue;
                const bool has_no_first =
                    launch.pass().arguments[i].is_input() &&
                    std::ranges::count(segment.recurrences, memory->resource, &Recurrence::previous) != 0;
                if (has_no_first) segment.commands.emplace_back(Fill{memory->resource});
                if (const auto fill = fill_for(launch, launch.pass().arguments[i], memory->resource,
                                               plan.options.stale_level))
                    segment.commands.emplace_back(*fill);
            }
            segment.commands.push_back(std::move(command));
        }
    }
    return plan;
}

}  // namespace klens
