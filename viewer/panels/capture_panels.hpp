#pragma once

#include "model/capture_view.hpp"
#include "panels/widgets.hpp"

// The panels that take the place of the usual ones while a capture is shown. One file each.
namespace klens {

void draw_capture_list(Ui& ui);
void draw_capture_graph(Ui& ui);
/// The selected launch's facts and verdict, under its arguments.
void draw_capture_launch(Ui& ui);
void draw_capture_arguments(Ui& ui);
void draw_capture_contents(Ui& ui, ImVec2 size);
/// The bar above that.
void draw_capture_bar(Ui& ui);
/// At the right of the menu bar.
void draw_replay_controls(Ui& ui);

/// How a launch has fared, in a word or two.
struct LaunchState {
    std::string_view word;
    ImU32 tint = colour::dim;
};
LaunchState state_of(const CaptureView& view, std::size_t launch);
/// As replayed, or else as recorded.
std::string launch_time_text(const CaptureView& view, std::size_t launch);
/// Fitted into that rectangle. It asks for the launch's card.
void draw_launch_thumbnail(Ui& ui, std::size_t launch, ImVec2 corner, ImVec2 size);
/// With no widget, and cut to `width`.
void draw_label(ImVec2 at, std::string_view content, float width, ImU32 tint);

}  // namespace klens
