#include "model/playback.hpp"

#include "model/model.hpp"

namespace klens {

void toggle_playing(Model& model) {
    if (!model.picture.video) return;
    model.playback.playing = !model.playback.playing;
    if (model.playback.playing && model.picture.frame + 1 == model.picture.video->frames)
        seek_video(model, 0);
}

void step_video(Model& model, std::int64_t frames) {
    model.playback.playing = false;
    seek_video(model, model.playback.sought.value_or(model.picture.frame) + frames);
}

void seek_video(Model& model, std::int64_t frame) {
    if (!model.picture.video) return;
    const std::int64_t frames = model.picture.video->frames;
    model.playback.sought = std::max<std::int64_t>(frames == 0 ? frame : std::min(frame, frames - 1), 0);
}

}  // namespace klens
