#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "pipeline/surface.hpp"

namespace klens {

/// Lends out device memory, and takes each piece back when its last borrower lets go. The queue is in
/// order, so one that is let go may be lent again while kernels that use it are still waiting to run.
template <typename Item, typename Key, Item (*make)(const Context&, const Key&)>
class Pool {
public:
    std::shared_ptr<const Item> borrow(const Context& context, const Key& key) {
        auto slot = std::ranges::find_if(slots_, [&](const Slot& s) { return s.is_free() && s.key == key; });
        if (slot == slots_.end()) {
            // The needs have changed, so what this run has not used makes room.
            std::erase_if(slots_, [](const Slot& s) { return s.is_free() && s.idle_runs > 0; });
            slot = slots_.insert(slots_.end(), {key, std::make_shared<Item>(make(context, key))});
        }
        slot->idle_runs = 0;
        return slot->item;
    }

    /// Frees what the last few runs did not need.
    void end_run() {
        constexpr int patience = 4;
        for (Slot& slot : slots_) slot.idle_runs = slot.is_free() ? slot.idle_runs + 1 : 1;
        std::erase_if(slots_, [](const Slot& slot) { return slot.idle_runs > patience; });
    }

private:
    struct Slot {
        Key key;
        std::shared_ptr<const Item> item;
        int idle_runs = 0;

        [[nodiscard]] bool is_free() const { return item.use_count() == 1; }
    };
    std::vector<Slot> slots_;
};

using SurfacePool = Pool<Surface, Layout, make_surface>;
using BufferPool = Pool<cl::Buffer, std::size_t, make_buffer>;

}  // namespace klens
