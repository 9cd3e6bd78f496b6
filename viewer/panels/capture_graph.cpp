// The launches around the selected one, with a wire wherever one reads what another wrote.
#include <fmt/format.h>

#include "panels/capture_panels.hpp"

namespace klens {
namespace {

class CaptureGraph {
public:
    explicit CaptureGraph(Ui& ui)
        : ui_(ui),
          view_(*ui.model.captured),
          list_(*ImGui::GetWindowDrawList()),
          area_(ImGui::GetWindowPos()),
          room_(ImGui::GetWindowSize()),
          node_{ui.points(112), ui.points(92)},
          pitch_(ui.points(140)),
          top_(area_.y + room_.y - node_.y - ui.points(6)) {
        const float all = pitch_ * static_cast<float>(view_.recording->launches.size());
        const double centred = (static_cast<double>(view_.selected) + 0.5) * pitch_ - room_.x / 2;
        scroll_ = all < room_.x ? (all - room_.x) / 2 : std::clamp<double>(centred, 0, all - room_.x);
    }

    void draw() {
        const auto first = static_cast<std::size_t>(std::max(scroll_ / pitch_, 0.0));
        const std::size_t end = std::min(first + static_cast<std::size_t>(room_.x / pitch_) + 2,
                                         view_.recording->launches.size());
        for (std::size_t i = first; i < end; ++i) draw_wires(i);
        for (std::size_t i = first; i < end; ++i) draw_node(i);
        if (const float wheel = ImGui::GetIO().MouseWheel; ImGui::IsWindowHovered() && wheel != 0)
            view_.step(wheel > 0 ? -1 : 1);
    }

private:
    [[nodiscard]] float left_of(std::size_t launch) const {
        const double x = static_cast<double>(launch) * pitch_ - scroll_ + (pitch_ - node_.x) / 2;
        return std::round(area_.x + static_cast<float>(std::max(x, -2.0 * pitch_)));
    }

    /// One from the launch just before is straight; the others go over the nodes between.
    void draw_wires(std::size_t launch) {
        const LaunchCard* card = view_.card_of(launch);
        for (std::size_t i = 0; card != nullptr && i < card->arguments.size(); ++i) {
            const std::optional<capture::Producer>& producer = view_.producers[launch][i];
            if (!producer || !card->arguments[i].is_read) continue;
            const ImU32 tint = launch == view_.selected || producer->launch == view_.selected
                                   ? colour::accent
                                   : colour::hovered;
            const float from = left_of(producer->launch) + node_.x;
            const float to = left_of(launch);
            if (producer->launch + 1 == launch) {
                list_.AddLine({from, top_ + node_.y / 2}, {to, top_ + node_.y / 2}, tint, ui_.points(2));
                continue;
            }
            const float lift = std::min(ui_.points(8) * static_cast<float>(launch - producer->launch),
                                        1.3F * (top_ - area_.y));
            const float inset = ui_.points(20);
            list_.AddBezierCubic({from - inset, top_}, {from, top_ - lift}, {to, top_ - lift},
                                 {to + inset, top_}, tint, ui_.points(2));
        }
    }

    void draw_node(std::size_t launch) {
        const ImVec2 corner{left_of(launch), top_};
        const ImVec2 end{corner.x + node_.x, corner.y + node_.y};
        ImGui::SetCursorScreenPos(corner);
        const std::string id = fmt::format("node:{}", launch + 1);
        if (ImGui::InvisibleButton(id.c_str(), node_)) view_.select(launch);
        mark(ui_, id);
        const std::string& kernel = view_.recording->launches[launch].kernel;
        tooltip(ui_, fmt::format("Launch {}, {}", launch + 1, kernel));
        list_.AddRectFilled(corner, end, ImGui::IsItemHovered() ? colour::control : colour::card,
                            ui_.points(4));
        if (launch == view_.selected)
            list_.AddRect(corner, end, colour::accent, ui_.points(4), 0, ui_.points(2));
        const FontScope small(ui_.fonts.small);
        const float left = corner.x + ui_.points(6);
        const float width = node_.x - ui_.points(12);
        draw_label({left, corner.y + ui_.points(3)}, kernel, width, colour::text);
        draw_launch_thumbnail(ui_, launch, {left, corner.y + ui_.points(19)}, {width, ui_.points(54)});
        const auto [word, tint] = state_of(view_, launch);
        const std::string time = launch_time_text(view_, launch);
        draw_label({left, end.y - ui_.points(16)},
                   fmt::format("{}   {}", launch + 1, time.empty() ? word : time), width,
                   word.empty() ? colour::dim : tint);
    }

    Ui& ui_;
    CaptureView& view_;
    ImDrawList& list_;
    ImVec2 area_;
    ImVec2 room_;
    ImVec2 node_;
    float pitch_;
    float top_;
    double scroll_ = 0;
};

}  // namespace

void draw_capture_graph(Ui& ui) {
    CaptureGraph(ui).draw();
}

}  // namespace klens
