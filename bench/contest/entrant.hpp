#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "klens/image.hpp"
#include "rows.hpp"

// The ways in which other libraries do the work of a row.
namespace klens::bench {

/// Samples of 8 bits, with no padding between rows.
struct Samples {
    std::vector<std::uint8_t> bytes;
    int channels = 4;
};

/// One library's way, with its data resident and its output allocated.
struct Entrant {
    std::string name;
    std::function<void()> run;        ///< Waits for the result.
    std::function<Samples()> result;  ///< Unset if it is not of a kind with klens's.
    std::string caveat;  ///< How its definition differs from klens's. If empty, the pixels must agree.
};
using Entrants = std::vector<Entrant>;

/// What the peers are given.
struct Job {
    const Row& row;
    const Image& picture;
    const Image& second;  ///< The upper layer of a blend, or the earlier frame.
    Size result_size;
    const Device& device;

    /// The layouts in which a peer might be fastest.
    [[nodiscard]] std::vector<int> channel_counts() const {
        return row.gray ? std::vector{1} : std::vector{3, 4};
    }
};

/// The first `channels` of each pixel.
Samples samples_of(const Image& picture, int channels);

// Each gives none if its library is missing, or lacks the work.
Entrants opencv_entrants(const Job& job);
Entrants npp_entrants(const Job& job);
Entrants libyuv_entrants(const Job& job);
Entrants vips_entrants(const Job& job);

}  // namespace klens::bench
