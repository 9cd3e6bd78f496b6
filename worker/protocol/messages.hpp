#pragma once

#include <variant>

#include "analysis/analyzer.hpp"
#include "analysis/benchmark.hpp"
#include "analysis/checks.hpp"
#include "analysis/device_rates.hpp"
#include "analysis/score_report.hpp"
#include "analysis/tuning_job.hpp"
#include "debugger/answer.hpp"
#include "device/report.hpp"
#include "pipeline/tiles.hpp"
#include "replay/debugged_launch.hpp"
#include "sharing/sharing_check.hpp"

// All that a worker and its parent say to each other. The parent sends one request and waits for its reply,
// or for a Failure. Meanwhile the worker may send notices, and calls on the parent's textures.
namespace klens {

struct Done {};

struct Failure {
    enum class Kind : std::uint8_t {
        Error,
        Usage,
        Cancelled,
        TooLarge,
        Sharing,     ///< The route has failed; another may work.
        DeviceLost,  ///< The worker is of no more use.
        Reported,    ///< A command has said so itself.
    };

    Kind kind = Kind::Error;
    std::string message;
};

namespace reply {

struct Presented {
    Presentation presentation;
    std::optional<Metrics> metrics;
    std::vector<Histogram> histograms;
    std::optional<TextureId> flip_map;
};

struct Platforms {
    std::vector<PlatformReport> platforms;
};

struct Text {
    std::string text;
};

struct Code {
    std::string listing;
    std::optional<std::string> difference;  ///< From the earlier build's, if one was named.
};

struct Replayed {
    std::string device;
    std::vector<DeviceSummary> devices;
};

struct Number {
    double value = 0;
};

}  // namespace reply

namespace request {

/// It comes first.
struct Configure {
    using Reply = Done;
    std::optional<Form> form;
    std::optional<std::filesystem::path> cache_directory;
    std::optional<std::filesystem::path> tuning_directory;
    bool egl = false;  ///< For a GL context of the worker's own.
    bool native_images = false;
};

/// Chooses the device and route for what follows. After a failure the old ones stay. A worker process may
/// answer with Route::InProcess, which only a worker thread can then take.
struct Open {
    using Reply = LinkSummary;
    std::string device;  ///< As for `--device`.
    Routes routes;
    std::vector<Refusal> refused;
    /// What an earlier worker answered. It is taken with no trial.
    std::optional<LinkSummary> known;
};

struct PaneJob {
    View view;
    std::optional<int> other_device;  ///< Compute it there instead, and copy it over.
};

struct Present {
    using Reply = reply::Presented;
    std::vector<PaneJob> panes;
    std::vector<TextureId> held;  ///< Not to be written.
    bool interactive = false;     ///< These three are as in RunOptions.
    bool recompute = false;
    bool apart = false;
    bool analyze = false;           ///< Wants metrics and histograms of the first two panes.
    std::optional<Region> visible;  ///< As in RunControl.
    AnalysisOptions analysis;
    bool thumbnails = false;  ///< As in PlanOptions.
};

/// The view's result as `klens run` gives it.
struct Render {
    using Reply = Filtered;
    View view;
};

/// What audit_results() says of it, a sentence to a line.
struct Audit {
    using Reply = reply::Text;
    View view;
};

struct Compare {
    using Reply = Verdict;
    ComparisonJob job;
};

/// One more trial.
struct Tune {
    using Reply = TuningProgress;
    std::shared_ptr<const TuningSpec> spec;
    TuningProgress so_far;
    bool stopping = false;
};

struct Score {
    using Reply = Trial;
    std::shared_ptr<const ScoringSetup> setup;
    Candidate candidate;
};

/// The text of report_html() or scores_csv(), after complete_report().
struct Report {
    using Reply = reply::Text;
    ScoreReport report;
    PaneJob reference;
    std::vector<PaneJob> views;
    bool as_csv = false;
};

/// The compiled code of a stage, for such an input.
struct Code {
    using Reply = reply::Code;
    Stage stage;
    std::optional<Stage> earlier;
    Shape input;
    bool opaque = false;
};

struct Inspect {
    using Reply = reply::Platforms;
};

struct CheckRoute {
    using Reply = RouteCheck;
    int device = 0;
    Route route = Route::Copy;
};

struct TimeDevice {
    using Reply = DeviceBenchmark;
    int device = 0;
    View view;
};

struct Rates {
    using Reply = DeviceRates;
    int device = 0;
};

/// About the last stage of the view's chain.
struct Debug {
    using Reply = debug::Answer;
    View view;
    debug::Question question;
    /// Whose trace is compared with it, and what that is called.
    std::optional<PaneJob> other;
    std::string other_name;
    std::optional<int> device;  ///< For a worker that has none open.
};

/// Who looks for the faults of a stage or a launch.
enum class Checker : std::uint8_t {
    Plain,
    Debugger,
    DebuggerAfterLoss,  ///< The plain kernel has crashed or hung.
    Oclgrind,           ///< The worker runs under it.
};

/// What `klens check` tries. Its findings come as notices.
struct CheckStage {
    using Reply = Done;
    Stage stage;
    std::string device;
    Checker checker = Checker::Plain;
};

/// The worker keeps it open for the next request.
struct CaptureFile {
    std::filesystem::path path;
    std::string device;

    bool operator==(const CaptureFile&) const = default;
};

/// Each capture::Outcome comes as a notice.
struct Replay {
    using Reply = reply::Replayed;
    CaptureFile file;
    capture::ReplayOptions options;
};

/// The edit's speed, as capture::compare_edit() finds it.
struct CompareLaunch {
    using Reply = reply::Text;
    CaptureFile file;
    std::size_t launch = 0;
    capture::Edits edits;
};

/// As CheckStage.
struct CheckLaunch {
    using Reply = Done;
    CaptureFile file;
    std::size_t launch = 0;
    capture::Edits edits;
    Checker checker = Checker::Plain;
};

/// A trace of an edited launch is compared with the recorded kernel's.
struct DebugLaunch {
    using Reply = debug::Answer;
    CaptureFile file;
    capture::DebuggedLaunch launch;
    debug::Question question;
};

}  // namespace request

/// These need no answer.
namespace notice {

struct Progress {
    std::string kernel;
    double share = 0;
};

/// An interactive Present is worth repeating. It may come at any time.
struct BuildsReady {};

/// A driver may crash in this trial.
struct Trying {
    DeviceSummary device;
    Route route = Route::Copy;
};

struct Checking {
    std::string where;  ///< As in CheckListener.
};

/// A command has taken input or given output that it could not take or give again.
struct NoRetry {};

/// A batch has come to this picture.
struct NextInput {
    std::string name;
};

struct ReleaseTexture {
    TextureId id{};
};

}  // namespace notice

/// As in TextureHost. The parent answers each.
namespace call {

struct AllocateTexture {
    using Reply = TextureHandle;
    TextureSpec spec;
};

struct UploadTexture {
    using Reply = reply::Number;
    TextureId id{};
};

struct ReadTexture {
    using Reply = Image;
    TextureId id{};
};

}  // namespace call

using Message =
    std::variant<Done, Failure, Image, Filtered, LinkSummary, Verdict, TuningProgress, Trial, DeviceBenchmark,
                 DeviceRates, RouteCheck, TextureHandle, Finding, reply::Presented, reply::Platforms,
                 reply::Text, reply::Code, reply::Number, reply::Replayed, request::Configure, request::Open,
                 request::Present, request::Render, request::Audit, request::Compare, request::Tune,
                 request::Score, request::Report, request::Code, request::Inspect, request::CheckRoute,
                 request::TimeDevice, request::Rates, request::CheckStage, request::Replay,
                 request::CompareLaunch, request::CheckLaunch, request::Debug, request::DebugLaunch,
                 debug::Answer, capture::Outcome, notice::Progress, notice::BuildsReady, notice::Trying,
                 notice::Checking, notice::NoRetry, notice::NextInput, notice::ReleaseTexture,
                 call::AllocateTexture, call::UploadTexture, call::ReadTexture>;

/// For the exception that is being handled.
Failure current_failure();

/// The other way: throws Error, UsageError, TooLarge, SharingError or Cancelled.
[[noreturn]] void throw_failure(const Failure& failure);

}  // namespace klens
