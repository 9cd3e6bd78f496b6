#pragma once

#include <condition_variable>
#include <thread>

#include "backend/callback_queue.hpp"
#include "model/model.hpp"

namespace klens {

/// Moves the model's picture through its frames. For a video that means decoding a frame ahead on a thread of
/// its own. Every frame of a file is shown, so a slow chain slows the playing. A camera's frames are dropped
/// instead.
class Player {
public:
    Player(Model& model, CallbackQueue& callbacks);
    ~Player();

    /// Returns when to call it again, unless a callback comes first.
    std::optional<Clock::time_point> poll();

private:
    struct FrameRequest {
        std::filesystem::path path;
        std::int64_t frame = 0;

        bool operator==(const FrameRequest&) const = default;
    };

    struct Fetched {
        std::optional<VideoFrame> frame;
        std::int64_t count = 0;  ///< Of the video's frames, as far as it is now known.
        std::string error;
    };

    void ask_for(const std::optional<FrameRequest>& request);
    void receive(const FrameRequest& request, const Fetched& fetched);
    std::optional<Clock::time_point> poll_still();
    /// Whether the next frame's time has come.
    bool is_due(double seconds_after_last);
    void show();
    void count_frame();
    void serve();
    Fetched fetch(const FrameRequest& request);

    // The window's thread.
    Model& model_;
    CallbackQueue& callbacks_;
    std::optional<FrameRequest> awaited_;
    std::optional<FrameRequest> fetched_;
    VideoFrame fetched_frame_;
    Clock::time_point shown_at_;  ///< When the frame on show was due.
    Clock::time_point due_;
    Clock::time_point counting_since_;
    int counted_ = 0;
    std::int64_t step_back_ = 1;  ///< How far to go back when a seek ends beyond the last frame.

    // The decoding thread.
    std::optional<VideoReader> reader_;
    std::filesystem::path reading_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::optional<FrameRequest> request_;
    std::atomic<bool> wanted_ = false;  ///< A video is on show.
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace klens
