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
    const std::size_t end = std::exchange(position, 0);
    for (Segment& segment : plan.segments) {
        renumber(segment.input);
        renumber(segment.result);
        for (auto& entry : segment.wired) renumber(entry.second);
        for (auto& entry : segment.taps) renumber(entry.second);
        for (Recurrence& recurrence : segment.recurrences) {
            renumber(recurrence.previous);
            renumber(recurrence.next);
            // They are kept from frame to frame.
            for (const ResourceId id : {recurrence.previous, recurrence.next})
                plan.resources[id].lifetime = {0, end - 1};
        }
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

std::vector<bool> segments_to_run(const Plan& plan, std::size_t task,
                                  const std::function<Cached(const Segment&)>& cached) {
    std::vector<bool> needed(plan.resources.size());
    needed[plan.task_resources[task].target] = true;
    std::vector<bool> runs(plan.segments.size());
    for (std::size_t i = runs.size(); i-- > 0;) {
        const Segment& segment = plan.segments[i];
        if (segment.task != task || segment.commands.empty()) continue;
        const bool is_read =
            std::ranges::any_of(segment.outputs(), [&](ResourceId id) { return needed[id]; });
        const Cached known = cached(segment);
        if (known == Cached::Pictures || !(is_read || (plan.options.thumbnails && known == Cached::Nothing)))
            continue;
        runs[i] = true;
        // A stage that ignores its input still has those before it run, and timed.
        for (const ResourceId id : segment.inputs()) needed[id] = true;
        for (const QueueCommand& command : segment.commands)
            for_each_resource(command, [&](ResourceId id) { needed[id] = true; });
    }
    return runs;
}

}  // namespace klens
