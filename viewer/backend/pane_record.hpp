#pragma once

#include "backend/device_link.hpp"

namespace klens {

struct FailureCause {
    enum class Kind : std::uint8_t { Error, Crash, Stop };
    Kind kind = Kind::Error;
    std::string text;
};

/// A pane as it was last shown in full.
struct GoodPane {
    PaneRequest pane;
    std::shared_ptr<const Texture> texture;
    std::vector<PassTiming> passes;
};

struct PaneFailure {
    PaneRequest pane;
    FailureCause cause;
    /// With the last good build of each file. If it is empty, `kept` or the picture is shown.
    Chain stand_in;
    std::optional<GoodPane> kept;

    [[nodiscard]] std::string message(bool interactive) const;
};

/// Which panes have failed, and what last ran well, from which their stand-ins are made.
class PaneRecord {
public:
    [[nodiscard]] bool has_failures() const { return !failures_.empty(); }
    /// Null if it has not failed.
    [[nodiscard]] const PaneFailure* failure_of(const PaneRequest& pane) const;
    /// Its own, or its stand-in's.
    [[nodiscard]] Chain chain_to_run(const PaneRequest& pane) const;
    /// Those that may have caused a failure: the ones that are new, or else all that run a chain.
    [[nodiscard]] std::vector<PaneRequest> suspects_among(std::vector<PaneRequest> suspects) const;
    /// Sets the frame's error, and the code to blame for it.
    void report_failures(Frame& frame, bool interactive) const;

    /// All others are tried again.
    void keep_failures_of(const std::vector<PaneRequest>& panes);
    void record_failure(const PaneRequest& pane, const FailureCause& cause);
    /// Records a crash for each pane that was waiting for a build.
    void blame_background_builds(const std::string& cause);
    /// Also notes in the frame which filters ran.
    void remember_good_panes(Frame& frame);

private:
    [[nodiscard]] std::set<std::string> code_to_blame(const PaneFailure& failure) const;

    std::vector<PaneFailure> failures_;
    std::vector<GoodPane> good_panes_;
    /// The last version of each file that ran, by path and kernel.
    std::map<std::pair<std::string, std::string>, std::shared_ptr<const Filter>> good_builds_;
    std::set<std::string> good_code_;  ///< The digests of filters that have run.
};

}  // namespace klens
