#pragma once

#include "panels/ui.hpp"

// Every string here is shown as it is: never read as a format, nor cut at "##" as ImGui's labels are.
namespace klens {

enum class Icon : std::uint8_t { Close, Up, Down, Eye, Reset, Swap, Chevron };

/// Names the last widget in Ui::landmarks.
void mark(Ui& ui, const std::string& name);

float text_width(std::string_view text);
/// The first line of `text`, shortened to fit.
std::string elided(std::string_view text, float width);
/// Three significant digits, as in "0.412 ms".
std::string format_time(Milliseconds time);

void text(std::string_view content, ImU32 tint = colour::text);
void heading(const Ui& ui, std::string_view content);
void wrapped(std::string_view content, ImU32 tint = colour::text);
/// One line within `width` (by default, what is left). The rest shows in a tooltip.
void fitted(Ui& ui, std::string_view content, ImU32 tint = colour::text, float width = 0);
void right_aligned(std::string_view content, ImU32 tint = colour::text);
/// Continues the line so that something of this width ends at the right edge.
void same_line_right(float width);
/// Text on a dark plate, over the picture. `pivot` is the share of the plate left of and above `at`.
void badge(const Ui& ui, ImVec2 at, ImVec2 pivot, std::string_view content, float most_width,
           ImU32 tint = colour::text);

/// For the last widget, once the pointer has rested on it.
void tooltip(Ui& ui, std::string_view content);

float button_width(std::string_view label);
/// `label` is one of our own strings, and also the button's landmark.
bool button(Ui& ui, const std::string& label, bool on = false);
bool icon_button(Ui& ui, const std::string& id, Icon icon, std::string_view help, bool on = false);
/// Shows a choice that a click changes.
bool field_button(Ui& ui, const std::string& id, std::string_view shown, float width);
/// Opens a popup. If it returns true, draw the popup's content and call ImGui::EndPopup().
bool begin_dropdown(Ui& ui, const std::string& id, std::string_view shown, float width);
/// A line of a list or popup.
bool list_row(Ui& ui, std::string_view content, bool selected, ImGuiSelectableFlags flags = 0,
              ImU32 tint = colour::text);
/// Returns true when `position`, from 0 to 1, was dragged.
bool slider(Ui& ui, const std::string& id, double& position, float width, float least_height = 0);
bool text_box(const char* id, std::string& content, const char* hint = "", ImGuiInputTextFlags flags = 0);

/// A box for typing a parameter's value. What the parameter refuses becomes a notice.
void value_box(Ui& ui, const std::string& id, const Parameter& parameter, Value& value, float width);

/// Inside a popup.
void close_on_escape(const Ui& ui);
/// Scrolls to the last widget, if keys have just selected it.
void keep_selection_in_view(Ui& ui);
/// Around the Begin of a window that floats over the rest.
void begin_overlay_style(const Ui& ui);
void end_overlay_style();

/// A table with a fixed header. A width of 0 takes what the others leave; headers of numbers sit right.
struct Column {
    const char* title;
    float width_points = 0;
    bool numeric = false;
};
bool begin_table(const Ui& ui, const char* id, const std::vector<Column>& columns, float height = 0);

}  // namespace klens
