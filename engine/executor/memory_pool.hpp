#pragma once

#include <memory>

#include "executor/surface.hpp"

namespace klens {

/// Lends out device memory, and takes each piece back when its last borrower lets go. The queue is in
/// order, so one that is let go may be lent again while kernels that use it are still waiting to run.
class MemoryPool {
public:
    explicit MemoryPool(Context context) : context_(std::move(context)) {}

    MemoryRef borrow(const ResourceShape& shape);
    /// It is uploaded unless a recent run has done so; the bytes of a picture are then added to
    /// `moved_bytes`.
    MemoryRef upload(const origin::Upload& upload, const ResourceShape& shape, std::size_t& moved_bytes);
    /// With ContextOptions::saves_memory, frees the large pieces that are not lent, and waits for the queue.
    /// For a large `shape`, the small ones go too.
    void make_room_for(const ResourceShape& shape);
    /// Frees what the last few runs did not need. Returns the most bytes that this one held at once.
    std::size_t end_run();

private:
    struct Slot {
        ResourceShape shape;
        MemoryRef memory;
        int idle_runs = 0;

        [[nodiscard]] bool is_free() const { return memory.use_count() == 1; }
    };

    void release_unused(std::size_t least_bytes);
    /// Of all that it has lent or could lend.
    [[nodiscard]] std::size_t bytes() const;

    Context context_;
    std::size_t peak_bytes_ = 0;
    std::vector<Slot> slots_;
    struct Uploaded : Slot {
        Record record;
        double scale = 1;
    };
    std::multimap<std::string, Uploaded> uploads_;  ///< By digest.
};

}  // namespace klens
