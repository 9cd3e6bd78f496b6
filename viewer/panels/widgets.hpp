#pragma once

#include "panels/ui.hpp"
#include "support/text.hpp"

// Every string here is shown as it is: never read as a format, nor cut at "##" as ImGui's labels are.
namespace klens {

enum class Icon : std::uint8_t { Close, Up, Eye, Reset, Swap, Chevron, Right };

/// Names the last widget in Ui::landmarks.
void mark(Ui& ui, const std::string& name);

float text_width(std::string_view text);
/// The first line of `text`, shortened to fit.
std::string elided(std::string_view text, float width);

void text(std::string_view content, ImU32 tint = colour::text);
void heading(const Ui& ui, std::string_view content);
void wrapped(std::string_view content, ImU32 tint = colour::text);
/// One line within `width` (by default, what is left). The rest shows in a tooltip.
void fitted(Ui& ui, std::string_view content, ImU32 tint = colour::text, float width = 0);
void right_aligned(std::string_view content, ImU32 tint = colour::text);
/// Continues the line so that something of this width ends at the right edge.
void same_line_right(float width);
/// Text on a dark plate, over the picture. `pivot` is the share of the plate left of and above `at`.
void badge(Ui& ui, ImVec2 at, ImVec2 pivot, std::string_view content, float most_width,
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
/// Opens a menu when `pointed_at` is clicked with the right button. It is used as begin_dropdown() is.
bool begin_context_menu(Ui& ui, const char* id, bool pointed_at);
bool menu_item(Ui& ui, const std::string& label, std::string_view key = "", bool on = false,
               bool enabled = true);
/// The item for the command that has this key.
void command_item(Ui& ui, std::string_view key);
/// Returns true when `position`, from 0 to 1, was dragged. The second click of a double click does not drag.
bool slider(Ui& ui, const std::string& id, double& position, float width, float least_height = 0);
bool text_box(const char* id, std::string& content, const char* hint = "", ImGuiInputTextFlags flags = 0);

/// A box for typing a parameter's value. What the parameter refuses becomes a notice.
void value_box(Ui& ui, const std::string& id, const Parameter& parameter, Value& value, float width);

/// For the picture that `make` gives. It is kept while each frame asks for it by that key.
const Texture& texture_for(Ui& ui, const std::shared_ptr<const void>& key,
                           const std::function<Image()>& make);
ImTextureID texture_id(const Texture& texture);

/// Inside a popup.
void close_on_escape(const Ui& ui);
/// Scrolls to the last widget, if keys have just selected it.
void keep_selection_in_view(Ui& ui);
/// Around the Begin of a window that floats over the rest.
void begin_overlay_style(const Ui& ui);
void end_overlay_style();

/// While it lives, text is in that font.
class FontScope {
public:
    explicit FontScope(ImFont* font);
    FontScope(const FontScope&) = delete;
    FontScope& operator=(const FontScope&) = delete;
    ~FontScope() { ImGui::PopFont(); }
};

struct Column {
    const char* title;
    float width_points = 0;  ///< 0 takes what the others leave. No column is narrower than its title.
    bool numeric = false;    ///< Its title sits right.
    int expendable = 0;  ///< Where room is short, columns are left out, the highest first. 0 always stays.
    std::string_view help;
};

/// A table with a fixed header. ImGui::TableNextColumn() is false for a column that is left out.
bool begin_table(Ui& ui, const char* id, const std::vector<Column>& columns, float height = 0);
/// Moves on to the next column, and puts the text at its right.
void number_cell(Ui& ui, const std::string& content, ImU32 tint = colour::text, std::string_view help = {});

}  // namespace klens
