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
    const FrameRequest next{video, playback.sought.value_or(model_.document.picture.frame + 1)};
    if (!playback.playing && !playback.sought) return std::nullopt;
    if (fetched_ != next) {
        // A drag along the bar shows what it can, instead of starting FFmpeg for every place.
        if (!awaited_) ask_for(next);
        return std::nullopt;
    }
    if (!may_advance(model_)) return std::nullopt;
    if (!playback.sought && !live && !is_due(video.rate)) return due_;
    playback.sought.reset();
    show();
    if (playback.playing) ask_for(FrameRequest{video, next.frame + 1});
    return std::nullopt;
}

std::optional<Clock::time_point> Player::poll_still() {
    if (wanted_) ask_for(std::nullopt);
    if (!model_.view.playback.playing || !may_advance(model_)) return std::nullopt;
    if (is_due(FrameTime().rate)) {
        go_to_frame(model_, model_.document.picture.frame + 1);
        count_frame();
    }
    return due_;
}

bool Player::is_due(double rate) {
    const Clock::time_point now = Clock::now();
    if (now < due_) return false;
    const auto interval =
        std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(1 / rate));
    due_ = (now - due_ > interval ? now : due_) + interval;
    return true;
}

void Player::show() {
    model_.document.picture.image = std::exchange(fetched_image_, nullptr);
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
    fetched_image_.reset();
    changed_.notify_one();
}

void Player::receive(const FrameRequest& request, const std::shared_ptr<const Image>& image,
                     const std::string& error) {
    if (awaited_ != request) return;
    awaited_.reset();
    Picture& picture = model_.document.picture;
    Playback& playback = model_.view.playback;
    if (picture.video != request.video) return;
    if (image) {
        step_back_ = 1;
        fetched_ = request;
        fetched_image_ = image;
        if (playback.sought && playback.sought != request.frame && !model_.results.busy_since) show();
    } else if (!error.empty() || is_camera(picture.path) || request.frame == 0) {
        model_.view.notice = {error.empty() ? "No more frames come from " + picture.name() : error, true};
        playback = {};
    } else {
        // Its stated length was too long, or unknown.
        picture.video->frames = request.frame;
        if (playback.sought)
            playback.sought = std::clamp<std::int64_t>(
                request.frame - std::exchange(step_back_, 2 * step_back_), 0, *playback.sought);
        if (!playback.sought && playback.playing) playback.sought = 0;
        if (picture.video->frames == 1) playback = {};
    }
}

std::shared_ptr<const Image> Player::fetch(const FrameRequest& request) {
    constexpr std::int64_t most_skipped = 20;  // Beyond that, starting anew is quicker.
    const bool live = is_camera(request.video.path);
    const std::int64_t ahead = reader_ && !live ? request.frame - reader_->position() : 0;
    if (!reader_ || reading_.path != request.video.path || ahead < 0 || ahead > most_skipped) {
        reader_.reset();  // A camera takes one reader at a time.
        reader_.emplace(reading_ = request.video, request.frame, [this] { return !wanted_; });
    }
    std::optional<Image> frame = reader_->read();
    while (frame && !live && reader_->position() <= request.frame) frame = reader_->read();
    if (frame) return std::make_shared<const Image>(std::move(*frame));
    reader_.reset();
    return nullptr;
}

void Player::serve() {
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] {
            return stopping_ || request_ || (reader_ && (!wanted_ || is_camera(reading_.path)));
        });
        if (stopping_) return;
        const std::optional<FrameRequest> request = std::exchange(request_, std::nullopt);
        lock.unlock();
        std::shared_ptr<const Image> image;
        std::string failure;
        try {
            // A camera's frames must not queue up while nobody takes them.
            if (wanted_) image = fetch(request.value_or(FrameRequest{reading_}));
        } catch (const std::exception& error) {
            failure = describe(error);
        }
        if (!image) reader_.reset();
        if (request) callbacks_.post([this, request, image, failure] { receive(*request, image, failure); });
    }
}

}  // namespace klens
