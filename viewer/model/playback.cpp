#include "model/playback.hpp"

#include "model/model.hpp"

namespace klens {

void toggle_playing(Model& model) {
    if (!model.document.picture.video) return;
    model.view.playback.playing = !model.view.playback.playing;
    if (model.view.playback.playing &&
        model.document.picture.frame + 1 == model.document.picture.video->frames)
        seek_video(model, 0);
}

void step_video(Model& model, std::int64_t frames) {
    model.view.playback.playing = false;
    seek_video(model, model.view.playback.sought.value_or(model.document.picture.frame) + frames);
}

void seek_video(Model& model, std::int64_t frame) {
    if (!model.document.picture.video) return;
    const std::int64_t frames = model.document.picture.video->frames;
    model.view.playback.sought = std::max<std::int64_t>(frames == 0 ? frame : std::min(frame, frames - 1), 0);
}

}  // namespace klens
