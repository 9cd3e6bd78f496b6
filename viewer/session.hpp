#pragma once

#include "experiment.hpp"
#include "model/builds.hpp"
#include "model/frame.hpp"
#include "pipeline/runner.hpp"

namespace klens {

/// The viewer's use of OpenCL. It lives on the back end's thread, and every call blocks.
class Session {
public:
    /// Measurements run under `pacing`. `on_lost` hears why the device has stopped, before it is used again.
    Session(ContextOptions options, Pacing pacing, std::function<void()> on_specialized,
            std::function<void(const std::string&)> on_lost);

    /// Throws only Abandoned: failures are in the frame.
    Frame compute(const Request& request, RunOptions options);

    /// These two throw Error or Abandoned.
    Verdict hear(const Hearing& hearing);
    StudyProgress advance(const std::shared_ptr<const StudyOrder>& order, bool stopping);

    /// Throws Error before the first frame has linked a device.
    Presenter& presenter();
    [[nodiscard]] const std::vector<Device>& devices() const { return devices_; }
    [[nodiscard]] const ContextOptions& options() const { return options_; }

private:
    /// A view computed on another device, and brought to the host.
    struct Foreign {
        std::unique_ptr<Runner> runner;
        View view;
        std::shared_ptr<const Image> result;
        std::vector<PassTiming> passes;
    };

    /// A pane that failed, and is not tried again while it stays as it is.
    struct Broken {
        PaneRequest pane;
        std::string error;
        Chain stand_in;  ///< With the last good build of each file; empty if that fails too.
    };

    void find_broken(const Request& request, RunOptions options, const std::string& error_of_all);
    [[nodiscard]] Chain with_good_builds(Chain chain) const;
    void link(const Request& request);
    void outlive_device(const Request& request, const std::string& cause);
    void look_for_invisible(Frame& frame);
    const Foreign& compute_elsewhere(int device, const View& view, RunOptions options);
    void present(Frame& frame, RunOptions options);

    ContextOptions options_;
    Pacing pacing_;
    std::function<void()> on_specialized_;
    std::function<void(const std::string&)> on_lost_;
    std::vector<Device> devices_;
    std::string linked_device_;
    TransportChoice linked_transport_ = TransportChoice::Auto;
    std::unique_ptr<Presenter> presenter_;
    std::unique_ptr<Analyzer> analyzer_;
    std::unique_ptr<Experiment> experiment_;
    std::shared_ptr<const StudyOrder> interrupted_;  ///< By a change of device.
    std::map<int, Foreign> foreign_;
    std::vector<Broken> broken_;
    std::string lost_;                    ///< Why the linked device takes no more work, if it does not.
    std::set<std::string> seen_visible_;  ///< Digests of users' filters.
    /// The last version of each file that ran, by path and kernel.
    std::map<std::pair<std::filesystem::path, std::string>, std::shared_ptr<const Filter>> good_;
};

}  // namespace klens
