#pragma once

#include "backend/callback_queue.hpp"
#include "backend/spare_worker.hpp"
#include "model/capture_view.hpp"
#include "model/model.hpp"

namespace klens {

/// For one open capture: makes the pictures that its panels lack, and replays its edits.
class CaptureJobs {
public:
    CaptureJobs(Model& model, CallbackQueue& callbacks, request::Configure configuration);

    void poll();
    [[nodiscard]] bool busy() const { return is_painting_ || view_->replaying_since || is_asking_; }
    [[nodiscard]] bool serves(const std::shared_ptr<CaptureView>& view) const { return view == view_; }

private:
    /// What a replay depends on.
    struct Wanted {
        capture::Edits edits;
        std::string device;
        bool all = false;
        int reruns = 0;

        bool operator==(const Wanted&) const = default;
    };

    /// From any thread. It is dropped if this has gone meanwhile.
    void post(Callback callback);
    void in_background(std::function<Callback()> work);
    /// Returns whether it has begun to make them.
    bool poll_contents(const LaunchCard& card);
    void poll_pictures();
    void poll_replay();
    void start_replay();
    void take_outcome(const std::shared_ptr<const Replayed>& replayed);
    void end_replay(const Message& reply);
    void start_comparison();
    bool ask_debugger();
    void export_launch();

    Model& model_;
    std::shared_ptr<CaptureView> view_;
    CallbackQueue& callbacks_;
    std::shared_ptr<const bool> alive_ = std::make_shared<const bool>();
    capture::Signatures signatures_;         ///< For the background job,
    capture::Signatures replay_signatures_;  ///< and for the replay's thread.
    std::optional<Wanted> requested_;
    int generation_ = 0;
    std::size_t kept_launch_ = 0;  ///< The last replay keeps its contents, however many others there are.
    std::string failed_edit_;      ///< In the last replay.
    bool is_painting_ = false;
    bool is_asking_ = false;  ///< For a verdict, or the debugger.
    std::optional<ContentsRecipe> failed_contents_;
    std::future<void> painting_;
    SpareWorker replays_;
};

}  // namespace klens
