#include <fmt/format.h>

#include "filter/slider.hpp"
#include "model/edits.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

ImGuiMouseCursor cursor_for(const Handle& handle) {
    return std::holds_alternative<WipeHandle>(handle) ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_Hand;
}

/// The picture area for one frame.
class PictureArea : Canvas {
public:
    PictureArea(Ui& ui, ImVec2 room)
        : Canvas{ImGui::GetCursorScreenPos(), room, ui.pixel_ratio},
          ui_(ui),
          model_(ui.model),
          pixels_{std::max(1, static_cast<int>(room.x * ui.pixel_ratio)),
                  std::max(1, static_cast<int>(room.y * ui.pixel_ratio))} {}

    void draw() {
        ImGui::InvisibleButton("picture", size,
                               ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle);
        mark(ui_, "picture");
        const bool pointed_at = ImGui::IsItemHovered();
        compose();
        if (!scene.tiles.empty()) handle_pointer();
        compose();

        ImDrawList& list = *ImGui::GetWindowDrawList();
        list.PushClipRect(corner, {corner.x + size.x, corner.y + size.y});
        ui_.renderer.draw(scene, {corner.x * pixel_ratio, corner.y * pixel_ratio});
        if (const auto refine_at = ui_.renderer.refine_at()) ui_.redraw_by(*refine_at);
        if (!scene.tiles.empty()) {
            model_.view.display.tile = scene.tiles.front().area;
            if (pointed_at) probe_pixel(ui_, *this);
            draw_pixel_values(ui_, *this);
            for (const Tile& tile : scene.tiles) draw_marks(tile);
            if (shows_wipe()) draw_wipe();
            draw_captions(ui_, *this);
            draw_points();
            mark_picture();
        }
        if (!model_.view.capture) draw_activity(ui_, corner, size);
        draw_fault(ui_, corner, size);
        list.PopClipRect();
        draw_menu(pointed_at);
    }

private:
    void compose() { scene = compose_scene(model_, pixels_, static_cast<int>(ui_.points(4) * pixel_ratio)); }

    void draw_marks(const Tile& tile) {
        const auto [start, end] = corners_of(tile.clip);
        ImGui::GetWindowDrawList()->PushClipRect(start, end, true);
        draw_traced_pixels(ui_, *this, tile.placement, scene.size_of(tile.pane));
        ImGui::GetWindowDrawList()->PopClipRect();
    }

    [[nodiscard]] bool shows_wipe() const {
        return model_.view.mode == Mode::Wipe && !in_grid() && !model_.view.display.flipped;
    }
    [[nodiscard]] float wipe_x() const {
        return corner.x + std::round(static_cast<float>(wipe_position(model_, pixels_)) * size.x);
    }

    /// The selected stage's point parameters, and where they are on screen.
    [[nodiscard]] std::map<int, ImVec2> point_handles() const {
        std::map<int, ImVec2> handles;
        const Stage* stage = model_.selected_stage();
        const Size picture = scene.size_of(scene.tiles.back().pane);
        for (std::size_t i = 0; stage != nullptr && !in_grid() && i < stage->values.size(); ++i) {
            const Value& at = stage->values[i];
            if (!stage->filter->parameters[i].point) continue;
            handles[static_cast<int>(i)] = to_window(
                scene.tiles.back().placement.to_screen({at[0] * picture.width, at[1] * picture.height}));
        }
        return handles;
    }

    [[nodiscard]] std::optional<Handle> handle_at(ImVec2 mouse, const Tile& tile) const {
        if (model_.view.scoring.choosing_region) {
            const Placement placement = model_.view.display.viewport.place(model_.shown_size(), tile.area);
            return RegionHandle{placement.to_picture(to_scene(mouse)), placement};
        }
        for (const auto& [index, at] : point_handles()) {
            if (std::hypot(mouse.x - at.x, mouse.y - at.y) <= ui_.points(12)) return PointHandle{index};
        }
        if (shows_wipe() && std::abs(mouse.x - wipe_x()) <= ui_.points(12)) return WipeHandle{};
        return std::nullopt;
    }

    void drag(const WipeHandle& /*wipe*/, Point mouse) {
        model_.view.display.wipe = std::clamp(mouse.x / pixels_.width, 0.0, 1.0);
    }

    void drag(const PointHandle& handle, Point mouse) {
        if (!point_handles().contains(handle.parameter)) return;  // A key removed the stage in mid-drag.
        Stage& stage = *model_.selected_stage();
        const Range range = slider_range(stage.filter->parameters[handle.parameter]);
        const Size picture = scene.size_of(scene.tiles.back().pane);
        const Point at = scene.tiles.back().placement.to_picture(mouse);
        const auto share = [&](double pixels, int whole) {
            return std::clamp(std::round(pixels / whole * 1e4) / 1e4 + 0.0, range.min, range.max);
        };
        stage.values[handle.parameter] = {share(at.x, picture.width), share(at.y, picture.height)};
    }

    void drag(const RegionHandle& handle, Point mouse) {
        const Point end = handle.placement.to_picture(mouse);
        const auto [left, right] = std::minmax(
            {static_cast<int>(std::lround(handle.start.x)), static_cast<int>(std::lround(end.x))});
        const auto [top, bottom] = std::minmax(
            {static_cast<int>(std::lround(handle.start.y)), static_cast<int>(std::lround(end.y))});
        const Rect region = Rect{left, top, right - left, bottom - top}.within(model_.shown_size());
        Scoring& scoring = model_.view.scoring;
        scoring.region = region.size().area() != 0 ? std::optional(region) : std::nullopt;
        scoring.choosing_region = !scoring.region;
        if (scoring.region)
            model_.view.notice = {fmt::format("Scoring {}x{} pixels from {}, {}", region.width, region.height,
                                              region.x, region.y)};
    }

    void handle_pointer() {
        const ImGuiIO& io = ImGui::GetIO();
        Viewport& viewport = model_.view.display.viewport;
        const Size picture = model_.shown_size();
        const Point mouse = to_scene(io.MousePos);
        const Tile* under = ImGui::IsItemHovered() ? scene.tile_at(mouse) : nullptr;
        const Tile& tile = under != nullptr ? *under : scene.tiles.front();

        if (ImGui::IsItemActivated()) ui_.dragged = handle_at(io.MousePos, tile);
        const std::optional<Handle> handle =
            ImGui::IsItemActive() ? ui_.dragged : handle_at(io.MousePos, tile);
        if (handle && (under != nullptr || ImGui::IsItemActive())) ImGui::SetMouseCursor(cursor_for(*handle));
        const bool dragging =
            ImGui::IsMouseDragging(ImGuiMouseButton_Left) || ImGui::IsMouseDragging(ImGuiMouseButton_Middle);
        if (ImGui::IsItemActive() && ImGui::IsMousePosValid()) {
            if (handle) {
                std::visit([&](const auto& held) { drag(held, mouse); }, *handle);
            } else if (dragging) {
                viewport.pan_by({io.MouseDelta.x * pixel_ratio, io.MouseDelta.y * pixel_ratio}, picture,
                                tile.area);
            }
        }
        if (under == nullptr) return;
        if (io.MouseWheel != 0)
            viewport.zoom_to(stepped_zoom(tile.placement.scale, io.MouseWheel), mouse, picture, tile.area);
        if (!handle) handle_click(tile, mouse);
    }

    void handle_click(const Tile& tile, Point mouse) {
        Viewport& viewport = model_.view.display.viewport;
        const Point at = model_.view.display.viewport.place(model_.shown_size(), tile.area)
                             .to_picture({mouse.x + 0.5, mouse.y + 0.5});
        const debug::Pixel pixel{static_cast<int>(std::floor(at.x)), static_cast<int>(std::floor(at.y))};
        if (ImGui::IsMouseDown(ImGuiMouseButton_Right)) ui_.menu_pixel = pixel;
        if (!in_grid() && is_clicked_in_place() && model_.view.panels.shows(Drawer::Source))
            pick_pixel(model_, pixel, model_.shown_size());
        if (in_grid()) {
            if (is_clicked_in_place()) adopt_tile(model_, tile.pane);
        } else if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) {
            if (viewport.zoom) {
                viewport = {};
            } else {
                viewport.zoom_to(tile.placement.scale < 1 ? 1 : 4, mouse, model_.shown_size(), tile.area);
            }
        }
    }

    void draw_menu(bool pointed_at) {
        if (!begin_context_menu(ui_, "picture menu", pointed_at)) return;
        if (menu_item(ui_, "Debug this pixel", "", false,
                      ui_.menu_pixel && model_.selected_stage() != nullptr && !in_grid()))
            pick_pixel(model_, ui_.menu_pixel.value(), model_.shown_size());
        ImGui::Separator();
        for (const std::string_view key : {"Ctrl+Shift+S", "Ctrl+Shift+C", "Ctrl+S", "Ctrl+R", "Ctrl+Shift+E",
                                           "", "Shift+X", "Shift+M", "P", "", "F", "0", "G"}) {
            if (key.empty()) ImGui::Separator();
            if (!key.empty()) command_item(ui_, key);
        }
        ImGui::EndPopup();
    }

    void draw_wipe() const {
        ImDrawList& list = *ImGui::GetWindowDrawList();
        const ImVec2 grip{wipe_x(), corner.y + size.y / 2};
        const float half = ui_.points(1);
        list.AddRectFilled({grip.x - half, corner.y}, {grip.x + half, corner.y + size.y},
                           IM_COL32(255, 255, 255, 220));
        ui_.landmarks["wipe"] = {static_cast<int>(grip.x), static_cast<int>(grip.y), 1, 1};
        if (model_.view.capture) return;
        list.AddCircleFilled(grip, ui_.points(12), IM_COL32_WHITE);
        for (const float way : {-ui_.scale, ui_.scale}) {
            list.AddTriangleFilled({grip.x + 8 * way, grip.y}, {grip.x + 2.5F * way, grip.y + 4 * way},
                                   {grip.x + 2.5F * way, grip.y - 4 * way}, colour::panel);
        }
    }

    void draw_points() {
        ImDrawList& list = *ImGui::GetWindowDrawList();
        for (const auto& [index, at] : point_handles()) {
            const std::string& name = model_.selected_stage()->filter->parameters[index].name;
            list.AddCircle(at, ui_.points(7), colour::shade, 0, ui_.points(4));
            list.AddCircle(at, ui_.points(7), colour::accent, 0, ui_.points(2));
            badge(ui_, {at.x + ui_.points(13), at.y}, {0, 0.5}, name, ui_.points(200));
            ui_.landmarks["point:" + name] = {static_cast<int>(at.x), static_cast<int>(at.y), 1, 1};
        }
    }

    void mark_picture() {
        for (const Tile& tile : scene.tiles) {
            const Size picture = scene.size_of(tile.pane);
            const ImVec2 at = to_window(tile.placement.origin);
            const double scale = tile.placement.scale / pixel_ratio;
            ui_.landmarks[fmt::format("pane:{}", tile.pane)] = {
                static_cast<int>(at.x), static_cast<int>(at.y), static_cast<int>(picture.width * scale),
                static_cast<int>(picture.height * scale)};
        }
    }

    Ui& ui_;
    Model& model_;
    Size pixels_;
};

}  // namespace

bool is_clicked_in_place() {
    const ImVec2 travel = ImGui::GetMouseDragDelta(ImGuiMouseButton_Left);
    return ImGui::IsItemDeactivated() && ImGui::IsMouseReleased(ImGuiMouseButton_Left) && travel.x == 0 &&
           travel.y == 0;
}

void draw_picture(Ui& ui, ImVec2 size) {
    PictureArea(ui, size).draw();
}

}  // namespace klens
