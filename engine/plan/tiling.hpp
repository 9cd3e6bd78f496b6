#pragma once

#include "plan/fusion.hpp"

// For a picture that the device cannot hold. These take a plan of one task.
namespace klens {

/// In the CPU form, kernels group pixels in up to this many, and the order of a sum follows the groups.
inline constexpr int tile_alignment = 16;

/// A tile's extent along one axis, in the whole picture.
struct TileSpan {
    int start = 0;
    int length = 0;
    int keep_from = 0;  ///< The part of its result that is kept. The rest is halo.
    int keep_to = 0;
};

/// Each column of each row is a tile. All have one size, so that one plan serves them.
struct TiledPlan {
    Plan plan;  ///< For one tile.
    int halo = 0;
    std::vector<TileSpan> columns;
    std::vector<TileSpan> rows;
};

/// What a tile needs around it for this segment, aligned. Unset if it cannot be tiled.
std::optional<int> halo_of(const Plan& plan, const Segment& segment);

/// Spans of one length, of at most `largest`, that cover `whole`. Throws Error if the halos fill them.
std::vector<TileSpan> spans_along(int whole, int halo, int largest);

/// In tiles of at most `largest`, halo included, which together give the same result. Throws Error, naming
/// the filter, if one does not state its @reach.
TiledPlan split_into_tiles(const Plan& whole, Size largest, FusedFilters& fused);

/// The largest size at which the plan fits the device, by halving; the picture's own if it cannot be tiled.
Size tile_size(const Plan& whole);

/// Across its longer side.
Size halved(Size size);

}  // namespace klens
