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
        Video video;
        std::int64_t frame = 0;

        bool operator==(const FrameRequest&) const = default;
    };

    void ask_for(const std::optional<FrameRequest>& request);
    void receive(const FrameRequest& request, const std::shared_ptr<const Image>& image,
                 const std::string& error);
    std::optional<Clock::time_point> poll_still();
    /// Whether the next frame's time has come.
    bool is_due(double rate);
    void show();
    void count_frame();
    void serve();
    std::shared_ptr<const Image> fetch(const FrameRequest& request);

    // The window's thread.
    Model& model_;
    CallbackQueue& callbacks_;
    std::optional<FrameRequest> awaited_;
    std::optional<FrameRequest> fetched_;
    std::shared_ptr<const Image> fetched_image_;
    Clock::time_point due_;
    Clock::time_point counting_since_;
    int counted_ = 0;
    std::int64_t step_back_ = 1;  ///< How far to go back when a seek ends beyond the last frame.

    // The decoding thread.
    std::optional<VideoReader> reader_;
    Video reading_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::optional<FrameRequest> request_;
    std::atomic<bool> wanted_ = false;  ///< A video is on show.
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace klens
