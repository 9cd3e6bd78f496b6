#include <fmt/format.h>

#include "model/edits.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

std::string clock_text(double seconds) {
    const std::int64_t tenths = std::llround(10 * seconds);
    return fmt::format("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10);
}

}  // namespace

void draw_video_bar(Ui& ui) {
    Model& model = ui.model;
    const Picture& picture = model.document.picture;
    const bool is_still = !picture.video;
    const Video video = model.document.picture.video.value_or(Video{.rate = FrameTime().rate});
    const bool live = is_camera(video.path);
    const float start = ImGui::GetCursorPosX();
    if (button(ui, model.view.playback.playing ? "Pause" : "Play")) toggle_playing(model);
    tooltip(ui, "Shift+P");
    ImGui::SameLine(start + button_width("Pause") + ui.points(6));
    if (can_step_back(model)) {
        if (button(ui, "<")) step_video(model, -1);
        tooltip(ui, "Previous frame (Shift+,)");
        ImGui::SameLine(0, ui.points(2));
    }
    if (button(ui, ">")) step_video(model, 1);
    tooltip(ui, "Next frame (Shift+.)");
    ImGui::SameLine();

    if (remembers(model.chain()) || is_still) {
        if (button(ui, "Reset")) reset_history(model);
        tooltip(ui, is_still ? "Back to the first frame (Shift+0)"
                             : "Filters forget the frames so far (Shift+0)");
        ImGui::SameLine();
    }

    if (can_export_clip(model)) {
        const bool is_exporting = model.results.exporting.has_value();
        if (button(ui, is_exporting ? "Stop export" : "Export", is_exporting)) toggle_clip_export(model);
        tooltip(ui, is_exporting ? "Nothing is written (Ctrl+M)"
                                 : "Filter the whole video into a file, with its sound (Ctrl+M)");
        ImGui::SameLine();
    }

    const std::int64_t frame = model.view.playback.sought.value_or(model.document.picture.frame);
    const double achieved = model.view.playback.frames_a_second;
    const bool has_pace = model.view.playback.playing && achieved > 0;
    const std::string detail =
        has_pace ? fmt::format("{:.0f} fps", achieved) : fmt::format("frame {}", frame);
    std::string place =
        live ? "Camera"
             : clock_text((frame == picture.frame ? picture.time() : FrameTime{frame, video.rate}).seconds());
    if (video.frames > 1) {
        const std::string length = clock_text(FrameTime{video.frames, video.rate}.seconds());
        const float room =
            text_width(fmt::format("{0} / {0}    frame 0{1}", length, video.frames)) + ui.points(16);
        const auto last = static_cast<double>(video.frames - 1);
        double position = std::min(static_cast<double>(frame) / last, 1.0);
        if (slider(ui, "seek", position, std::max(ImGui::GetContentRegionAvail().x - room, ui.points(40)),
                   ImGui::GetFrameHeight()))
            seek_video(model, std::llround(position * last));
        ImGui::SameLine();
        place += " / " + length;
    }
    ImGui::AlignTextToFramePadding();
    text(fmt::format("{}    {}", place, detail),
         has_pace && !live && achieved < 0.9 * video.rate ? colour::warning : colour::dim);
}

}  // namespace klens
