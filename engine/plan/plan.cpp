#include "plan/plan.hpp"

namespace klens {

std::size_t Resource::bytes() const {
    if (const auto* image = std::get_if<ImageSize>(&shape)) return image->bytes();
    const auto* picture = std::get_if<Layout>(&shape);
    return picture != nullptr ? picture->bytes() : std::get<BufferSize>(shape).bytes;
}

void replace_resource(std::span<QueueCommand> commands, ResourceId from, ResourceId to) {
    for (QueueCommand& command : commands)
        for_each_resource(command, [&](ResourceId& id) { id = id == from ? to : id; });
}

std::vector<ResourceId> Segment::inputs() const {
    std::vector ids{input};
    for (const auto& entry : wired) ids.push_back(entry.second);
    return ids;
}

std::vector<ResourceId> Segment::outputs() const {
    std::vector ids{result};
    for (const auto& entry : taps) ids.push_back(entry.second);
    return ids;
}

}  // namespace klens
