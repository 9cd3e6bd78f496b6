#include "pipeline/tiles.hpp"

#include <fmt/format.h>

#include <cmath>

#include "image/pixels.hpp"

namespace klens {
namespace {

/// Kernels group pixels in up to this many, and the order of a sum follows the groups.
constexpr int tile_alignment = 16;

/// Throws Error, naming the first filter that cannot be tiled.
int margin_for(const Chain& chain, Shape shape, Form form) {
    double sum = 0;
    for (const Stage& stage : chain) {
        const Filter& filter = *stage.filter;
        const double reach = filter.reach ? (*filter.reach)(evaluate_variables(stage, shape, form)) : -1;
        const Shape next = result_shape({stage}, shape, form);
        const bool takes_picture =
            std::ranges::count(filter.parameters, ParameterKind::Picture, &Parameter::kind) != 0;
        if (reach < 0 || next.size != shape.size || takes_picture) {
            const bool could_say = !filter.reach && !filter.is_built_in();
            throw Error(fmt::format("{} cannot run in tiles, since {}", filter.name,
                                    could_say
                                        ? "its reach is unknown; if each pixel depends only on those within "
                                          "N, put //: @reach(N) above its kernel"
                                        : "it depends on the whole picture, or on a pixel's place in it"));
        }
        sum += std::ceil(reach);
        shape = next;
    }
    return static_cast<int>(divide_up(static_cast<std::size_t>(std::min(sum, 1e8)), tile_alignment)) *
           tile_alignment;
}

/// A picture and the chain's scratch pictures may each be held in floats.
bool may_exhaust(const Device& device, Size size) {
    constexpr std::size_t pictures = 4;
    return size.area() * pixel_bytes(Depth::F32) * pictures >
           device.handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
}

Size halved(Size size) {
    return size.width >= size.height ? Size{(size.width + 1) / 2, size.height}
                                     : Size{size.width, (size.height + 1) / 2};
}

}  // namespace

Filtered filter_in_tiles(Runner& runner, const Image& picture, const Chain& chain, Size largest) {
    const Size whole = picture.size();
    const Shape shape{whole, picture.depth()};
    const int margin = margin_for(chain, shape, runner.context().form);
    const auto stride = [&](int most, int side) {
        return most >= side ? side : (most - 2 * margin) / tile_alignment * tile_alignment;
    };
    const Size step{stride(largest.width, whole.width), stride(largest.height, whole.height)};
    if (step.width <= 0 || step.height <= 0)
        throw Error(
            fmt::format("tiles that fit would be smaller than the chain's reach of {} pixels", margin));

    Filtered result{Image(whole, result_shape(chain, shape, runner.context().form).depth)};
    result.picture.set_profile(picture.profile());
    const bool opaque = is_opaque(picture);
    for (int y = 0; y < whole.height; y += step.height) {
        for (int x = 0; x < whole.width; x += step.width) {
            const int left = std::max(x - margin, 0);
            const int top = std::max(y - margin, 0);
            Image tile({std::min(x + step.width + margin, whole.width) - left,
                        std::min(y + step.height + margin, whole.height) - top},
                       picture.depth());
            copy_part(picture, left, top, tile, 0, 0, tile.size());
            runner.load(tile, opaque);
            const RunReport report = runner.run(chain);
            result.report.passes.insert(result.report.passes.end(), report.passes.begin(),
                                        report.passes.end());
            copy_part(runner.result(), x - left, y - top, result.picture, x, y,
                      {std::min(step.width, whole.width - x), std::min(step.height, whole.height - y)});
        }
    }
    return result;
}

Filtered filter_any_size(Runner& runner, const Image& picture, const Chain& chain, RunOptions options) {
    const Context& context = runner.context();
    Size size = picture.size();
    // A CPU driver promises memory that it does not have, so no failure would tell.
    const auto has_reach = [](const Stage& stage) { return stage.filter->reach.has_value(); };
    try {
        if (may_exhaust(context.device, size) && std::ranges::all_of(chain, has_reach)) {
            margin_for(chain, {size, picture.depth()}, context.form);
            while (may_exhaust(context.device, size)) size = halved(size);
        }
    } catch (const Error&) {
        size = picture.size();  // It may yet fit whole.
    }
    for (std::string cause;; size = halved(size)) {
        try {
            if (size != picture.size()) return filter_in_tiles(runner, picture, chain, size);
            runner.load(picture);
            RunReport report = runner.run(chain, options);
            return {runner.result(), std::move(report)};
        } catch (const TooLarge& error) {
            if (cause.empty()) cause = error.what();
        } catch (const cl::Error& error) {
            if (!reports_no_memory(error)) throw;
            if (cause.empty()) cause = describe(error);
        } catch (const Error& error) {
            if (cause.empty()) throw;
            throw Error(fmt::format("{}; and {}", cause, error.what()));
        }
        if (size.area() == 1) throw Error(cause);
    }
}

}  // namespace klens
