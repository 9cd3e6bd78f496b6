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
struct RegionHandle {
    Point start;  ///< In the picture.
    Placement placement;
};
/// What can be dragged in the picture.
using Handle = std::variant<WipeHandle, PointHandle, RegionHandle>;

/// A wire that is being dragged from one of its ends.
struct LooseWire {
    std::size_t node = 0;  ///< In GraphLayout::nodes.
    std::size_t port = 0;
    bool from_output = false;
};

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
    std::vector<std::string> captions;      ///< For tests too: the words over the picture,
    std::vector<std::string> cut;           ///< and the titles and numbers that lack room.
    std::vector<std::string>
        source_rows;  ///< Also what the Source panel has under its lines, after their numbers.
    bool tooltip_shown = false;
    bool compact = false;       ///< Each parameter takes one line.
    bool on_parameter = false;  ///< The pointer is on one.

    // Kept between frames.
    Clock::time_point still_since;  ///< When the last input came.
    std::string typed;              ///< In the value box that is being edited.
    std::string filter_search;
    std::string declaration;  ///< As far as it is typed; and
    std::string build_options;
    std::optional<Handle> dragged;
    std::optional<debug::Pixel> menu_pixel;  ///< Where the picture's menu was opened.
    Selection scrolled_to;
    bool refocus = false;       ///< The file dialog's name box should get the keyboard back.
    bool just_entered = false;  ///< Its last click opened a folder, so a second one is no new choice.
    std::optional<std::size_t> dragged_stage;
    std::optional<LooseWire> loose_wire;
    /// Those that this frame and the last have drawn, by the picture or the array that each shows.
    std::map<std::shared_ptr<const void>, std::shared_ptr<const Texture>> textures;
    std::map<std::shared_ptr<const void>, std::shared_ptr<const Texture>> earlier_textures;
    std::size_t textures_made = 0;
    std::vector<std::filesystem::path> presets;  ///< While their list is open.

    void start_frame(Fonts current, float content_scale, float ratio) {
        fonts = current;
        scale = content_scale / ratio;
        pixel_ratio = ratio;
        key.clear();
        earlier_textures = std::exchange(textures, {});
        probe.clear();
        redraw_at.reset();
        landmarks.clear();
        captions.clear();
        cut.clear();
        source_rows.clear();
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
/// `id` starts the names of its landmarks.
void draw_sweep_range(Ui& ui, const Parameter& parameter, const std::string& id);
void draw_picture(Ui& ui, ImVec2 size);
/// The picture area: ImGui's coordinates outside, the scene's framebuffer pixels inside.
struct Canvas {
    ImVec2 corner;
    ImVec2 size;
    float pixel_ratio = 1;
    Scene scene;

    [[nodiscard]] Point to_scene(ImVec2 p) const {
        return {(p.x - corner.x) * pixel_ratio, (p.y - corner.y) * pixel_ratio};
    }
    [[nodiscard]] ImVec2 to_window(Point p) const {
        return {corner.x + static_cast<float>(p.x) / pixel_ratio,
                corner.y + static_cast<float>(p.y) / pixel_ratio};
    }
    /// Its top left and bottom right corners.
    [[nodiscard]] std::array<ImVec2, 2> corners_of(const Rect& rect) const {
        return {to_window({rect.x + 0.0, rect.y + 0.0}),
                to_window({rect.x + rect.width + 0.0, rect.y + rect.height + 0.0})};
    }
    [[nodiscard]] bool in_grid() const { return scene.frame->request.grid; }
};
/// Labels, scores, the scored region, and a map's legend.
void draw_captions(Ui& ui, const Canvas& canvas);
void draw_pixel_values(Ui& ui, const Canvas& canvas);
/// Sets Ui::probe.
void probe_pixel(Ui& ui, const Canvas& canvas);
/// What is wrong, along the picture's foot.
void draw_fault(Ui& ui, ImVec2 corner, ImVec2 size);
/// Over the picture, whose area this is: what is taking long, and the button that stops it.
void draw_activity(Ui& ui, ImVec2 corner, ImVec2 size);
void draw_chain(Ui& ui);
void draw_chain_header(Ui& ui);
std::string filter_help(const Filter& filter);
void draw_parameter(Ui& ui, std::size_t stage, std::size_t index);
void draw_performance(Ui& ui);
/// `room` is the sidebar's whole height.
float performance_height(const Ui& ui, float room);
void draw_metrics(Ui& ui);
void draw_timings(Ui& ui);
void draw_timeline(Ui& ui);
void draw_kernels(Ui& ui);
void draw_output(Ui& ui);
void draw_builds(Ui& ui);
/// The newest build's, if the filter has been saved.
void draw_verdict(Ui& ui, const Filter& filter);
void draw_tune(Ui& ui);
void draw_fit(Ui& ui);
void draw_code(Ui& ui);
void draw_bindings(Ui& ui);
void draw_arrays(Ui& ui);
void draw_graph(Ui& ui);
void draw_source(Ui& ui);
void draw_source_lines(Ui& ui, const SourceListing& listing);
/// The picked pixel and those that it read, over a picture of that size.
void draw_traced_pixels(Ui& ui, const Canvas& canvas, const Placement& placement, Size picture);
/// Whether the last widget has just been clicked, and not dragged.
bool is_clicked_in_place();
/// In a popup: rows that show those pictures of a stage.
void draw_tap_list(Ui& ui, std::size_t stage, const std::vector<std::string>& taps);

struct TrialPlot {
    std::span<const Trial> trials;
    std::optional<Metric> metric;  ///< Unset: their difference from the first.
    std::function<ImU32(std::size_t)> tint;
    std::vector<std::pair<std::size_t, std::string>> labels;  ///< The most important first.
    std::optional<std::size_t> ringed;
};
/// Quality against time, with the front marked. Returns the trial that was clicked.
std::optional<std::size_t> draw_trial_plot(Ui& ui, ImVec2 size, const TrialPlot& plot);

// Controls that several panels have.
void draw_reference_choice(Ui& ui, float width, const std::string& id = "reference");
void draw_metric_choice(Ui& ui, const std::string& id);
void draw_budget_choice(Ui& ui, const std::string& id);
void draw_region_button(Ui& ui);
/// A bar, and a Stop button, whose press it returns.
bool draw_progress(Ui& ui, double share, const std::string& words, bool stopping = false);
void draw_inspector(Ui& ui);
void draw_properties(Ui& ui);
void draw_device_summary(Ui& ui);
void draw_format_matrix(Ui& ui);
void draw_status_bar(Ui& ui);
void draw_help(Ui& ui);
void draw_file_dialog(Ui& ui);

}  // namespace klens
