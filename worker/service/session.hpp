#pragma once

#include "protocol/connection.hpp"
#include "sharing/gl_context.hpp"
#include "sharing/texture_pool.hpp"

namespace klens {

namespace capture {
class Replayer;
class LaunchDebugger;
}  // namespace capture
namespace debug {
class StageDebugger;
}

enum class WorkerKind : std::uint8_t {
    Process,
    Thread,  ///< Of the window's process, with a GL context that shares the window's textures.
};

/// A worker's use of OpenCL: it carries out each request, and blocks until that is done. They throw Error,
/// SharingError or Cancelled.
class Session {
public:
    Session(Connection& connection, WorkerKind kind);

    Done handle(const request::Configure& request);
    LinkSummary handle(const request::Open& request);
    reply::Presented handle(const request::Present& request);
    Filtered handle(const request::Render& request);
    reply::Text handle(const request::Audit& request);
    Verdict handle(const request::Compare& request);
    TuningProgress handle(const request::Tune& request);
    Trial handle(const request::Score& request);
    reply::Text handle(const request::Report& request);
    reply::Code handle(const request::Code& request);
    reply::Platforms handle(const request::Inspect& request);
    RouteCheck handle(const request::CheckRoute& request);
    DeviceBenchmark handle(const request::TimeDevice& request);
    DeviceRates handle(const request::Rates& request);
    // In session_debugging.cpp.
    Done handle(const request::CheckStage& request);
    debug::Answer handle(const request::Debug& request);
    // In session_captures.cpp.
    reply::Replayed handle(const request::Replay& request);
    reply::Text handle(const request::CompareLaunch& request);
    Done handle(const request::CheckLaunch& request);
    debug::Answer handle(const request::DebugLaunch& request);

    /// Whether a device in use takes no more work.
    [[nodiscard]] bool has_lost_device() const;

private:
    /// A view computed on another device, and brought to the host.
    struct OtherDevice {
        std::unique_ptr<Runner> runner;
        View view;
        std::shared_ptr<const Image> result;
        std::vector<PassTiming> passes;
    };

    const std::vector<Device>& devices();
    Presenter& presenter();
    LinkSetting link_setting();
    void need_gl();
    capture::Replayer& replayer(const request::CaptureFile& file);
    CheckListener check_listener();
    [[nodiscard]] std::function<bool()> cancelled() const;
    /// Returns FLIP's map, if it is wanted and can be had.
    std::optional<Surface> analyze(std::span<const Surface> sides, const AnalysisOptions& options,
                                   reply::Presented& result);
    const OtherDevice& compute_elsewhere(int device, const View& view, const RunOptions& options);

    Connection& connection_;
    WorkerKind kind_;
    ContextOptions options_;
    bool egl_ = false;
    std::vector<Device> devices_;
    // In the order of their dependence.
    std::optional<GlfwLibrary> glfw_;
    std::optional<HiddenContext> gl_;
    std::optional<TexturePool> own_textures_;
    std::unique_ptr<TextureHost> parent_textures_;
    std::unique_ptr<Presenter> presenter_;
    std::unique_ptr<Analyzer> analyzer_;
    std::unique_ptr<TuningJob> tuning_;
    std::unique_ptr<Scorer> scorer_;
    std::map<int, OtherDevice> other_devices_;
    request::CaptureFile replayed_;
    std::shared_ptr<capture::Replayer> replayer_;
    /// By device: the first for what is debugged, and the second for what that is compared with.
    std::array<std::pair<int, std::shared_ptr<debug::StageDebugger>>, 2> debuggers_;
    std::array<std::shared_ptr<capture::LaunchDebugger>, 2> launch_debuggers_;
};

/// Answers requests until the parent closes the connection.
void serve_requests(Connection& connection, WorkerKind kind);

/// The whole life of a program that was started with `worker_flag`. Returns its exit status.
int run_worker();

}  // namespace klens
