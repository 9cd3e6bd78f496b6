#pragma once

#include <imgui.h>

#include <cmath>
#include <map>
#include <variant>

#include "gui/scene_renderer.hpp"
#include "gui/theme.hpp"
#include "model/model.hpp"

namespace klens {

/// What panels draw with, and the little that they remember between frames.
struct WipeHandle {};
struct PointHandle {
    int parameter = 0;  ///< Of the selected stage.
};
/// What can be dragged in the picture.
using Handle = std::variant<WipeHandle, PointHandle>;

struct Ui {
    Model& model;
    SceneRenderer& renderer;
    Fonts fonts;
    float scale = 1;        ///< Window units to a point.
    float pixel_ratio = 1;  ///< Framebuffer pixels to a window unit.

    // Filled in anew by each frame.
    std::string key;    ///< The one pressed, if a popup or text box has the keyboard.
    std::string probe;  ///< The values of the pixel under the pointer.
    std::optional<Clock::time_point> redraw_at;
    std::map<std::string, Rect> landmarks;  ///< Where named widgets are, for tests that drive the window.
    bool tooltip_shown = false;

    // Kept between frames.
    Clock::time_point still_since;  ///< When the last input came.
    std::string typed;              ///< In the value box that is being edited.
    std::string filter_search;
    std::optional<Handle> dragged;
    Selection scrolled_to;
    bool refocus = false;  ///< The file dialog's name box should get the keyboard back.

    void start_frame(Fonts current, float content_scale, float ratio) {
        fonts = current;
        scale = content_scale / ratio;
        pixel_ratio = ratio;
        key.clear();
        probe.clear();
        redraw_at.reset();
        landmarks.clear();
        tooltip_shown = false;
    }

    [[nodiscard]] float points(float count) const { return std::round(count * scale); }
    void redraw_by(Clock::time_point time) { redraw_at = std::min(redraw_at.value_or(time), time); }
};

/// The whole window.
void draw_layout(Ui& ui);

// One file each.
void draw_menu_bar(Ui& ui);
void draw_sides_bar(Ui& ui);
void draw_video_bar(Ui& ui);
void draw_grid_bar(Ui& ui);
void draw_sweep_range(Ui& ui, const Parameter& parameter);
void draw_picture(Ui& ui, ImVec2 size);
/// Over the picture, whose area this is: what is taking long, and the button that stops it.
void draw_activity(Ui& ui, ImVec2 corner, ImVec2 size);
void draw_chain(Ui& ui);
void draw_parameter(Ui& ui, std::size_t stage, std::size_t index);
void draw_performance(Ui& ui);
float performance_height(const Ui& ui, float width);
void draw_metrics(Ui& ui);
void draw_timings(Ui& ui);
void draw_timeline(Ui& ui);
void draw_kernels(Ui& ui);
void draw_output(Ui& ui);
void draw_builds(Ui& ui);
/// The newest build's, if the filter has been saved.
void draw_verdict(Ui& ui, const Filter& filter);
void draw_tune(Ui& ui);
void draw_trial_plot(Ui& ui, ImVec2 size);
ImU32 trial_tint(const StudyProgress& progress, std::size_t index);
void draw_inspector(Ui& ui);
void draw_properties(Ui& ui);
void draw_status_bar(Ui& ui);
void draw_help(Ui& ui);
void draw_file_dialog(Ui& ui);

}  // namespace klens
