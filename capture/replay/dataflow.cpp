#include "replay/dataflow.hpp"

#include <deque>

namespace klens::capture {
namespace {

/// The latest writes to each allocation.
class Writes {
public:
    [[nodiscard]] std::optional<Producer> latest(const Box& box) {
        for (const auto& [written, producer] : writes_[box.allocation]) {
            // The host's write hides what came before only if it covers all of the box.
            if (written.overlaps(box) && (producer || covers(written, box))) return producer;
        }
        return std::nullopt;
    }

    void add(const Box& box, const std::optional<Producer>& producer) {
        auto& list = writes_[box.allocation];
        std::erase_if(list, [&](const auto& old) { return covers(box, old.first); });
        list.emplace_front(box, producer);
        if (list.size() > 256) list.pop_back();
    }

private:
    static bool covers(const Box& outer, const Box& inner) {
        return outer.offset <= inner.offset && outer.end() >= inner.end();
    }

    std::map<Id, std::deque<std::pair<Box, std::optional<Producer>>>> writes_;
};

/// Whether the program has rewritten it between the two, with no transfer.
bool is_rewritten(const Recording& recording, const Producer& producer, const argument::Memory& memory) {
    const RecordedLaunch& writer = recording.launches[producer.launch];
    return !producer.through_copy && writer.memory(producer.argument)->box == memory.box &&
           writer.after[producer.argument] != memory.before;
}

}  // namespace

std::vector<std::vector<std::optional<Producer>>> find_producers(const Recording& recording) {
    std::vector<std::vector<std::optional<Producer>>> producers;
    Writes writes;
    auto transfer = recording.transfers.begin();
    for (const RecordedLaunch& launch : recording.launches) {
        const std::size_t index = producers.size();
        for (; transfer != recording.transfers.end() && transfer->launches_before <= index; ++transfer) {
            std::optional<Producer> source = transfer->from ? writes.latest(*transfer->from) : std::nullopt;
            if (source) source->through_copy = true;
            if (transfer->overwrites()) writes.add(transfer->box, source);
        }
        auto& own = producers.emplace_back(launch.arguments.size());
        for (std::size_t i = 0; i < own.size(); ++i) {
            if (launch.memory(i) != nullptr) own[i] = writes.latest(launch.memory(i)->box);
            if (own[i] && is_rewritten(recording, *own[i], *launch.memory(i))) own[i].reset();
        }
        for (std::size_t i = 0; i < own.size(); ++i) {
            if (launch.changed(i)) writes.add(launch.memory(i)->box, Producer{index, i});
        }
    }
    return producers;
}

}  // namespace klens::capture
