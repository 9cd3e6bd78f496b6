#pragma once

#include "executor/timing.hpp"
#include "graph/chain.hpp"
#include "image/false_colour.hpp"
#include "image/rect.hpp"
#include "sharing/texture_host.hpp"

namespace klens {

/// A view's result.
struct Pane {
    std::optional<TextureId> texture;  ///< Unset for an empty chain.
    bool fresh = false;                ///< The texture has just been written.
    std::vector<PassTiming> passes;
    std::map<std::size_t, std::shared_ptr<const OutputArray>> thumbnails;  ///< By stage.
    std::optional<Extremes> extremes;                                      ///< See View::measured.
};

/// How two panes are compared.
struct AnalysisOptions {
    std::size_t reference = 0;  ///< Which of the two.
    std::optional<Rect> region;
    bool flip_map = false;

    bool operator==(const AnalysisOptions&) const = default;
};

/// Where the time of one update went, by the host's clock.
struct TransportTimes {
    Milliseconds upload{};   ///< New pictures to the device and the display.
    Milliseconds sharing{};  ///< What acquiring and releasing added to the kernels. Their own events mislead.
    Milliseconds read_back{};
    Milliseconds texture_upload{};
    Milliseconds building{};
    Milliseconds analysis{};
};

struct Presentation {
    std::vector<Pane> panes;  ///< One for each view.
    TransportTimes times;
    Clock::time_point enqueued;  ///< Just before the first kernel was.
    std::size_t host_copy_bytes = 0;
    bool times_suspect = false;

    /// The sum over the passes that ran.
    [[nodiscard]] Milliseconds kernel_time() const {
        Milliseconds sum{};
        for (const Pane& pane : panes) sum += time_of_fresh(pane.passes);
        return sum;
    }
    /// Whether any pass is `provisional`, say.
    [[nodiscard]] bool has_pass(bool PassTiming::*that_is) const {
        return std::ranges::any_of(
            panes, [&](const Pane& pane) { return std::ranges::any_of(pane.passes, that_is); });
    }
};

}  // namespace klens
