#pragma once

#include "analysis/device_rates.hpp"
#include "model/builds.hpp"
#include "model/inspection.hpp"
#include "model/playback.hpp"
#include "model/printed.hpp"
#include "model/scoring.hpp"
#include "model/study.hpp"
#include "model/timing_log.hpp"

namespace klens {

/// A stage's compiled code, as it was last asked for.
struct CodeListing {
    CodeSubject subject;
    std::vector<std::string> lines;
    std::optional<std::vector<std::string>> changes;  ///< From the earlier build, if there is one.
    std::string error;
};

/// What a closer look at the users' kernels' results has found.
struct Audit {
    View view;
    std::string warnings;
};

/// What has been computed, measured or found out.
struct Results {
    std::shared_ptr<const Frame> frame;
    std::optional<Clock::time_point> busy_since;
    std::optional<Progress> progress;
    TimingLog timings;
    std::vector<Build> builds;
    Study study;
    Scoreboard scoreboard;
    Fitting fitting;
    std::optional<CodeListing> code;
    Audit audit;
    Printed printed;
    std::map<std::filesystem::path, std::string> file_faults;  ///< Why a saved file was not taken up.
    /// What saved files have included, even in versions that were not taken up.
    std::map<std::filesystem::path, std::vector<std::string>> awaited_headers;
    std::map<int, std::optional<DeviceRates>> rates;  ///< By device index; unset until they are measured.
    Inspection inspection;
    std::optional<ExportProgress> exporting;
};

}  // namespace klens
