#pragma once

#include <map>
#include <memory>

#include "device/opencl.hpp"
#include "plan/plan.hpp"

namespace klens {

using MemoryRef = std::shared_ptr<const cl::Memory>;

/// What filters remember. It holds two frames of each picture or buffer, so that the latest frame can be
/// computed again. That memory is never written again, so a copy is cheap, and stays as it is.
class History {
public:
    /// What the frame before `moment` left under that name, on its own track or else on any. Null if there is
    /// none of that shape.
    [[nodiscard]] MemoryRef recall(const std::string& name, const Moment& moment,
                                   const ResourceShape& shape) const;
    /// `previous` is what recall() gave.
    void remember(const std::string& name, const Moment& moment, const ResourceShape& shape,
                  MemoryRef previous, MemoryRef next);

    /// It is still in use.
    void keep(const std::string& name, const Moment& moment);
    /// Drops what the last few runs have not kept.
    void end_run();

private:
    struct Entry {
        Moment moment;
        ResourceShape shape;
        MemoryRef previous;
        MemoryRef next;
        int idle_runs = 0;
    };

    std::map<std::pair<std::string, std::size_t>, Entry> entries_;  ///< By name and track.
};

}  // namespace klens
