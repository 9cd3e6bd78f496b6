#include "plan/tiling.hpp"

#include <fmt/format.h>

#include <cmath>

#include "plan/planner.hpp"

namespace klens {
namespace {

/// Throws Error if it cannot be tiled.
double reach_of(const Stage& stage, const Evaluation& evaluation) {
    const Filter& filter = *stage.filter;
    const double reach = filter.reach ? (*filter.reach)(evaluation.variables) : -1;
    const bool takes_picture =
        std::ranges::count(filter.parameters, ParameterKind::Picture, &Parameter::kind) != 0;
    if (filter.remembers())
        throw Error(fmt::format("{} cannot run in tiles, since it remembers whole frames", filter.name));
    if (reach >= 0 && evaluation.result.size == evaluation.input.size && !takes_picture &&
        std::ranges::none_of(filter.passes, &Pass::shows_array))
        return std::ceil(reach);
    const bool could_say = !filter.reach && !filter.is_built_in();
    throw Error(fmt::format("{} cannot run in tiles, since {}", filter.name,
                            could_say ? "its reach is unknown; if each pixel depends only on those within "
                                        "N, put //: @reach(N) above its kernel"
                                      : "it depends on the whole picture, or on a pixel's place in it"));
}

int aligned(double reach) {
    return static_cast<int>(divide_up(static_cast<std::size_t>(std::min(reach, 1e8)), tile_alignment)) *
           tile_alignment;
}

/// Throws Error if they cannot be tiled.
int required_halo(const Plan& plan, std::span<const Segment> segments) {
    double sum = 0;
    for (const Segment& segment : segments) {
        if (!segment.taps.empty())
            throw Error(fmt::format("{} cannot run in tiles, since a picture inside it is used",
                                    plan.stages_of(segment).front().filter->name));
        for (std::size_t i = 0; i < segment.stages.size(); ++i)
            sum += reach_of(plan.stages_of(segment)[i], segment.stages[i]);
    }
    return aligned(sum);
}

/// A chain that cannot be tiled still runs whole, even if the cause is a @reach that fails with these
/// settings.
std::optional<int> known_halo(const Plan& plan, std::span<const Segment> segments) {
    try {
        return required_halo(plan, segments);
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// A CPU driver promises memory that it does not have, so no failure would tell. A picture and the chain's
/// scratch pictures may each be held in floats.
bool may_exhaust(const DeviceDescription& device, Size size) {
    constexpr std::size_t pictures = 4;
    return size.area() * pixel_bytes(Depth::F32) * pictures > device.memory_bytes;
}

Layout resized(Layout layout, Size size) {
    layout.size = size;
    if (layout.form == Form::Packed) layout.packing.pitch = size.width * layout.packing.pixel_step();
    return layout;
}

bool fits_at(const Plan& plan, Size size) {
    try {
        for (const Resource& resource : plan.resources) {
            const auto* picture = std::get_if<Layout>(&resource.shape);
            if (picture != nullptr && picture->size == plan.tasks.front().source.size)
                check_fits(plan.device, resized(*picture, size));
        }
    } catch (const TooLarge&) {
        return false;
    }
    return !may_exhaust(plan.device, size);
}

}  // namespace

std::optional<int> halo_of(const Plan& plan, const Segment& segment) {
    return known_halo(plan, {&segment, 1});
}

std::vector<TileSpan> spans_along(int whole, int halo, int largest) {
    if (largest >= whole) return {{0, whole, 0, whole}};
    // It leaves the same remainder as `whole`, so the last tile is aligned too.
    const int side = whole - aligned(whole - largest);
    const int step = (side - 2 * halo) / tile_alignment * tile_alignment;
    if (step <= 0)
        throw Error(fmt::format("tiles that fit would be smaller than the chain's reach of {} pixels", halo));
    std::vector<TileSpan> spans;
    for (int kept = 0; kept < whole; kept = spans.back().keep_to) {
        const int start = std::clamp(kept - halo, 0, whole - side);
        spans.push_back({start, side, kept, start + side == whole ? whole : start + halo + step});
    }
    return spans;
}

TiledPlan split_into_tiles(const Plan& whole, Size largest, FusedFilters& fused) {
    Task task = whole.tasks.front();
    TiledPlan tiled{.halo = required_halo(whole, whole.segments)};
    tiled.columns = spans_along(task.source.size.width, tiled.halo, largest.width);
    tiled.rows = spans_along(task.source.size.height, tiled.halo, largest.height);
    task.source.size = {tiled.columns.front().length, tiled.rows.front().length};
    tiled.plan = make_plan({std::move(task)}, whole.device, whole.options, fused);
    return tiled;
}

Size tile_size(const Plan& whole) {
    Size size = whole.tasks.front().source.size;
    if (!known_halo(whole, whole.segments)) return size;
    while (size.area() > 1 && !fits_at(whole, size)) size = halved(size);
    return size;
}

Size halved(Size size) {
    return size.width >= size.height ? Size{(size.width + 1) / 2, size.height}
                                     : Size{size.width, (size.height + 1) / 2};
}

}  // namespace klens
