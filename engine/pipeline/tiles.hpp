#pragma once

#include "pipeline/runner.hpp"

namespace klens {

struct Filtered {
    Image picture;
    RunReport report;  ///< With the passes of every tile.
};

/// Filters a picture of any size. One that the device cannot hold goes in overlapping tiles, with the same
/// result. Throws Error if it needs tiles and a filter does not state its @reach.
Filtered filter_any_size(Runner& runner, const Image& picture, const Chain& chain,
                         const RunOptions& options = {});
/// The same, in less memory: on a CPU, stages run in strips. Given a way to `read_again` for tiles, a chain
/// of built-ins does not keep the picture on the device either.
Filtered filter_any_size(Runner& runner, Image&& picture, const Chain& chain, RunOptions options = {},
                         const std::function<Image()>& read_again = {});

/// In tiles that have at most this size, margins included.
Filtered filter_in_tiles(Runner& runner, const Image& picture, const Chain& chain, Size largest);

/// The view's result, as `klens run` gives it.
Filtered render(const std::shared_ptr<KernelCache>& kernels, const View& view);

}  // namespace klens
