#include "model/graph_view.hpp"

#include "image/display.hpp"

namespace klens {
namespace {

constexpr double lane_height = 6;
constexpr double row_gap = 10;

/// An input's source.
struct PlacedWire {
    std::size_t from = 0;
    std::size_t output = 0;
    GraphLayout::Edge edge;
};

double port_height(std::size_t port, std::size_t count) {
    constexpr double first = 36;
    return first + static_cast<double>(port) *
                       std::min(20.0, (GraphLayout::node_height - first) / static_cast<double>(count));
}

std::vector<PlacedWire> connect_nodes(const Chain& chain, std::vector<GraphLayout::Node>& nodes) {
    std::vector<PlacedWire> connections;
    const auto connect = [&](const Outlet& outlet, std::size_t to, std::size_t port, bool is_default) {
        const std::size_t from = outlet.stage ? *outlet.stage + 1 : 0;
        if (from >= to) return;  // Planning reports it.
        std::vector<std::string>& outputs = nodes[from].outputs;
        const auto output =
            static_cast<std::size_t>(std::ranges::find(outputs, outlet.tap) - outputs.begin());
        if (output == outputs.size()) outputs.push_back(outlet.tap);
        connections.push_back({from, output, {.to = to, .port = port, .is_default = is_default}});
    };
    for (std::size_t i = 0; i < chain.size(); ++i) {
        for (std::size_t port = 0; port < nodes[i + 1].inputs.size(); ++port) {
            const std::string& name = nodes[i + 1].inputs[port];
            const std::optional<Outlet> source = find_source(chain, i, name);
            if (source) connect(*source, i + 1, port, false);
            if (!source && port != 0 && reads_original(chain[i], name)) connect({}, i + 1, port, true);
        }
    }
    connect(result_of(chain), nodes.size() - 1, 0, false);
    return connections;
}

/// A node, or a lane for the wires from one output.
struct Slot {
    std::size_t node = 0;
    std::optional<std::size_t> output;
    double wanted = 0;  ///< How far down its wires come from.
};

/// Places the nodes of one column, and leads on the wires that reach it.
class ColumnLayout {
public:
    ColumnLayout(std::vector<GraphLayout::Node>& nodes, std::span<const std::size_t> columns,
                 std::size_t column)
        : nodes_(nodes), columns_(columns), column_(column) {}

    /// Returns its lower left corner.
    Point run(std::vector<PlacedWire>& wires) {
        const double x = static_cast<double>(column_) * (GraphLayout::node_width + GraphLayout::column_gap);

        for (PlacedWire& wire : wires) {
            if (crosses(wire)) reserve_slot(wire);
        }
        for (std::size_t node = 1; node < nodes_.size(); ++node) {
            if (columns_[node] == column_ && find({node}) == slots_.end())
                slots_.push_back({node, std::nullopt, HUGE_VAL});
        }
        std::ranges::stable_sort(slots_, {}, &Slot::wanted);
        double y = 0;
        for (Slot& slot : slots_) {
            if (!slot.output) nodes_[slot.node].corner = {x, y};
            slot.wanted = y + lane_height / 2;
            y += (slot.output ? lane_height : GraphLayout::node_height) + row_gap;
        }
        for (PlacedWire& wire : wires) {
            if (!crosses(wire)) continue;
            const Slot& slot = *find(slot_for(wire));
            if (slot.output)
                wire.edge.path.insert(wire.edge.path.end(),
                                      {{x, slot.wanted}, {x + GraphLayout::node_width, slot.wanted}});
            else
                wire.edge.path.push_back(nodes_[slot.node].input_at(wire.edge.port));
        }
        return {x, y - row_gap};
    }

private:
    [[nodiscard]] bool crosses(const PlacedWire& wire) const {
        return columns_[wire.from] < column_ && column_ <= columns_[wire.edge.to];
    }

    [[nodiscard]] Slot slot_for(const PlacedWire& wire) const {
        return columns_[wire.edge.to] == column_ ? Slot{wire.edge.to} : Slot{wire.from, wire.output};
    }

    std::vector<Slot>::iterator find(const Slot& like) {
        return std::ranges::find_if(
            slots_, [&](const Slot& s) { return s.node == like.node && s.output == like.output; });
    }

    void reserve_slot(PlacedWire& wire) {
        if (wire.edge.path.empty()) wire.edge.path = {nodes_[wire.from].output_at(wire.output)};
        Slot own = slot_for(wire);
        own.wanted = wire.edge.path.back().y;
        // A wire to a side input passes under the node that feeds the input above it.
        if (own.output) own.wanted += wire.edge.port == 0 ? -1 : 1;
        if (find(own) == slots_.end()) slots_.push_back(own);
    }

    std::vector<GraphLayout::Node>& nodes_;
    std::span<const std::size_t> columns_;
    std::size_t column_;
    std::vector<Slot> slots_;
};

}  // namespace

Point GraphLayout::Node::input_at(std::size_t port) const {
    return {corner.x, corner.y + port_height(port, inputs.size())};
}

Point GraphLayout::Node::output_at(std::size_t port) const {
    return {corner.x + width, corner.y + port_height(port, outputs.size())};
}

GraphLayout lay_out_graph(const Chain& chain) {
    GraphLayout layout{{{.outputs = {""}}}};
    std::vector<GraphLayout::Node>& nodes = layout.nodes;
    for (std::size_t i = 0; i < chain.size(); ++i) {
        GraphLayout::Node& node = nodes.emplace_back(
            GraphLayout::Node{i, {}, chain[i].filter->side_inputs(), chain[i].filter->side_outputs()});
        node.inputs.insert(node.inputs.begin(), "");
        node.outputs.insert(node.outputs.begin(), "");
    }
    nodes.push_back({.inputs = {""}, .width = GraphLayout::node_width / 2});
    std::vector<PlacedWire> connections = connect_nodes(chain, nodes);

    std::vector<std::size_t> columns(nodes.size(), 1);
    columns[0] = 0;
    for (PlacedWire& wire : connections) {
        columns[wire.edge.to] = std::max(columns[wire.edge.to], columns[wire.from] + 1);
    }
    columns.back() = *std::max_element(columns.begin(), columns.end() - 1) + 1;

    for (std::size_t column = 1; column <= columns.back(); ++column) {
        const Point end = ColumnLayout(nodes, columns, column).run(connections);
        layout.size = {end.x + nodes.back().width,
                       std::max({layout.size.y, end.y, GraphLayout::node_height})};
    }
    for (PlacedWire& wire : connections) layout.edges.push_back(std::move(wire.edge));
    return layout;
}

std::vector<std::string> taps_of(const Stage& stage, std::span<const PassTiming> passes) {
    std::vector<std::string> taps;
    for (const PassTiming& timing : passes) {
        const auto pass = std::ranges::find(stage.filter->passes,
                                            timing.name.substr(0, timing.name.find('[')), &Pass::name);
        if (timing.converts || pass == stage.filter->passes.end()) continue;
        for (const Argument& argument : pass->arguments) {
            if (argument.is_written() || argument.previous())
                taps.push_back(timing.name + '.' + argument.name);
        }
    }
    return taps;
}

Image thumbnail_image(const OutputArray& thumbnail, const Image& picture) {
    Image small({static_cast<int>(thumbnail.lengths.at(1)), static_cast<int>(thumbnail.lengths.at(0))},
                Depth::F32);
    const auto values = std::span(reinterpret_cast<float*>(small.bytes().data()), 4 * small.size().area());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(thumbnail.numbers.at(i));
    if (picture.depth() == Depth::F32) return encoded_for_display(small, Depth::U8);
    const Extremes extremes = extremes_of(small);
    return in_false_colour(small, are_colours(extremes) ? FalseColour{} : false_colour_for(extremes));
}

Image thumbnail_image(const Image& picture) {
    const Size size = picture.size();
    const double step = std::max({size.width / 224.0, size.height / 128.0, 1.0});
    Image small(
        {std::max(static_cast<int>(size.width / step), 1), std::max(static_cast<int>(size.height / step), 1)},
        picture.depth());
    for (int y = 0; y < small.size().height; ++y) {
        for (int x = 0; x < small.size().width; ++x)
            set_pixel(small, x, y,
                      get_pixel(picture, static_cast<int>(x * step), static_cast<int>(y * step)));
    }
    return encoded_for_display(halved(small), Depth::U8);
}

}  // namespace klens
