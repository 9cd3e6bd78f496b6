#include "model/graph_view.hpp"

#include "image/display.hpp"

namespace klens {
namespace {

constexpr double lane_height = 6;
constexpr double row_gap = 10;

/// An input's source.
struct Connection {
    std::size_t from = 0;
    std::size_t output = 0;
    GraphLayout::Edge edge;
};

double port_height(std::size_t port, std::size_t count) {
    constexpr double first = 36;
    return first + static_cast<double>(port) *
                       std::min(20.0, (GraphLayout::node_height - first) / static_cast<double>(count));
}

std::vector<Connection> connect_nodes(const Chain& chain, std::vector<GraphLayout::Node>& nodes) {
    std::vector<Connection> connections;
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
    std::vector<Connection> connections = connect_nodes(chain, nodes);

    std::vector<std::size_t> columns(nodes.size(), 1);
    columns[0] = 0;
    for (Connection& wire : connections) {
        columns[wire.edge.to] = std::max(columns[wire.edge.to], columns[wire.from] + 1);
    }
    columns.back() = *std::max_element(columns.begin(), columns.end() - 1) + 1;

    for (std::size_t column = 1; column <= columns.back(); ++column) {
        const double x = static_cast<double>(column) * (GraphLayout::node_width + GraphLayout::column_gap);
        std::vector<Slot> slots;
        const auto slot_for = [&](const Connection& wire) {
            const bool ends = columns[wire.edge.to] == column;
            const Slot own = ends ? Slot{wire.edge.to} : Slot{wire.from, wire.output};
            return std::pair(own, std::ranges::find_if(slots, [&](const Slot& s) {
                                 return s.node == own.node && s.output == own.output;
                             }));
        };
        const auto crosses = [&](const Connection& wire) {
            return columns[wire.from] < column && column <= columns[wire.edge.to];
        };
        for (Connection& wire : connections) {
            if (!crosses(wire)) continue;
            if (wire.edge.path.empty()) wire.edge.path = {nodes[wire.from].output_at(wire.output)};
            auto [own, found] = slot_for(wire);
            own.wanted = wire.edge.path.back().y;
            // A wire to a side input passes under the node that feeds the input above it.
            if (own.output) own.wanted += wire.edge.port == 0 ? -1 : 1;
            if (found == slots.end()) slots.push_back(own);
        }
        for (std::size_t node = 1; node < nodes.size(); ++node) {
            if (columns[node] == column &&
                std::ranges::none_of(slots, [&](const Slot& s) { return s.node == node && !s.output; }))
                slots.push_back({node, std::nullopt, HUGE_VAL});
        }
        std::ranges::stable_sort(slots, {}, &Slot::wanted);
        double y = 0;
        for (Slot& slot : slots) {
            if (!slot.output) nodes[slot.node].corner = {x, y};
            slot.wanted = y + lane_height / 2;
            y += (slot.output ? lane_height : GraphLayout::node_height) + row_gap;
        }
        layout.size = {x + nodes.back().width,
                       std::max({layout.size.y, y - row_gap, GraphLayout::node_height})};
        for (Connection& wire : connections) {
            if (!crosses(wire)) continue;
            const Slot& slot = *slot_for(wire).second;
            if (slot.output)
                wire.edge.path.insert(wire.edge.path.end(),
                                      {{x, slot.wanted}, {x + GraphLayout::node_width, slot.wanted}});
            if (!slot.output) wire.edge.path.push_back(nodes[slot.node].input_at(wire.edge.port));
        }
    }
    for (Connection& wire : connections) layout.edges.push_back(std::move(wire.edge));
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
