#include "plan/lifetimes.hpp"

#include <utility>

namespace klens {

Plan assign_lifetimes(Plan plan) {
    std::vector<Resource> all = std::exchange(plan.resources, {});
    std::vector<std::optional<ResourceId>> new_ids(all.size());
    std::size_t position = 0;
    const auto renumber = [&](ResourceId& id) {
        if (!new_ids[id]) {
            all[id].lifetime = {position, position};
            new_ids[id] = plan.add(std::move(all[id]));
        }
        id = new_ids[id].value();
    };
    for (Segment& segment : plan.segments) {
        for (QueueCommand& command : segment.commands) {
            for_each_resource(command, [&](ResourceId& id) {
                renumber(id);
                plan.resources[id].lifetime.last = position;
            });
            ++position;
        }
    }
    // A kernel need not read its input.
    position = 0;
    for (Segment& segment : plan.segments) {
        renumber(segment.input);
        renumber(segment.result);
    }
    for (TaskResources& pictures : plan.task_resources) {
        renumber(pictures.original);
        renumber(pictures.target);
    }
    return plan;
}

std::size_t peak_bytes(const Plan& plan) {
    std::size_t throughout = 0;
    std::map<std::size_t, std::int64_t> changes;
    for (const Resource& resource : plan.resources) {
        if (!std::holds_alternative<origin::Temporary>(resource.origin)) {
            throughout += resource.bytes();
            continue;
        }
        changes[resource.lifetime.first] += static_cast<std::int64_t>(resource.bytes());
        changes[resource.lifetime.last + 1] -= static_cast<std::int64_t>(resource.bytes());
    }
    std::int64_t live = 0;
    std::int64_t peak = 0;
    for (const auto& change : changes) peak = std::max(peak, live += change.second);
    return throughout + static_cast<std::size_t>(peak);
}

std::vector<bool> segments_to_run(const Plan& plan, std::span<const ResourceId> wanted,
                                  const std::function<bool(const Segment&)>& is_cached) {
    std::vector<bool> needed(plan.resources.size());
    for (const ResourceId id : wanted) needed[id] = true;
    std::vector<bool> runs(plan.segments.size());
    for (std::size_t i = runs.size(); i-- > 0;) {
        const Segment& segment = plan.segments[i];
        if (!needed[segment.result] || segment.commands.empty() || is_cached(segment)) continue;
        runs[i] = true;
        // A stage that ignores its input still has those before it run, and timed.
        needed[segment.input] = true;
        for (const QueueCommand& command : segment.commands)
            for_each_resource(command, [&](ResourceId id) { needed[id] = true; });
    }
    return runs;
}

}  // namespace klens
