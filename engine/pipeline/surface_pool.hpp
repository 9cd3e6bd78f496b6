#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "pipeline/surface.hpp"

namespace klens {

/// Lends out surfaces, and takes each back when its last borrower lets go. The queue is in order, so
/// one that is let go may be lent again while kernels that use it are still waiting to run.
class SurfacePool {
public:
    std::shared_ptr<const Surface> borrow(const Context& context, const Layout& layout) {
        auto slot = std::ranges::find_if(
            slots_, [&](const Slot& s) { return s.is_free() && s.surface->layout == layout; });
        if (slot == slots_.end()) {
            std::erase_if(
                slots_, [&](const Slot& s) { return s.is_free() && s.surface->layout.size != layout.size; });
            slot = slots_.insert(slots_.end(), {std::make_shared<Surface>(make_surface(context, layout))});
        }
        slot->idle_runs = 0;
        return slot->surface;
    }

    /// Frees what the last few runs did not need.
    void end_run() {
        constexpr int patience = 4;
        for (Slot& slot : slots_) slot.idle_runs = slot.is_free() ? slot.idle_runs + 1 : 0;
        std::erase_if(slots_, [](const Slot& slot) { return slot.idle_runs > patience; });
    }

private:
    struct Slot {
        std::shared_ptr<const Surface> surface;
        int idle_runs = 0;

        [[nodiscard]] bool is_free() const { return surface.use_count() == 1; }
    };
    std::vector<Slot> slots_;
};

}  // namespace klens
