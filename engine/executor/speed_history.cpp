#include "executor/speed_history.hpp"

#include <algorithm>
#include <cmath>

namespace klens {

bool SpeedHistory::Record::shows_quick(const Workload& other) const {
    if (other.switches != workload.switches || other.magnitudes.size() != workload.magnitudes.size())
        return false;
    double factor = std::max(other.pixels / workload.pixels, 1.0);
    for (std::size_t i = 0; i < other.magnitudes.size(); ++i) {
        const double ratio = (std::abs(other.magnitudes[i]) + 0.1) / (std::abs(workload.magnitudes[i]) + 0.1);
        factor *= std::pow(std::max(ratio, 1 / ratio), 2);
    }
    return time * factor < slow_kernel;
}

Speed SpeedHistory::predict(const Workload& workload) const {
    const auto known = records_.find(workload.kernel);
    if (known == records_.end()) return Speed::Unknown;
    for (const Record& record : known->second) {
        if (record.shows_quick(workload)) return Speed::Quick;
        if (record.workload == workload) return Speed::Slow;
    }
    return known->second.front().time < slow_kernel ? Speed::Unknown : Speed::Slow;
}

void SpeedHistory::record(const Workload& workload, Milliseconds time) {
    // Enough for each stage of the longest chain to find its own.
    constexpr std::size_t most_records = 1024;
    constexpr std::size_t most_kernels = 1024;
    if (records_.size() > most_kernels) records_.clear();
    std::deque<Record>& records = records_[workload.kernel];
    if (time >= slow_kernel) {
        std::erase_if(records, [&](const Record& record) { return record.shows_quick(workload); });
    }
    if (!records.empty() && records.front().workload == workload) records.pop_front();
    records.push_front({workload, time});
    if (records.size() > most_records) records.pop_back();
}

}  // namespace klens
