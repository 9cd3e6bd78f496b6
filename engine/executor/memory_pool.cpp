#include "executor/memory_pool.hpp"

#include <utility>

#include "executor/transfer.hpp"
#include "support/memory.hpp"

namespace klens {
namespace {

constexpr std::size_t large_bytes = 32U << 20U;

}  // namespace

MemoryRef MemoryPool::borrow(const ResourceShape& shape) {
    auto slot = std::ranges::find_if(slots_, [&](const Slot& s) { return s.is_free() && s.shape == shape; });
    if (slot == slots_.end()) {
        // The needs have changed, so what this run has not used makes room.
        std::erase_if(slots_, [](const Slot& s) { return s.is_free() && s.idle_runs > 0; });
        make_room_for(shape);
        slot =
            slots_.insert(slots_.end(), {shape, std::make_shared<cl::Memory>(make_memory(context_, shape))});
        peak_bytes_ = std::max(peak_bytes_, bytes());
    }
    slot->idle_runs = 0;
    return slot->memory;
}

MemoryRef MemoryPool::upload(const origin::Upload& upload, const ResourceShape& shape,
                             std::size_t& moved_bytes) {
    const Attachment& content = *upload.content;
    const auto [first, end] = uploads_.equal_range(content.digest);
    auto found = std::find_if(first, end, [&](const auto& entry) {
        return entry.second.shape == shape && entry.second.record == upload.record &&
               entry.second.scale == upload.scale;
    });
    if (found == end)
        found = uploads_.emplace(content.digest, Uploaded{{shape}, upload.record, upload.scale});
    Slot& slot = found->second;
    slot.idle_runs = 0;
    if (slot.memory) return slot.memory;
    if (!content.numbers.empty())
        return slot.memory = std::make_shared<cl::Memory>(make_table(context_, upload, shape));
    Transfers transfers(context_);
    slot.memory = std::make_shared<cl::Memory>(
        transfers.upload(content.picture, std::get<Layout>(shape).channels).memory);
    moved_bytes += transfers.bytes_moved();
    return slot.memory;
}

void MemoryPool::make_room_for(const ResourceShape& shape) {
    const bool is_large = Resource{.shape = shape}.bytes() >= large_bytes;
    release_unused(is_large ? 0 : large_bytes);
    if (is_large && context_.options.saves_memory && context_.description.is_cpu) trim_heap();
}

void MemoryPool::release_unused(std::size_t least_bytes) {
    const auto goes = [&](const Slot& slot) {
        return slot.is_free() && Resource{.shape = slot.shape}.bytes() >= least_bytes;
    };
    // Until the kernels have run, the driver would keep it beside whatever comes next.
    if (context_.options.saves_memory && std::erase_if(slots_, goes) != 0) context_.queue.finish();
}

std::size_t MemoryPool::end_run() {
    constexpr int most_idle_runs = 4;
    const std::size_t held =
        context_.options.saves_memory ? std::max(std::exchange(peak_bytes_, 0), bytes()) : bytes();
    release_unused(large_bytes);
    for (Slot& slot : slots_) slot.idle_runs = slot.is_free() ? slot.idle_runs + 1 : 1;
    std::erase_if(slots_, [](const Slot& slot) { return slot.idle_runs > most_idle_runs; });
    for (auto& entry : uploads_) ++entry.second.idle_runs;
    std::erase_if(uploads_, [](const auto& entry) { return entry.second.idle_runs > most_idle_runs; });
    return held;
}

std::size_t MemoryPool::bytes() const {
    std::size_t sum = 0;
    for (const Slot& slot : slots_) sum += Resource{.shape = slot.shape}.bytes();
    return sum;
}

}  // namespace klens
