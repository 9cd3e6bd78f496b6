#include "model/playback.hpp"

#include <fmt/format.h>

#include "model/opening.hpp"
#include "model/panes.hpp"

namespace klens {

std::string ExportProgress::text() const {
    const std::string start = "Exporting " + file.filename().string();
    if (done == 0) return start + "...";
    if (total == 0) return fmt::format("{}: {} frames", start, done);
    const auto left =
        std::chrono::ceil<std::chrono::seconds>((Clock::now() - since) / done * (total - done)).count();
    return fmt::format("{}: {}%, {}:{:02} left", start, 100 * done / total, left / 60, left % 60);
}

bool can_export_clip(const Model& model) {
    return model.results.exporting ||
           (model.document.picture.video && !is_camera(model.document.picture.path));
}

void toggle_clip_export(Model& model) {
    if (model.results.exporting) {
        model.view.intents.emplace_back(intent::StopExport{});
    } else if (can_export_clip(model)) {
        open_dialog(model, FilePurpose::ExportClip);
    }
}

bool has_frames(const Model& model) {
    return model.document.picture.video || std::ranges::any_of(model.document.chains, [](const Chain& chain) {
               return changes_with_time(chain);
           });
}

bool can_step_back(const Model& model) {
    const std::optional<Video>& video = model.document.picture.video;
    return video ? !is_camera(video->path) : has_frames(model) && !remembers(model.chain());
}

void toggle_playing(Model& model) {
    if (!has_frames(model)) return;
    const Picture& picture = model.document.picture;
    model.view.playback.playing = !model.view.playback.playing;
    if (model.view.playback.playing && picture.video && picture.frame + 1 == picture.video->frames)
        seek_video(model, 0);
}

void step_video(Model& model, std::int64_t frames) {
    constexpr int most_waiting = 16;
    Playback& playback = model.view.playback;
    playback.playing = false;
    if (frames == 1 && remembers(model.chain())) {
        playback.steps = std::min(playback.steps + 1, most_waiting);
    } else if (frames > 0 || model.document.picture.video || can_step_back(model)) {
        seek_video(model, playback.sought.value_or(model.document.picture.frame) + frames);
    }
}

void seek_video(Model& model, std::int64_t frame) {
    if (!has_frames(model)) return;
    const std::int64_t frames = model.document.picture.video ? model.document.picture.video->frames : 0;
    model.view.playback.sought = std::max<std::int64_t>(frames == 0 ? frame : std::min(frame, frames - 1), 0);
}

void reset_history(Model& model) {
    Picture& picture = model.document.picture;
    if (!picture.video) picture.frame = 0;
    picture.since = picture.frame;
    model.view.playback.steps = 0;
}

bool may_advance(const Model& model) {
    const std::shared_ptr<const Frame>& frame = model.results.frame;
    if (model.results.busy_since) return false;
    const std::optional<View> whole = request_for(model).whole_chain;
    return !whole ||
           (frame && frame->request.whole_chain && frame->request.whole_chain->moment == whole->moment);
}

void go_to_frame(Model& model, std::int64_t frame) {
    Picture& picture = model.document.picture;
    if (frame != picture.frame + 1) picture.since = frame;
    picture.frame = frame;
}

void take_step(Model& model) {
    Playback& playback = model.view.playback;
    if (!has_frames(model)) {
        playback = {};
        reset_history(model);
        return;
    }
    if ((playback.steps == 0 && !playback.sought) || !may_advance(model)) return;
    if (playback.steps > 0 && !playback.sought) {
        --playback.steps;
        seek_video(model, model.document.picture.frame + 1);
    }
    if (!model.document.picture.video)
        go_to_frame(model, std::exchange(playback.sought, std::nullopt).value());
}

}  // namespace klens
