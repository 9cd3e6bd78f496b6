#include "app/player.hpp"

namespace klens {

Player::Player(Model& model, CallbackQueue& callbacks)
    : model_(model), callbacks_(callbacks), thread_([this] { serve(); }) {}

Player::~Player() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
        wanted_ = false;
    }
    changed_.notify_one();
    thread_.join();
}

std::optional<Clock::time_point> Player::poll() {
    Playback& playback = model_.view.playback;
    take_step(model_);
    if (!playback.playing) counted_ = 0;
    if (!model_.document.picture.video) return poll_still();
    const Video video = *model_.document.picture.video;
    const bool live = is_camera(video.path);
    if (playback.sought == model_.document.picture.frame) playback.sought.reset();
    const FrameRequest next{video.path, playback.sought.value_or(model_.document.picture.frame + 1)};
    if (!playback.playing && !playback.sought) return std::nullopt;
    if (fetched_ != next) {
        // A drag along the bar shows what it can, instead of decoding every place.
        if (!awaited_) ask_for(next);
        return std::nullopt;
    }
    if (!may_advance(model_)) return std::nullopt;
    if (!playback.sought && !live && !is_due(fetched_frame_.seconds - model_.document.picture.seconds))
        return due_;
    playback.sought.reset();
    show();
    if (playback.playing) ask_for(FrameRequest{video.path, next.frame + 1});
    return std::nullopt;
}

std::optional<Clock::time_point> Player::poll_still() {
    if (wanted_) ask_for(std::nullopt);
    if (!model_.view.playback.playing || !may_advance(model_)) return std::nullopt;
    if (is_due(1 / FrameTime().rate)) {
        go_to_frame(model_, model_.document.picture.frame + 1);
        count_frame();
        return shown_at_;
    }
    return due_;
}

bool Player::is_due(double seconds_after_last) {
    const Clock::time_point now = Clock::now();
    const auto interval = std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(std::clamp(seconds_after_last, 0.0, 10.0)));
    due_ = shown_at_ + interval;
    if (now < due_) return false;
    shown_at_ = now - due_ > interval ? now : due_;
    return true;
}

void Player::show() {
    model_.document.picture.seconds = fetched_frame_.seconds;
    model_.document.picture.image = std::exchange(fetched_frame_, {}).image;
    go_to_frame(model_, std::exchange(fetched_, std::nullopt).value().frame);
    count_frame();
}

void Player::count_frame() {
    const Clock::time_point now = Clock::now();
    if (counted_++ == 0) counting_since_ = now;
    const std::chrono::duration<double> span = now - counting_since_;
    if (span.count() < 1) return;
    model_.view.playback.frames_a_second = (std::exchange(counted_, 1) - 1) / span.count();
    counting_since_ = now;
}

void Player::ask_for(const std::optional<FrameRequest>& request) {
    const std::lock_guard lock(mutex_);
    request_ = awaited_ = request;
    wanted_ = request.has_value();
    fetched_.reset();
    fetched_frame_ = {};
    changed_.notify_one();
}

void Player::receive(const FrameRequest& request, const Fetched& fetched) {
    if (awaited_ != request) return;
    awaited_.reset();
    Picture& picture = model_.document.picture;
    Playback& playback = model_.view.playback;
    if (!picture.video || picture.path != request.path) return;
    const std::string& error = fetched.error;
    if (fetched.frame) {
        if (request.frame < fetched.count && playback.sought) picture.video->frames = fetched.count;
        step_back_ = 1;
        fetched_ = request;
        fetched_frame_ = *fetched.frame;
        if (playback.sought && playback.sought != request.frame && !model_.results.busy_since) show();
    } else if (!error.empty() || is_camera(picture.path) || request.frame == 0) {
        model_.view.notice = {error.empty() ? "No more frames come from " + picture.name() : error, true};
        playback = {};
    } else {
        // Its stated length was too long, or unknown.
        picture.video->frames = fetched.count > 0 ? std::min(fetched.count, request.frame) : request.frame;
        if (playback.sought)
            playback.sought = std::clamp<std::int64_t>(
                picture.video->frames - std::exchange(step_back_, 2 * step_back_), 0, *playback.sought);
        if (!playback.sought && playback.playing) playback.sought = 0;
        if (picture.video->frames == 1) playback = {};
    }
}

Player::Fetched Player::fetch(const FrameRequest& request) try {
    if (!reader_ || reading_ != request.path) {
        reader_.reset();  // A camera takes one reader at a time.
        reader_.emplace(reading_ = request.path, [this] { return !wanted_; });
    }
    std::optional<VideoFrame> frame = reader_->read(request.frame);
    return {std::move(frame), reader_->known_count().value_or(0)};
} catch (const std::exception& error) {
    return {.error = describe(error)};
}

void Player::serve() {
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(
            lock, [&] { return stopping_ || request_ || (reader_ && (!wanted_ || is_camera(reading_))); });
        if (stopping_) return;
        const std::optional<FrameRequest> request = std::exchange(request_, std::nullopt);
        lock.unlock();
        // A camera's frames must not queue up while nobody takes them.
        const Fetched fetched = wanted_ ? fetch(request.value_or(FrameRequest{reading_})) : Fetched{};
        if (!fetched.frame && (!wanted_ || !fetched.error.empty() || is_camera(reading_))) reader_.reset();
        if (request) callbacks_.post([this, request, fetched] { receive(*request, fetched); });
    }
}

}  // namespace klens
