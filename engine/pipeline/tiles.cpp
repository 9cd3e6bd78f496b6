#include "pipeline/tiles.hpp"

#include <fmt/format.h>

#include "image/pixels.hpp"
#include "plan/strips.hpp"

namespace klens {
namespace {

const Plan& plan_whole(Runner& runner, const Image& picture, Traits traits, const Chain& chain,
                       const RunOptions& options) {
    return runner.pipeline().prepare(
        {task_for(runner.context().description, {picture.size(), picture.depth()}, traits, chain)}, options);
}

/// If `disposable` is set it is `picture`, which is then freed while the device has it, until `restore` is
/// asked for it.
Filtered filter_whole_or_tiled(Runner& runner, const Image& picture, const Chain& chain,
                               const RunOptions& options, Image* disposable = nullptr,
                               const std::function<Image()>& restore = {}) {
    const Traits traits = traits_of(picture);
    const Size whole = picture.size();
    std::optional<std::string> cause;
    for (Size size = tile_size(plan_whole(runner, picture, traits, chain, options));; size = halved(size)) {
        try {
            if (picture.size() != whole) *disposable = restore();
            if (size != whole) return filter_in_tiles(runner, picture, chain, size);
            runner.load(picture, traits);
            if (disposable != nullptr) *disposable = {};
            RunReport report = runner.run(chain, options);
            return {runner.result(), std::move(report)};
        } catch (const TooLarge& error) {
            cause = cause.value_or(error.what());
        } catch (const cl::Error& error) {
            if (!reports_no_memory(error)) throw;
            cause = cause.value_or(describe(error));
        } catch (const Error& error) {
            if (!cause) throw;
            throw Error(fmt::format("{}; and {}", *cause, error.what()));
        }
        if (size.area() == 1) throw Error(*cause);
    }
}

}  // namespace

Filtered filter_in_tiles(Runner& runner, const Image& picture, const Chain& chain, Size largest) {
    const Traits traits = traits_of(picture);
    const TiledPlan tiled = split_into_tiles(plan_whole(runner, picture, traits, chain, {}), largest,
                                             runner.pipeline().fused_filters());
    Filtered result{Image(picture.size(), tiled.plan.task_resources[0].result.depth)};
    result.picture.set_profile(picture.profile());
    Image tile(tiled.plan.tasks[0].source.size, picture.depth());
    tile.set_profile(picture.profile());
    for (const TileSpan& row : tiled.rows) {
        for (const TileSpan& column : tiled.columns) {
            copy_part(picture, column.start, row.start, tile, 0, 0, tile.size());
            runner.load(tile, traits);
            const RunReport report = runner.run(chain);
            result.report.passes.insert(result.report.passes.end(), report.passes.begin(),
                                        report.passes.end());
            copy_part(runner.result(), column.keep_from - column.start, row.keep_from - row.start,
                      result.picture, column.keep_from, row.keep_from,
                      {column.keep_to - column.keep_from, row.keep_to - row.keep_from});
        }
    }
    return result;
}

Filtered filter_any_size(Runner& runner, const Image& picture, const Chain& chain,
                         const RunOptions& options) {
    return filter_whole_or_tiled(runner, picture, chain, options);
}

Filtered filter_any_size(Runner& runner, Image&& picture, const Chain& chain, RunOptions options,
                         const std::function<Image()>& read_again) {
    options.strip_bytes = strip_bytes_for(runner.context().description);
    options.releases_source = read_again && std::ranges::all_of(chain, [](const Stage& stage) {
                                  return stage.filter->is_built_in();
                              });
    return filter_whole_or_tiled(runner, picture, chain, options, &picture,
                                 [&] { return options.releases_source ? read_again() : runner.source(); });
}

Filtered render(const std::shared_ptr<KernelCache>& kernels, const View& view) {
    if (view.chain.empty()) return {*view.picture};
    Runner runner(kernels);
    return filter_any_size(runner, *view.picture, view.chain, {.moment = view.moment});
}

}  // namespace klens
