#include <fmt/format.h>

#include "model/edits.hpp"
#include "model/graph_view.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

class GraphPanel {
public:
    explicit GraphPanel(Ui& ui)
        : ui_(ui),
          model_(ui.model),
          layout_(lay_out_graph(model_.chain())),
          used_(stages_in_use(model_.chain())),
          list_(*ImGui::GetWindowDrawList()) {
        const ImVec2 start = ImGui::GetCursorScreenPos();
        const ImVec2 room = ImGui::GetContentRegionAvail();
        origin_ = {start.x + ui.points(8),
                   start.y + std::max(std::round((room.y - length(layout_.size.y)) / 2), ui.points(2))};
    }

    void draw() {
        for (const GraphLayout::Edge& edge : layout_.edges) draw_edge(edge);
        for (std::size_t i = 0; i < layout_.nodes.size(); ++i) {
            ImGui::PushID(static_cast<int>(i));
            draw_node(i);
            ImGui::PopID();
        }
        ImGui::SetCursorScreenPos(place(layout_.size));
        ImGui::Dummy({ui_.points(8), ui_.points(2)});
        if (ui_.loose_wire) follow_wire();
        if (edit_) edit_();
    }

private:
    [[nodiscard]] float length(double points) const { return ui_.points(static_cast<float>(points)); }
    [[nodiscard]] ImVec2 place(Point at) const {
        return {origin_.x + length(at.x), origin_.y + length(at.y)};
    }

    void draw_curve(ImVec2 from, ImVec2 to, ImU32 tint) {
        const float bend = std::max(std::abs(to.x - from.x) / 2, ui_.points(16));
        list_.AddBezierCubic(from, {from.x + bend, from.y}, {to.x - bend, to.y}, to, tint, ui_.points(2));
    }

    void draw_edge(const GraphLayout::Edge& edge) {
        const std::optional<std::size_t> stage = layout_.nodes[edge.to].stage;
        ImU32 tint = edge.is_default || (stage && !used_[*stage]) ? colour::control : colour::dim;
        if (stage == model_.view.selection.stage && !edge.is_default) tint = colour::accent;
        for (std::size_t i = 0; i + 1 < edge.path.size(); ++i)
            draw_curve(place(edge.path[i]), place(edge.path[i + 1]), tint);
    }

    [[nodiscard]] const StageResult* result_of_stage(std::size_t stage) const {
        const std::shared_ptr<const Frame>& frame = model_.results.frame;
        const StageId id = model_.chain()[stage].id;
        return frame && frame->stages.contains(id) ? &frame->stages.at(id) : nullptr;
    }

    /// That of its input, for a stage that leaves that as it is.
    const Texture* thumbnail_of(std::optional<std::size_t> stage) {
        const std::shared_ptr<const Image>& picture = model_.document.picture.image;
        const StageResult* result = stage ? result_of_stage(*stage) : nullptr;
        if (stage && (result == nullptr || !result->thumbnail)) {
            const std::optional<Outlet> source = find_source(model_.chain(), *stage);
            const bool has_run = model_.results.frame && !model_.results.frame->stages.empty() &&
                                 !model_.has_failed(model_.chain()[*stage]);
            return source && source->stage < stage && source->tap.empty() &&
                           (has_run || model_.chain()[*stage].bypassed)
                       ? thumbnail_of(source->stage)
                       : nullptr;
        }
        const std::shared_ptr<const void> key =
            stage ? std::shared_ptr<const void>(result->thumbnail) : picture;
        return &texture_for(ui_, key, [&] {
            return stage ? thumbnail_image(*result->thumbnail, *picture) : thumbnail_image(*picture);
        });
    }

    void draw_thumbnail(const GraphLayout::Node& node, bool dimmed) {
        const Texture* texture = thumbnail_of(node.stage);
        if (texture == nullptr) return;
        const Size size = texture->size();
        const double scale = std::min(112.0 / size.width, 64.0 / size.height);
        const Point centre{node.corner.x + node.width / 2, node.corner.y + 55};
        const Point half{scale * size.width / 2, scale * size.height / 2};
        list_.AddImage(texture_id(*texture), place({centre.x - half.x, centre.y - half.y}),
                       place({centre.x + half.x, centre.y + half.y}), {0, 0}, {1, 1},
                       dimmed ? IM_COL32(255, 255, 255, 90) : IM_COL32_WHITE);
    }

    [[nodiscard]] std::string footer_of(const GraphLayout::Node& node) const {
        const Size size = model_.document.picture.image->size();
        if (!node.stage) return fmt::format("{}x{}", size.width, size.height);
        if (model_.chain()[*node.stage].bypassed) return "bypassed";
        const StageResult* result = result_of_stage(*node.stage);
        if (result == nullptr) return model_.has_failed(model_.chain()[*node.stage]) ? "fails" : "";
        Milliseconds time{};
        for (const PassTiming& pass : result->passes) time += pass.duration();
        return format_time(time) + (used_[*node.stage] ? "" : ", unused");
    }

    void draw_body(const GraphLayout::Node& node, bool hovered) {
        const Stage* stage = node.stage ? &model_.chain()[*node.stage] : nullptr;
        const bool is_result = node.outputs.empty();
        const ImVec2 corner = place({node.corner.x, node.corner.y + (is_result ? 24 : 0)});
        const ImVec2 end =
            place({node.corner.x + node.width, node.corner.y + (is_result ? 48 : GraphLayout::node_height)});
        list_.AddRectFilled(corner, end, hovered ? colour::control : colour::card, ui_.points(4));
        const Side& right = model_.view.sides[1];
        const bool is_viewed = right.kind == Side::Kind::Result && right.index == model_.view.edited &&
                               (stage != nullptr ? right.stage == stage->id : is_result && !right.stage);
        if (is_viewed) list_.AddRect(corner, end, colour::accent, ui_.points(4), 0, ui_.points(2));

        std::string title = is_result ? "Result" : model_.document.picture.name();
        if (stage != nullptr) title = fmt::format("{}. {}", *node.stage + 1, stage->filter->name);
        ImU32 tint = node.stage == model_.view.selection.stage ? colour::accent : colour::text;
        if (stage != nullptr && model_.has_failed(*stage)) tint = colour::error;
        const float pad = ui_.points(is_result ? 10 : 6);
        list_.AddText({corner.x + pad, corner.y + ui_.points(3)}, tint,
                      elided(title, end.x - corner.x - pad - ui_.points(4)).c_str());
        if (is_result) return;
        draw_thumbnail(node, stage != nullptr && (stage->bypassed || !used_[*node.stage]));

        const FontScope small(ui_.fonts.small);
        const std::string footer = footer_of(node);
        const float y = end.y - ImGui::GetTextLineHeight() - ui_.points(3);
        list_.AddText({corner.x + pad, y}, colour::dim, footer.c_str());
        ui_.captions.push_back(title + ": " + footer);
        const std::string label = stage == nullptr ? "in" : join(stage->labels, "][");
        const float room = end.x - corner.x - 3 * pad - text_width(footer);
        if (label.empty() || room < ui_.points(20)) return;
        const std::string shown = elided('[' + label + ']', room);
        list_.AddText({std::round(end.x - pad - text_width(shown)), y}, colour::dim, shown.c_str());
    }

    void draw_node(std::size_t index) {
        const GraphLayout::Node& node = layout_.nodes[index];
        const ImVec2 corner = place(node.corner);
        const ImVec2 size{length(node.width), length(GraphLayout::node_height)};
        // Of widgets that overlap, the first takes the pointer.
        std::vector<std::function<void()>> ports;
        for (std::size_t port = 0; port < node.inputs.size(); ++port)
            ports.push_back(add_port({index, port, false}));
        for (std::size_t port = 0; port < node.outputs.size(); ++port)
            ports.push_back(add_port({index, port, true}));
        ImGui::SetCursorScreenPos(corner);
        const bool clicked = ImGui::InvisibleButton("node", size);
        mark(ui_, "node:" + name_of(index));
        const bool hovered = ImGui::IsItemHovered();
        if (node.stage) tooltip(ui_, "Click to see its result. The right button lists what is inside it.");
        if (ImGui::IsItemVisible()) draw_body(node, hovered);
        for (const auto& draw_port : ports) draw_port();
        if (node.stage && (clicked || (hovered && ImGui::IsMouseClicked(ImGuiMouseButton_Right))))
            model_.view.selection = {*node.stage};
        if (clicked && node.stage) toggle_stage_view(model_, *node.stage);
        if (clicked && !node.stage)
            model_.view.sides[1] = index == 0 ? Side{} : Side{Side::Kind::Result, model_.view.edited};
        if (!node.stage || !begin_context_menu(ui_, "inside", hovered)) return;
        const StageResult* result = result_of_stage(*node.stage);
        draw_tap_list(ui_, *node.stage,
                      result != nullptr ? taps_of(model_.chain()[*node.stage], result->passes)
                                        : std::vector<std::string>());
        ImGui::Separator();
        if (menu_item(ui_, "Bypass the stage", "B", model_.chain()[*node.stage].bypassed))
            edit_ = [this, stage = *node.stage] {
                model_.chain()[stage].bypassed = !model_.chain()[stage].bypassed;
            };
        if (menu_item(ui_, "Remove the stage", "Delete"))
            edit_ = [this, stage = *node.stage] { remove_stage(model_, stage); };
        ImGui::EndPopup();
    }

    [[nodiscard]] std::string name_of(std::size_t node) const {
        if (layout_.nodes[node].stage) return std::to_string(node - 1);
        return node == 0 ? "in" : "out";
    }

    [[nodiscard]] ImVec2 place_of(const LooseWire& end) const {
        const GraphLayout::Node& node = layout_.nodes[end.node];
        return place(end.from_output ? node.output_at(end.port) : node.input_at(end.port));
    }

    /// Returns what draws it, which must come after its node's body.
    std::function<void()> add_port(const LooseWire& end) {
        const GraphLayout::Node& node = layout_.nodes[end.node];
        const std::string& name = (end.from_output ? node.outputs : node.inputs)[end.port];
        const std::string id = fmt::format("{}:{}{}{}", end.from_output ? "output" : "input",
                                           name_of(end.node), name.empty() ? "" : ".", name);
        const ImVec2 centre = place_of(end);
        const float reach = ui_.points(9);
        ImGui::SetCursorScreenPos({centre.x - reach, centre.y - reach});
        ImGui::PushID(static_cast<int>(2 * end.port) + static_cast<int>(end.from_output));
        ImGui::InvisibleButton("port", {2 * reach, 2 * reach});
        ImGui::PopID();
        mark(ui_, id);
        if (end.from_output) {
            tooltip(ui_, fmt::format("{}. Drag it to an input.",
                                     name.empty() ? "Its result" : "The output " + name));
        } else {
            tooltip(ui_, fmt::format("{}. Drag it to an output, or away to cut its wire.",
                                     name.empty() ? "Its input" : "The input " + name));
        }
        if (ImGui::IsItemActivated()) ui_.loose_wire = end;
        const bool lit = ImGui::IsItemHovered() || ImGui::IsItemActive();
        return [this, centre, lit, name] {
            list_.AddCircleFilled(centre, ui_.points(6), colour::panel);
            const ImU32 usual = name.empty() ? colour::text : colour::warning;
            list_.AddCircleFilled(centre, ui_.points(4), lit ? colour::accent : usual);
        };
    }

    /// The nearest port that the wire could end at, of the node under the pointer.
    [[nodiscard]] std::optional<LooseWire> drop_target(const LooseWire& start) const {
        const ImVec2 mouse = ImGui::GetIO().MousePos;
        const float margin = ui_.points(14);
        std::optional<LooseWire> nearest;
        for (std::size_t i = 0; i < layout_.nodes.size(); ++i) {
            const GraphLayout::Node& node = layout_.nodes[i];
            const ImVec2 corner = place(node.corner);
            if (i == start.node || !ImGui::IsMouseHoveringRect({corner.x - margin, corner.y},
                                                               {corner.x + length(node.width) + margin,
                                                                corner.y + length(GraphLayout::node_height)}))
                continue;
            for (std::size_t port = 0; port < (start.from_output ? node.inputs : node.outputs).size();
                 ++port) {
                const LooseWire end{i, port, !start.from_output};
                if (!nearest ||
                    std::abs(place_of(end).y - mouse.y) < std::abs(place_of(*nearest).y - mouse.y))
                    nearest = end;
            }
        }
        return nearest;
    }

    void follow_wire() {
        const LooseWire start = ui_.loose_wire.value();
        // A key may have removed its stage meanwhile.
        if (start.node >= layout_.nodes.size() ||
            start.port >=
                (start.from_output ? layout_.nodes[start.node].outputs : layout_.nodes[start.node].inputs)
                    .size()) {
            ui_.loose_wire.reset();
            return;
        }
        const std::optional<LooseWire> target = drop_target(start);
        const ImVec2 mouse = ImGui::GetIO().MousePos;
        const ImVec2 loose = target ? place_of(*target) : mouse;
        if (ImGui::IsMousePosValid())
            draw_curve(start.from_output ? place_of(start) : loose,
                       start.from_output ? loose : place_of(start), colour::good);
        if (ImGui::IsMouseDown(ImGuiMouseButton_Left)) return scroll_towards(mouse);

        ui_.loose_wire.reset();
        const bool has_moved =
            std::hypot(mouse.x - place_of(start).x, mouse.y - place_of(start).y) > ui_.points(20);
        if (!target && (start.from_output || !has_moved)) return;
        const LooseWire input = start.from_output ? target.value() : start;
        const std::optional<LooseWire> output = start.from_output ? start : target;
        std::optional<Outlet> from;
        if (output)
            from = {layout_.nodes[output->node].stage, layout_.nodes[output->node].outputs[output->port]};
        const GraphLayout::Node& reader = layout_.nodes[input.node];
        if (reader.stage) connect_stage(model_, *reader.stage, reader.inputs[input.port], from);
        if (!reader.stage && from) set_result(model_, *from);
    }

    void scroll_towards(ImVec2 mouse) {
        const ImVec2 corner = ImGui::GetWindowPos();
        const ImVec2 size = ImGui::GetWindowSize();
        const float margin = ui_.points(12);
        const auto step = [&](float at, float from, float extent) {
            return ui_.points(10) *
                   (static_cast<float>(at > from + extent - margin) - static_cast<float>(at < from + margin));
        };
        const ImVec2 by{step(mouse.x, corner.x, size.x), step(mouse.y, corner.y, size.y)};
        if ((by.x == 0 && by.y == 0) || !ImGui::IsMousePosValid()) return;
        ImGui::SetScrollX(ImGui::GetScrollX() + by.x);
        ImGui::SetScrollY(ImGui::GetScrollY() + by.y);
        ui_.redraw_by(Clock::now() + std::chrono::milliseconds(16));
    }

    Ui& ui_;
    Model& model_;
    GraphLayout layout_;
    std::vector<bool> used_;
    ImDrawList& list_;
    ImVec2 origin_;
    std::function<void()> edit_;  ///< It waits until all is drawn.
};

}  // namespace

void draw_tap_list(Ui& ui, std::size_t stage, const std::vector<std::string>& taps) {
    Model& model = ui.model;
    for (const std::string& tap : taps) {
        const Side side{Side::Kind::Result, model.view.edited, model.chain()[stage].id, tap};
        if (list_row(ui, tap, model.view.sides[1] == side)) toggle_stage_view(model, stage, tap);
        mark(ui, "tap:" + tap);
    }
    if (taps.empty()) text("No pass of its own runs", colour::dim);
}

void draw_graph(Ui& ui) {
    if (ImGui::BeginChild("graph", {0, 0}, {}, ImGuiWindowFlags_HorizontalScrollbar)) GraphPanel(ui).draw();
    ImGui::EndChild();
}

}  // namespace klens
