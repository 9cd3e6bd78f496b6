#include "player.hpp"

namespace klens {

Player::Player(Model& model, Mailbox& mailbox)
    : model_(model), mailbox_(mailbox), thread_([this] { serve(); }) {}

Player::~Player() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
        wanted_ = false;
    }
    changed_.notify_one();
    thread_.join();
}

std::optional<Clock::time_point> Player::attend() {
    Playback& playback = model_.view.playback;
    if (!model_.document.picture.video) {
        if (wanted_) place(std::nullopt);
        return std::nullopt;
    }
    const Video video = *model_.document.picture.video;
    const bool live = is_camera(video.path);
    if (playback.sought == model_.document.picture.frame) playback.sought.reset();
    const Order next{video, playback.sought.value_or(model_.document.picture.frame + 1)};
    if (!playback.playing) counted_ = 0;
    if (!playback.playing && !playback.sought) return std::nullopt;
    if (fetched_ != next) {
        // A drag along the bar shows what it can, instead of starting FFmpeg for every place.
        if (!awaited_) place(next);
        return std::nullopt;
    }
    if (model_.results.busy_since) return std::nullopt;
    const Clock::time_point now = Clock::now();
    if (!playback.sought && !live && now < due_) return due_;
    const auto interval =
        std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(1 / video.rate));
    due_ = (now - due_ > interval ? now : due_) + interval;
    playback.sought.reset();
    show();
    if (playback.playing) place(Order{video, next.frame + 1});
    return std::nullopt;
}

void Player::show() {
    model_.document.picture.image = std::exchange(fetched_image_, nullptr);
    model_.document.picture.frame = std::exchange(fetched_, std::nullopt).value().frame;
    const Clock::time_point now = Clock::now();
    if (counted_++ == 0) counting_since_ = now;
    const std::chrono::duration<double> span = now - counting_since_;
    if (span.count() < 1) return;
    model_.view.playback.frames_a_second = (std::exchange(counted_, 1) - 1) / span.count();
    counting_since_ = now;
}

void Player::place(const std::optional<Order>& order) {
    const std::lock_guard lock(mutex_);
    order_ = awaited_ = order;
    wanted_ = order.has_value();
    fetched_.reset();
    fetched_image_.reset();
    changed_.notify_one();
}

void Player::receive(const Order& order, const std::shared_ptr<const Image>& image,
                     const std::string& error) {
    if (awaited_ != order) return;
    awaited_.reset();
    Picture& picture = model_.document.picture;
    Playback& playback = model_.view.playback;
    if (picture.video != order.video) return;
    if (image) {
        retreat_ = 1;
        fetched_ = order;
        fetched_image_ = image;
        if (playback.sought && playback.sought != order.frame && !model_.results.busy_since) show();
    } else if (!error.empty() || is_camera(picture.path) || order.frame == 0) {
        model_.view.notice = {error.empty() ? "No more frames come from " + picture.name() : error, true};
        playback = {};
    } else {
        // Its stated length was too long, or unknown.
        picture.video->frames = order.frame;
        if (playback.sought)
            playback.sought = std::clamp<std::int64_t>(order.frame - std::exchange(retreat_, 2 * retreat_), 0,
                                                       *playback.sought);
        if (!playback.sought && playback.playing) playback.sought = 0;
        if (picture.video->frames == 1) playback = {};
    }
}

std::shared_ptr<const Image> Player::fetch(const Order& order) {
    constexpr std::int64_t most_skipped = 20;  // Beyond that, starting anew is quicker.
    const bool live = is_camera(order.video.path);
    const std::int64_t ahead = reader_ && !live ? order.frame - reader_->position() : 0;
    if (!reader_ || reading_.path != order.video.path || ahead < 0 || ahead > most_skipped) {
        reader_.reset();  // A camera takes one reader at a time.
        reader_.emplace(reading_ = order.video, order.frame, [this] { return !wanted_; });
    }
    std::optional<Image> frame = reader_->read();
    while (frame && !live && reader_->position() <= order.frame) frame = reader_->read();
    if (frame) return std::make_shared<const Image>(std::move(*frame));
    reader_.reset();
    return nullptr;
}

void Player::serve() {
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(
            lock, [&] { return stopping_ || order_ || (reader_ && (!wanted_ || is_camera(reading_.path))); });
        if (stopping_) return;
        const std::optional<Order> order = std::exchange(order_, std::nullopt);
        lock.unlock();
        std::shared_ptr<const Image> image;
        std::string failure;
        try {
            // A camera's frames must not queue up while nobody takes them.
            if (wanted_) image = fetch(order.value_or(Order{reading_}));
        } catch (const std::exception& error) {
            failure = describe(error);
        }
        if (!image) reader_.reset();
        if (order) mailbox_.post([this, order, image, failure] { receive(*order, image, failure); });
    }
}

}  // namespace klens
