#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "klens/image.hpp"

// The ways in which other libraries do the works of bench/contest.cpp.
namespace klens::bench {

enum class Work : std::uint8_t {
    Bilateral,
    BilateralChannel,
    Gaussian,
    Box,
    Median,
    NlMeans,
    WideNlMeans,
    Gray,
    Adjust,
    Uyvy,
    Chain
};

/// Samples of 8 bits, with no padding between rows.
struct Samples {
    std::vector<std::uint8_t> bytes;
    int channels = 4;
};

/// One library's way, with its data resident and its output allocated.
struct Entrant {
    std::string name;
    std::function<void()> run;  ///< Waits for the result.
    std::function<Samples()> result;
    std::string caveat;  ///< How its definition differs from klens's. If empty, the pixels must agree.
};
using Entrants = std::vector<Entrant>;

/// The first `channels` of each pixel.
Samples samples_of(const Image& picture, int channels);

// Each gives none if its library is missing, or lacks the work.
Entrants opencv_entrants(Work work, const Image& picture, const Device& device);
Entrants npp_entrants(Work work, const Image& picture);
Entrants libyuv_entrants(Work work, const Image& picture);

}  // namespace klens::bench
