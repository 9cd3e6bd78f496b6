#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The panels under the picture. A row here gives one its menu item, key, line of help and place in the saved
// state; the compiler then asks for its case in panels/layout.cpp.
namespace klens {

enum class Drawer : std::uint8_t { Closed, Metrics, Timings, Timeline, Kernels, Output, Builds, Tune };

struct DrawerEntry {
    Drawer drawer;
    std::string_view stored_name;  ///< In the saved state, so it never changes.
    std::string_view title;
    std::string_view key;
};

inline constexpr std::array drawers{
    DrawerEntry{Drawer::Metrics, "metrics", "Metrics", "M"},
    DrawerEntry{Drawer::Timings, "timings", "Timings", "T"},
    DrawerEntry{Drawer::Timeline, "timeline", "Timeline", "L"},
    DrawerEntry{Drawer::Kernels, "kernels", "Kernels", "K"},
    DrawerEntry{Drawer::Output, "output", "Output", "O"},
    DrawerEntry{Drawer::Builds, "builds", "Builds", "U"},
    DrawerEntry{Drawer::Tune, "tune", "Tune", "N"},
};

}  // namespace klens
