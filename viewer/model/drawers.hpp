#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// The panels under the picture. A row here gives one its menu item, key, line of help and place in the saved
// state; the compiler then asks for its case in panels/layout.cpp.
namespace klens {

enum class Drawer : std::uint8_t {
    Metrics,
    Fit,
    Timings,
    Timeline,
    Kernels,
    Code,
    Output,
    Builds,
    Tune,
    Bindings,
    Arrays,
    Graph,
    Source,  ///< It stands beside the picture.
};

struct DrawerEntry {
    Drawer drawer;
    std::string_view stored_name;  ///< In the saved state, so it never changes.
    std::string_view title;
    std::string_view key;
    bool has_button = true;  ///< In the status bar, even if that is short of room.
};

/// In the enum's order.
inline constexpr std::array drawers{
    DrawerEntry{Drawer::Metrics, "metrics", "Metrics", "M"},
    DrawerEntry{Drawer::Fit, "fit", "Ranking", "Q"},
    DrawerEntry{Drawer::Timings, "timings", "Timings", "T"},
    DrawerEntry{Drawer::Timeline, "timeline", "Timeline", "L", false},
    DrawerEntry{Drawer::Kernels, "kernels", "Kernels", "K", false},
    DrawerEntry{Drawer::Code, "code", "Code", "J", false},
    DrawerEntry{Drawer::Output, "output", "Output", "O", false},
    DrawerEntry{Drawer::Builds, "builds", "Builds", "U", false},
    DrawerEntry{Drawer::Tune, "tune", "Tune", "N"},
    DrawerEntry{Drawer::Bindings, "bindings", "Bindings", "Shift+B", false},
    DrawerEntry{Drawer::Arrays, "arrays", "Arrays", "Y", false},
    DrawerEntry{Drawer::Graph, "graph", "Graph", "Shift+W", false},
    DrawerEntry{Drawer::Source, "source", "Source", "Shift+J"},
};

constexpr const DrawerEntry& entry_of(Drawer drawer) {
    return drawers.at(static_cast<std::size_t>(drawer));
}

/// Which panels are open, and how the window is divided. Sizes are in points; unset ones follow the window.
struct PanelLayout {
    static constexpr std::size_t most_open = 2;

    std::vector<Drawer> open;  ///< From left to right.
    std::optional<double> sidebar_width;
    std::optional<double> drawer_height;
    double split = 0.5;  ///< The left panel's share of the width.

    [[nodiscard]] bool shows(Drawer drawer) const { return std::ranges::count(open, drawer) != 0; }
    /// Beside the one that was opened last.
    void show(Drawer drawer) {
        if (shows(drawer)) return;
        if (open.size() == most_open) open.erase(open.begin());
        open.push_back(drawer);
    }
    void toggle(Drawer drawer) {
        if (std::erase(open, drawer) == 0) show(drawer);
    }
};

}  // namespace klens
