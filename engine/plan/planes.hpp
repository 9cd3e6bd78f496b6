#pragma once

#include "plan/plan.hpp"

// Between a picture and its planes. Each of these appends a conversion, and returns its result.
namespace klens {

struct WrittenPlane {
    Plane plane;
    ResourceId resource = 0;
};

/// Of a picture of that size.
Size plane_size(const Plane& plane, Size picture);

/// It is rounded to `depth`, as a real plane's values are.
ResourceId split_plane(Plan& plan, ResourceId picture, const Plane& plane, Depth depth,
                       std::vector<QueueCommand>& commands);

/// One plane alone shows as gray. Otherwise missing chroma is neutral, a missing colour 0, and missing
/// alpha 1.
ResourceId merge_planes(Plan& plan, std::span<const WrittenPlane> planes, Shape result, Depth stored,
                        std::vector<QueueCommand>& commands);

}  // namespace klens
