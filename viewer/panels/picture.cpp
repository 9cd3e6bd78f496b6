#include <fmt/format.h>

#include "gui/imgui_compat.hpp"
#include "model/edits.hpp"
#include "model/slider.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

ImGuiMouseCursor cursor_for(const Handle& handle) {
    return std::holds_alternative<WipeHandle>(handle) ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_Hand;
}

/// The picture area for one frame: ImGui's coordinates outside, the scene's framebuffer pixels inside.
class PictureArea {
public:
    PictureArea(Ui& ui, ImVec2 size)
        : ui_(ui),
          model_(ui.model),
          corner_(ImGui::GetCursorScreenPos()),
          size_(size),
          pixels_{std::max(1, static_cast<int>(size.x * ui.pixel_ratio)),
                  std::max(1, static_cast<int>(size.y * ui.pixel_ratio))} {}

    void draw() {
        ImGui::InvisibleButton("picture", size_,
                               ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle);
        mark(ui_, "picture");
        compose();
        if (!scene_.tiles.empty()) handle_pointer();
        compose();

        ImDrawList& list = *ImGui::GetWindowDrawList();
        const ImVec2 end{corner_.x + size_.x, corner_.y + size_.y};
        list.PushClipRect(corner_, end);
        ui_.renderer.draw(scene_, {corner_.x * ui_.pixel_ratio, corner_.y * ui_.pixel_ratio});
        if (const auto refine_at = ui_.renderer.refine_at()) ui_.redraw_by(*refine_at);
        if (!scene_.tiles.empty()) {
            model_.view.display.tile = scene_.tiles.front().area;
            if (ImGui::IsItemHovered()) probe();
            if (shows_wipe()) draw_wipe();
            for (const Tile& tile : scene_.tiles) draw_caption(tile);
            draw_points();
            mark_picture();
        }
        draw_activity(ui_, corner_, size_);
        draw_fault();
        list.PopClipRect();
    }

private:
    void compose() {
        scene_ = compose_scene(model_, pixels_, static_cast<int>(ui_.points(4) * ui_.pixel_ratio));
    }

    [[nodiscard]] Point to_scene(ImVec2 p) const {
        return {(p.x - corner_.x) * ui_.pixel_ratio, (p.y - corner_.y) * ui_.pixel_ratio};
    }
    [[nodiscard]] ImVec2 to_window(Point p) const {
        return {corner_.x + static_cast<float>(p.x) / ui_.pixel_ratio,
                corner_.y + static_cast<float>(p.y) / ui_.pixel_ratio};
    }
    [[nodiscard]] bool in_grid() const { return scene_.frame->request.grid; }
    [[nodiscard]] bool shows_wipe() const {
        return model_.view.mode == Mode::Wipe && !in_grid() && !model_.view.display.flipped;
    }
    [[nodiscard]] float wipe_x() const {
        return corner_.x + std::round(static_cast<float>(model_.view.display.wipe) * size_.x);
    }

    /// The selected stage's point parameters, and where they are on screen.
    [[nodiscard]] std::map<int, ImVec2> point_handles() const {
        std::map<int, ImVec2> handles;
        const Stage* stage = model_.selected_stage();
        const Size picture = scene_.texture(scene_.tiles.back().pane).size();
        for (std::size_t i = 0; stage != nullptr && !in_grid() && i < stage->values.size(); ++i) {
            const Value& at = stage->values[i];
            if (!stage->filter->parameters[i].point) continue;
            handles[static_cast<int>(i)] = to_window(
                scene_.tiles.back().placement.to_screen({at[0] * picture.width, at[1] * picture.height}));
        }
        return handles;
    }

    [[nodiscard]] std::optional<Handle> handle_at(ImVec2 mouse) const {
        for (const auto& [index, at] : point_handles()) {
            if (std::hypot(mouse.x - at.x, mouse.y - at.y) <= ui_.points(12)) return PointHandle{index};
        }
        if (shows_wipe() && std::abs(mouse.x - wipe_x()) <= ui_.points(12)) return WipeHandle{};
        return std::nullopt;
    }

    void drag_point(int index, Point mouse) {
        if (!point_handles().contains(index)) return;  // A key removed the stage in mid-drag.
        Stage& stage = *model_.selected_stage();
        const Range range = slider_range(stage.filter->parameters[index]);
        const Size picture = scene_.texture(scene_.tiles.back().pane).size();
        const Point at = scene_.tiles.back().placement.to_picture(mouse);
        const auto share = [&](double pixels, int whole) {
            return std::clamp(std::round(pixels / whole * 1e4) / 1e4 + 0.0, range.min, range.max);
        };
        stage.values[index] = {share(at.x, picture.width), share(at.y, picture.height)};
    }

    void handle_pointer() {
        const ImGuiIO& io = ImGui::GetIO();
        Viewport& viewport = model_.view.display.viewport;
        const Size picture = model_.shown_size();
        const Point mouse = to_scene(io.MousePos);
        const Tile* under = ImGui::IsItemHovered() ? scene_.tile_at(mouse) : nullptr;
        const Tile& tile = under != nullptr ? *under : scene_.tiles.front();

        if (ImGui::IsItemActivated()) ui_.dragged = handle_at(io.MousePos);
        const std::optional<Handle> handle = ImGui::IsItemActive() ? ui_.dragged : handle_at(io.MousePos);
        const bool on_wipe = handle && std::holds_alternative<WipeHandle>(*handle);
        if (handle && (under != nullptr || ImGui::IsItemActive())) ImGui::SetMouseCursor(cursor_for(*handle));
        const bool dragging =
            ImGui::IsMouseDragging(ImGuiMouseButton_Left) || ImGui::IsMouseDragging(ImGuiMouseButton_Middle);
        if (ImGui::IsItemActive() && ImGui::IsMousePosValid()) {
            if (on_wipe) {
                model_.view.display.wipe = std::clamp(mouse.x / pixels_.width, 0.0, 1.0);
            } else if (handle) {
                drag_point(std::get<PointHandle>(*handle).parameter, mouse);
            } else if (dragging) {
                viewport.pan_by({io.MouseDelta.x * ui_.pixel_ratio, io.MouseDelta.y * ui_.pixel_ratio},
                                picture, tile.area);
            }
        }
        if (under == nullptr) return;
        if (io.MouseWheel != 0)
            viewport.zoom_to(stepped_zoom(tile.placement.scale, io.MouseWheel), mouse, picture, tile.area);
        if (in_grid()) {
            const ImVec2 travel = ImGui::GetMouseDragDelta(ImGuiMouseButton_Left);
            const bool clicked = ImGui::IsItemDeactivated() &&
                                 ImGui::IsMouseReleased(ImGuiMouseButton_Left) && travel.x == 0 &&
                                 travel.y == 0;
            if (clicked) adopt_tile(model_, tile.pane);
        } else if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left) && !handle) {
            if (viewport.zoom) {
                viewport = {};
            } else {
                viewport.zoom_to(tile.placement.scale < 1 ? 1 : 4, mouse, picture, tile.area);
            }
        }
    }

    void probe() {
        const Point mouse = to_scene(ImGui::GetIO().MousePos);
        const Tile* tile = scene_.tile_at(mouse);
        if (tile == nullptr) return;
        const Point at = tile->placement.to_picture({mouse.x + 0.5, mouse.y + 0.5});
        const auto texel = [&](std::size_t pane) -> std::optional<Point> {
            const double factor = scene_.stretch(tile->pane) / scene_.stretch(pane);
            const Point own{at.x * factor, at.y * factor};
            const Size size = scene_.texture(pane).size();
            return Rect{0, 0, size.width, size.height}.contains(own) ? std::optional(own) : std::nullopt;
        };
        if (!texel(tile->pane)) return;
        const int x = static_cast<int>(at.x);
        const int y = static_cast<int>(at.y);
        const auto value = [&](std::size_t pane) -> std::string {
            const Texture& texture = scene_.texture(pane);
            const std::optional<Point> own = texel(pane);
            if (!own) return "outside";
            return format_pixel(
                ui_.renderer.read_texel(texture, static_cast<int>(own->x), static_cast<int>(own->y)),
                texture.depth());
        };
        ui_.probe = in_grid() ? fmt::format("{}, {}    RGBA {}", x, y, value(tile->pane))
                              : fmt::format("{}, {}    left {}    right {}", x, y, value(0), value(1));
    }

    void draw_wipe() const {
        ImDrawList& list = *ImGui::GetWindowDrawList();
        const ImVec2 grip{wipe_x(), corner_.y + size_.y / 2};
        const float half = ui_.points(1);
        list.AddRectFilled({grip.x - half, corner_.y}, {grip.x + half, corner_.y + size_.y},
                           IM_COL32(255, 255, 255, 220));
        list.AddCircleFilled(grip, ui_.points(12), IM_COL32_WHITE);
        for (const float way : {-ui_.scale, ui_.scale}) {
            list.AddTriangleFilled({grip.x + 8 * way, grip.y}, {grip.x + 2.5F * way, grip.y + 4 * way},
                                   {grip.x + 2.5F * way, grip.y - 4 * way}, colour::panel);
        }
    }

    /// A tile's time is that of the stage that varies, and whatever follows it.
    [[nodiscard]] std::string tile_time(std::size_t pane) const {
        if (scene_.frame->presentation.panes[pane].passes.empty()) return "not filtered";
        const Chain& chain = model_.chain();
        const auto before = chain.begin() + std::min(static_cast<std::ptrdiff_t>(model_.view.selection.stage),
                                                     std::ssize(chain));
        const auto first = static_cast<std::size_t>(
            std::count_if(chain.begin(), before, [](const Stage& stage) { return !stage.bypassed; }));
        Milliseconds time{};
        bool provisional = false;
        for (const PassTiming& pass : scene_.frame->presentation.panes[pane].passes) {
            if (pass.stage >= first) time += pass.duration();
            provisional = provisional || pass.provisional;
        }
        return (provisional ? "~" : "") + format_time(time);
    }

    void draw_caption(const Tile& tile) {
        const std::string& label = scene_.frame->request.panes[tile.pane].label;
        const float margin = ui_.points(5);
        const ImVec2 start = to_window({static_cast<double>(tile.area.x), static_cast<double>(tile.area.y)});
        const ImVec2 end = to_window({static_cast<double>(tile.area.x + tile.area.width),
                                      static_cast<double>(tile.area.y + tile.area.height)});
        const float room = end.x - start.x - 2 * margin;
        if (!in_grid()) {
            if (model_.view.display.flipped)
                badge(ui_, {start.x + margin, start.y + margin}, {0, 0}, label, room);
            return;
        }
        const float middle = (start.x + end.x) / 2;
        badge(ui_, {middle, start.y + margin}, {0.5, 0}, label, room);
        badge(ui_, {middle, end.y - margin}, {0.5, 1}, tile_time(tile.pane), room);
        if (ImGui::IsItemHovered() && tile.clip.contains(to_scene(ImGui::GetIO().MousePos))) {
            ImGui::GetWindowDrawList()->AddRect(start, end, colour::accent, 0, 0, ui_.points(2));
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
        for (const Tile& tile : scene_.tiles) {
            const Size size = scene_.texture(tile.pane).size();
            const ImVec2 at = to_window(tile.placement.origin);
            const double scale = tile.placement.scale / ui_.pixel_ratio;
            ui_.landmarks[fmt::format("pane:{}", tile.pane)] = {
                static_cast<int>(at.x), static_cast<int>(at.y), static_cast<int>(size.width * scale),
                static_cast<int>(size.height * scale)};
        }
    }

    void draw_fault() {
        const float margin = ui_.points(10);
        const std::string message = model_.fault();
        if (message.empty()) return;
        const float width = size_.x - 2 * margin - ImGui::GetStyle().ScrollbarSize;
        const float height =
            std::min(ImGui::CalcTextSize(message.c_str(), nullptr, false, width).y + 2 * margin, size_.y / 2);
        ImGui::SetCursorScreenPos({corner_.x, corner_.y + size_.y - height});
        ImGui::PushStyleColor(ImGuiCol_ChildBg, IM_COL32(52, 24, 24, 240));
        if (imgui::begin_padded_child("error", {size_.x, height})) wrapped(message, colour::error);
        ImGui::EndChild();
        ImGui::PopStyleColor();
    }

    Ui& ui_;
    Model& model_;
    ImVec2 corner_;
    ImVec2 size_;
    Size pixels_;
    Scene scene_;
};

}  // namespace

void draw_picture(Ui& ui, ImVec2 size) {
    PictureArea(ui, size).draw();
}

}  // namespace klens
