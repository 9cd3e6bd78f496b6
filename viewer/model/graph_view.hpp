#pragma once

#include "graph/wiring.hpp"
#include "model/model.hpp"

// What the Graph panel draws.
namespace klens {

/// In points.
struct GraphLayout {
    static constexpr double node_width = 124;
    static constexpr double node_height = 108;
    static constexpr double column_gap = 44;

    struct Node {
        std::optional<std::size_t> stage;  ///< The first node is the picture, and the last the result.
        Point corner;
        std::vector<std::string> inputs;   ///< As in Stage::wires.
        std::vector<std::string> outputs;  ///< As in Outlet.
        double width = node_width;

        [[nodiscard]] Point input_at(std::size_t port) const;
        [[nodiscard]] Point output_at(std::size_t port) const;
    };

    struct Edge {
        std::size_t to = 0;    ///< A node,
        std::size_t port = 0;  ///< and one of its inputs.
        std::vector<Point>
            path;  ///< Pairs of points that a curve joins, with a level line from each pair to the next.
        bool is_default = false;  ///< A side input with no wire, which reads the picture.
    };

    std::vector<Node> nodes;
    std::vector<Edge> edges;
    Point size;
};

/// In columns from left to right. A wire that skips a column has a lane of its own there.
GraphLayout lay_out_graph(const Chain& chain);

/// PASS.OUTPUT for each picture and buffer that those passes of the stage write.
std::vector<std::string> taps_of(const Stage& stage, std::span<const PassTiming> passes);

/// At 8 bits. `picture` is the one that was filtered.
Image thumbnail_image(const OutputArray& thumbnail, const Image& picture);
Image thumbnail_image(const Image& picture);

}  // namespace klens
