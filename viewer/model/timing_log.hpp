#pragma once

#include <deque>
#include <map>

#include "model/frame.hpp"

namespace klens {

/// The timings of one update. It holds no pictures, so many can be kept.
struct Update {
    struct Pass {
        std::string label;    ///< The pass's name, with its pane's where several panes have passes.
        std::string caption;  ///< The same for a narrow column: the name first, and no pane's settings.
        std::string key;      ///< The same from one update to the next, while the chain keeps its shape.
        std::string setup;    ///< All that its time depends on.
        bool other_device = false;
        PassTiming timing;
        std::optional<StageId> stage;  ///< Its own, or the last of those that it fuses.
    };

    std::vector<Pass> passes;
    std::string device;
    bool shared = false;
    TransportTimes transport;
    std::size_t host_copy_bytes = 0;
    Clock::time_point requested;
    Clock::time_point enqueued;
    Milliseconds kernels{};
    Milliseconds total{};
    bool times_suspect = false;
};

struct PassStatistics {
    Milliseconds median{};  ///< Over the runs with the present setup, as is the next.
    Milliseconds p95{};
    std::size_t runs = 0;
    std::vector<float> history_ms;  ///< Oldest first, across changes of settings.
};

class TimingLog {
public:
    static constexpr std::size_t capacity = 300;

    void add(const Frame& frame);
    void forget_updates() {
        updates_.clear();
        by_stage_.clear();
    }

    [[nodiscard]] const std::deque<Update>& updates() const { return updates_; }
    /// Null before the first.
    [[nodiscard]] const Update* last() const { return updates_.empty() ? nullptr : &updates_.back(); }
    [[nodiscard]] PassStatistics statistics(const Update::Pass& pass) const;
    /// Of the stages that have run before, and did not in the last update; in the chain's order.
    [[nodiscard]] std::vector<Update::Pass> passes_left_out(const Chain& chain) const;

    /// The median cost of getting results on screen with this transport, for the present device and sizes.
    [[nodiscard]] std::optional<Milliseconds> transport_cost(bool shared) const;
    [[nodiscard]] Milliseconds last_upload() const { return last_upload_; }

private:
    std::deque<Update> updates_;
    std::map<StageId, std::vector<Update::Pass>> by_stage_;  ///< From each one's last run.
    std::string cost_setup_;
    std::map<bool, std::deque<Milliseconds>> costs_;
    Milliseconds last_upload_{};
};

}  // namespace klens
