#include "video/video_reader.hpp"

#include "image/profile.hpp"
#include "support/libexec.hpp"
#include "support/time.hpp"

namespace klens {

bool is_camera(const std::filesystem::path& path) {
    return path.string().starts_with("/dev/video") || path.string().starts_with("/dev/v4l/");
}

VideoReader::VideoReader(const std::filesystem::path& path, std::function<bool()> gives_up)
    : path_(path),
      input_(ffmpeg().open_input(
          {.path = path,
           .camera = is_camera(path) ? from_module<const void* (*)()>("camera", "klens_camera_format",
                                                                      "cameras cannot be used")()
                                     : nullptr,
           .gives_up = std::move(gives_up)})),
      profile_(profile_for(input_->info().colours)) {}

Video VideoReader::describe(std::chrono::milliseconds patience) {
    const ClipInfo& clip = input_->info();
    return {path_, clip.rate.value(),
            is_camera(path_) ? 0 : input_->count_frames(Clock::now() + patience).value_or(clip.frames)};
}

std::optional<VideoFrame> VideoReader::read(std::int64_t number) {
    const ClipInfo& clip = input_->info();
    const auto& format = std::get<VideoFormat>(clip.encoding.value());
    planes_.resize(format.frame_bytes(clip.size));
    const auto next = [&]() -> std::optional<SourceFrame> {
        try {
            std::optional<SourceFrame> frame = input_->next([&] { return std::span(planes_); });
            if (frame && !first_timestamp_) first_timestamp_ = frame->timestamp;
            ++position_;
            return frame;
        } catch (const CutShort&) {
            return std::nullopt;
        }
    };
    if (number != position_ && !first_timestamp_) next();
    if (number != position_ && !is_camera(path_)) input_->seek(position_ = number);
    const std::optional<SourceFrame> frame = next();
    if (!frame) {
        position_ = -1;
        return std::nullopt;
    }
    auto image = std::make_shared<Image>(picture_of(planes_, clip.size, frame->format.value_or(format)));
    image->set_profile(profile_);
    return VideoFrame{image,
                      static_cast<double>(frame->timestamp - first_timestamp_.value()) * clip.tick.value()};
}

}  // namespace klens
