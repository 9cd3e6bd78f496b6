#include "panels/widgets.hpp"

#include <fmt/format.h>

#include <bit>
#include <numbers>

#include "gui/imgui_compat.hpp"
#include "model/commands.hpp"

namespace klens {
namespace {

void draw_text(ImVec2 at, std::string_view content, ImU32 tint) {
    ImGui::GetWindowDrawList()->AddText({std::round(at.x), std::round(at.y)}, tint, content.data(),
                                        content.data() + content.size());
}

void draw_icon(const Ui& ui, Icon icon, ImVec2 centre, ImU32 tint) {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const float unit = ui.scale;
    const auto stroke = [&](std::initializer_list<ImVec2> path) {
        for (const ImVec2 point : path)
            list.PathLineTo({centre.x + point.x * unit, centre.y + point.y * unit});
        list.PathStroke(tint, 0, 1.4F * unit);
    };
    switch (icon) {
        case Icon::Close:
            stroke({{-4, -4}, {4, 4}});
            stroke({{-4, 4}, {4, -4}});
            break;
        case Icon::Up: stroke({{-4.5, 2}, {0, -2.5}, {4.5, 2}}); break;
        case Icon::Right: stroke({{-1.5, -3.5}, {2, 0}, {-1.5, 3.5}}); break;
        case Icon::Chevron: stroke({{-3.5, -1.5}, {0, 2}, {3.5, -1.5}}); break;
        case Icon::Eye:
            stroke({{0, -4}, {3.5, -3}, {7, 0}, {3.5, 3}, {0, 4}, {-3.5, 3}, {-7, 0}, {-3.5, -3}, {0, -4}});
            list.AddCircleFilled(centre, 2 * unit, tint);
            break;
        case Icon::Reset:
            list.PathArcTo(centre, 4.5F * unit, -0.8F * std::numbers::pi_v<float>,
                           0.8F * std::numbers::pi_v<float>, 16);
            stroke({});
            stroke({{-4.5, -6}, {-4.5, -2}, {-0.5, -2}});
            break;
        case Icon::Swap:
            stroke({{-6, -2}, {6, -2}, {2.5, -5.5}});
            stroke({{6, 2}, {-6, 2}, {-2.5, 5.5}});
            break;
    }
}

void unformatted_text(std::string_view content) {
    const char* begin = content.empty() ? "" : content.data();
    ImGui::TextUnformatted(begin, begin + content.size());
}

}  // namespace

void mark(Ui& ui, const std::string& name) {
    if (!ImGui::IsItemVisible()) return;
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 size = ImGui::GetItemRectSize();
    ui.landmarks[name] = {static_cast<int>(corner.x), static_cast<int>(corner.y), static_cast<int>(size.x),
                          static_cast<int>(size.y)};
}

float text_width(std::string_view text) {
    return text.empty() ? 0 : ImGui::CalcTextSize(text.data(), text.data() + text.size()).x;
}

std::string elided(std::string_view text, float width) {
    std::string_view line = text.substr(0, std::min<std::size_t>(text.find('\n'), 500));
    if (line.size() == text.size() && text_width(line) <= width + 0.5F) return std::string(line);
    const float room = width - text_width("...");
    while (!line.empty() && text_width(line) > room) {
        // Back to the start of a UTF-8 character.
        while (line.size() > 1 && (static_cast<unsigned char>(line.back()) & 0xC0U) == 0x80U)
            line.remove_suffix(1);
        line.remove_suffix(1);
    }
    return std::string(line) + "...";
}

void text(std::string_view content, ImU32 tint) {
    ImGui::PushStyleColor(ImGuiCol_Text, tint);
    unformatted_text(content);
    ImGui::PopStyleColor();
}

void heading(const Ui& ui, std::string_view content) {
    const FontScope bold(ui.fonts.bold);
    text(content);
}

void wrapped(std::string_view content, ImU32 tint) {
    ImGui::PushTextWrapPos(0);
    text(content, tint);
    ImGui::PopTextWrapPos();
}

void fitted(Ui& ui, std::string_view content, ImU32 tint, float width) {
    const std::string shown = elided(content, width > 0 ? width : ImGui::GetContentRegionAvail().x);
    text(shown, tint);
    if (shown != content) tooltip(ui, content);
}

void right_aligned(std::string_view content, ImU32 tint) {
    ImGui::SetCursorPosX(ImGui::GetCursorPosX() +
                         std::max(ImGui::GetContentRegionAvail().x - text_width(content), 0.0F));
    text(content, tint);
}

void same_line_right(float width) {
    ImGui::SameLine();
    ImGui::SetCursorPosX(ImGui::GetCursorPosX() + std::max(ImGui::GetContentRegionAvail().x - width, 0.0F));
}

void badge(Ui& ui, ImVec2 at, ImVec2 pivot, std::string_view content, float most_width, ImU32 tint) {
    const ImVec2 padding{ui.points(7), ui.points(3)};
    const std::string shown = elided(content, most_width - 2 * padding.x);
    const ImVec2 size{text_width(shown) + 2 * padding.x, ImGui::GetTextLineHeight() + 2 * padding.y};
    const ImVec2 corner{std::round(at.x - pivot.x * size.x), std::round(at.y - pivot.y * size.y)};
    ImGui::GetWindowDrawList()->AddRectFilled(corner, {corner.x + size.x, corner.y + size.y}, colour::shade,
                                              ui.points(4));
    draw_text({corner.x + padding.x, corner.y + padding.y}, shown, tint);
    ui.captions.push_back(shown);
}

void tooltip(Ui& ui, std::string_view content) {
    if (content.empty() || !ImGui::IsItemHovered() || ImGui::IsAnyItemActive() || ui.tooltip_shown ||
        ui.model.view.capture)
        return;
    const Clock::time_point due = ui.still_since + std::chrono::milliseconds(450);
    if (Clock::now() < due) {
        ui.redraw_by(due);
        return;
    }
    ui.tooltip_shown = true;
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {ui.points(9), ui.points(7)});
    ImGui::BeginTooltip();
    imgui::push_font(ui.fonts.regular);
    ImGui::PushTextWrapPos(ui.points(380));
    text(content);
    ImGui::PopTextWrapPos();
    ImGui::PopFont();
    ImGui::EndTooltip();
    ImGui::PopStyleVar();
}

float button_width(std::string_view label) {
    return text_width(label) + 2 * ImGui::GetStyle().FramePadding.x;
}

bool button(Ui& ui, const std::string& label, bool on) {
    ImGui::PushStyleColor(ImGuiCol_Button, on ? colour::selected : colour::control);
    ImGui::PushStyleColor(ImGuiCol_ButtonHovered, on ? colour::selected : colour::hovered);
    const bool pressed = ImGui::Button(label.c_str());
    ImGui::PopStyleColor(2);
    mark(ui, label);
    return pressed;
}

bool icon_button(Ui& ui, const std::string& id, Icon icon, std::string_view help, bool on) {
    const float side = ImGui::GetFrameHeight();
    const bool pressed = ImGui::InvisibleButton(id.c_str(), {side, side});
    const ImVec2 corner = ImGui::GetItemRectMin();
    const bool hovered = ImGui::IsItemHovered();
    if (on || hovered)
        ImGui::GetWindowDrawList()->AddRectFilled(corner, ImGui::GetItemRectMax(),
                                                  on ? colour::selected : colour::hovered, ui.points(4));
    draw_icon(ui, icon, {corner.x + side / 2, corner.y + side / 2},
              on || hovered ? colour::text : colour::dim);
    mark(ui, id);
    tooltip(ui, help);
    return pressed;
}

bool field_button(Ui& ui, const std::string& id, std::string_view shown, float width) {
    const float height = ImGui::GetFrameHeight();
    const bool clicked = ImGui::Button(("##" + id).c_str(), {width, height});
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 padding = ImGui::GetStyle().FramePadding;
    const std::string label = elided(shown, width - padding.x - height);
    draw_text({corner.x + padding.x, corner.y + padding.y}, label, colour::text);
    draw_icon(ui, Icon::Chevron, {corner.x + width - height / 2, corner.y + height / 2}, colour::dim);
    mark(ui, id);
    if (label != shown) tooltip(ui, shown);
    return clicked;
}

bool begin_dropdown(Ui& ui, const std::string& id, std::string_view shown, float width) {
    if (field_button(ui, id, shown, width)) ImGui::OpenPopup(id.c_str());
    const float height = ImGui::GetFrameHeight();
    const ImVec2 corner = ImGui::GetItemRectMin();
    if (!ImGui::IsPopupOpen(id.c_str())) return false;

    // It opens towards the middle of the window, where there is room.
    const ImVec2 room = ImGui::GetIO().DisplaySize;
    const bool leftwards = corner.x + width / 2 > room.x / 2;
    const bool upwards = corner.y > room.y / 2;
    ImGui::SetNextWindowPos({corner.x + (leftwards ? width : 0), corner.y + (upwards ? 0 : height)},
                            ImGuiCond_Always, {leftwards ? 1.0F : 0.0F, upwards ? 1.0F : 0.0F});
    ImGui::SetNextWindowSizeConstraints({width, 0}, {std::max(width, room.x / 2), room.y / 2 - height});
    if (!ImGui::BeginPopup(id.c_str(), ImGuiWindowFlags_NoMove)) return false;
    close_on_escape(ui);
    return true;
}

bool list_row(Ui& ui, std::string_view content, bool selected, ImGuiSelectableFlags flags, ImU32 tint) {
    const ImVec2 start = ImGui::GetCursorPos();
    ImGui::PushID(static_cast<int>(start.y));
    const bool chosen = ImGui::Selectable("##row", selected, flags);
    ImGui::PopID();
    mark(ui, fmt::format("row:{}", content));
    ImGui::SetCursorPos(start);
    text(elided(content, ImGui::GetIO().DisplaySize.x / 2 - ui.points(36)), tint);
    return chosen;
}

bool begin_context_menu(Ui& ui, const char* id, bool pointed_at) {
    if (pointed_at && ImGui::IsMouseReleased(ImGuiMouseButton_Right)) ImGui::OpenPopup(id);
    if (!ImGui::BeginPopup(id, ImGuiWindowFlags_NoMove)) return false;
    close_on_escape(ui);
    return true;
}

bool menu_item(Ui& ui, const std::string& label, std::string_view key, bool on, bool enabled) {
    const bool chosen = ImGui::MenuItem(label.c_str(), std::string(key).c_str(), on, enabled);
    mark(ui, (enabled ? "item:" : "dimmed:") + label);
    return chosen;
}

void command_item(Ui& ui, std::string_view key) {
    const Command& command = *std::ranges::find(commands(ui.model), key, &Command::key);
    if (menu_item(ui, std::string(command.label), key, command.is_on && command.is_on(ui.model),
                  !command.applies || command.applies(ui.model)))
        command.run(ui.model);
}

bool slider(Ui& ui, const std::string& id, double& position, float width, float least_height) {
    const float radius = ui.points(6);
    const float height = std::max(ui.points(16), least_height);
    ImGui::InvisibleButton(id.c_str(), {std::max(width, 4 * radius), height});
    const float left = ImGui::GetItemRectMin().x + radius;
    const float right = ImGui::GetItemRectMax().x - radius;
    const float y = ImGui::GetItemRectMin().y + height / 2;
    const ImGuiIO& io = ImGui::GetIO();
    const bool moved = ImGui::IsItemActive() && ImGui::IsMousePosValid() &&
                       (ImGui::IsItemActivated() || io.MouseDelta.x != 0) &&
                       (io.MouseClickedLastCount[0] < 2 || ImGui::IsMouseDragging(ImGuiMouseButton_Left));
    if (moved) position = std::clamp((io.MousePos.x - left) / (right - left), 0.0F, 1.0F);

    ImDrawList& list = *ImGui::GetWindowDrawList();
    const float knob = std::lerp(left, right, static_cast<float>(position));
    const float half = ui.points(2);
    list.AddRectFilled({left - radius, y - half}, {right + radius, y + half}, colour::hovered, half);
    list.AddRectFilled({left - radius, y - half}, {knob, y + half}, colour::accent, half);
    list.AddCircleFilled(
        {knob, y}, radius,
        ImGui::IsItemHovered() || ImGui::IsItemActive() ? IM_COL32_WHITE : IM_COL32(205, 208, 214, 255));
    mark(ui, id);
    return moved;
}

bool text_box(const char* id, std::string& content, const char* hint, ImGuiInputTextFlags flags) {
    constexpr std::size_t room_to_type = 4096;
    content.resize(content.size() + room_to_type);
    const bool result = ImGui::InputTextWithHint(id, hint, content.data(), content.size(), flags);
    content.resize(content.find('\0'));
    return result;
}

void value_box(Ui& ui, const std::string& id, const Parameter& parameter, Value& value, float width) {
    std::string content = parameter.format(value);
    ImGui::SetNextItemWidth(width);
    if (text_box(("##" + id).c_str(), content, "", ImGuiInputTextFlags_AutoSelectAll)) ui.typed = content;
    mark(ui, id);
    if (!ImGui::IsItemDeactivatedAfterEdit() || ui.key == "Escape") return;
    try {
        value = parameter.parse(ui.typed);
    } catch (const Error& error) {
        ui.model.view.notice = {error.what(), true};
    }
}

const Texture& texture_for(Ui& ui, const std::shared_ptr<const void>& key,
                           const std::function<Image()>& make) {
    std::shared_ptr<const Texture>& texture = ui.textures[key];
    if (!texture) texture = ui.earlier_textures[key];
    if (!texture) {
        const Image image = make();
        texture = std::make_shared<const Texture>(image.size(), image.depth());
        texture->write(image.bytes().data());
        glBindTexture(GL_TEXTURE_2D, texture->name());
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 16);
        glGenerateMipmap(GL_TEXTURE_2D);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
        glBindTexture(GL_TEXTURE_2D, 0);
        ++ui.textures_made;
    }
    return *texture;
}

ImTextureID texture_id(const Texture& texture) {
    return std::bit_cast<ImTextureID>(std::uintptr_t{texture.name()});
}

void close_on_escape(const Ui& ui) {
    if (ui.key == "Escape") ImGui::CloseCurrentPopup();
}

void keep_selection_in_view(Ui& ui) {
    if (std::exchange(ui.scrolled_to, ui.model.view.selection) == ui.model.view.selection) return;
    const float above = ImGui::GetItemRectMin().y - ImGui::GetWindowPos().y;
    const float below = above + ImGui::GetItemRectSize().y - ImGui::GetWindowHeight();
    // The least scroll that shows it whole, or failing that, its top.
    ImGui::SetScrollY(ImGui::GetScrollY() + std::min(above, std::max(below, 0.0F)));
}

void begin_overlay_style(const Ui& ui) {
    ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, ui.points(6));
    ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 1);
    ImGui::PushStyleColor(ImGuiCol_WindowBg, colour::card);
    ImGui::PushStyleColor(ImGuiCol_Border, colour::hovered);
}

void end_overlay_style() {
    ImGui::PopStyleColor(2);
    ImGui::PopStyleVar(2);
}

FontScope::FontScope(ImFont* font) {
    imgui::push_font(font);
}

}  // namespace klens
