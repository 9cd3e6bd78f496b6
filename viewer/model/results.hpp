#pragma once

#include "model/builds.hpp"
#include "model/inspection.hpp"
#include "model/printed.hpp"
#include "model/study.hpp"
#include "model/timing_log.hpp"

namespace klens {

/// What has been computed, measured or found out.
struct Results {
    std::shared_ptr<const Frame> frame;
    std::optional<Clock::time_point> busy_since;
    std::optional<Progress> progress;
    TimingLog timings;
    std::vector<Build> builds;
    Study study;
    Printed printed;
    std::map<std::filesystem::path, std::string> file_faults;  ///< Why a saved file was not taken up.
    /// What saved files have included, even in versions that were not taken up.
    std::map<std::filesystem::path, std::vector<std::filesystem::path>> awaited_headers;
    std::map<int, double> copy_rates;  ///< Bytes a second, by device index.
    Inspection inspection;
};

}  // namespace klens
