#pragma once

#include <deque>

#include "plan/plan.hpp"
#include "support/time.hpp"

namespace klens {

/// Anything quicker runs to its end, or a dragged slider would never show a result.
inline constexpr Milliseconds slow_kernel{300};

enum class Speed : std::uint8_t { Quick, Slow, Unknown };

/// Predicts whether a launch will be slow, from earlier ones of its kernel.
class SpeedHistory {
public:
    [[nodiscard]] Speed predict(const Workload& workload) const;
    /// `time` is for the whole picture.
    void record(const Workload& workload, Milliseconds time);

private:
    struct Record {
        Workload workload;
        Milliseconds time;

        [[nodiscard]] bool shows_quick(const Workload& other) const;
    };

    std::map<std::string, std::deque<Record>> records_;  ///< By kernel, newest first.
};

}  // namespace klens
