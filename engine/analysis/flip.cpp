#include "analysis/flip.hpp"

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

namespace klens {
namespace {

constexpr double pixels_a_degree = 67;
constexpr int filter_reach = 10;  ///< As in kernels/internal/flip.cl.
using Taps = std::array<double, 2 * filter_reach + 1>;

template <typename Weight>
Taps taps_of(const Weight& weight) {
    Taps taps{};
    for (int i = -filter_reach; i <= filter_reach; ++i) taps.at(i + filter_reach) = weight(i);
    return taps;
}

double sum_of(const Taps& taps) {
    return std::accumulate(taps.begin(), taps.end(), 0.0);
}

/// One axis of a Gaussian term of a contrast sensitivity function, whose two axes multiply to the paper's.
Taps sensitivity(double amplitude, double spread) {
    using std::numbers::pi;
    return taps_of([&](int i) {
        return std::sqrt(amplitude * std::sqrt(pi / spread)) *
               std::exp(-std::pow(pi * i / pixels_a_degree, 2) / spread);
    });
}

/// The positive weights then sum to 1, and the negative ones to -1.
Taps normalised(Taps taps) {
    std::array<double, 2> sums{};
    for (const double tap : taps) sums.at(tap > 0 ? 1 : 0) += std::abs(tap);
    for (double& tap : taps) tap = tap == 0 ? 0 : tap / sums.at(tap > 0 ? 1 : 0);
    return taps;
}

/// In the order of the kernel's enum.
std::vector<float> filter_weights() {
    std::array blue{sensitivity(34.1, 0.04), sensitivity(13.5, 0.025)};
    const double blue_sum = std::hypot(sum_of(blue[0]), sum_of(blue[1]));
    for (Taps& term : blue) {
        for (double& tap : term) tap /= blue_sum;
    }
    constexpr double sigma = 0.5 * 0.082 * pixels_a_degree;
    const auto bell = [](int i) {
        return std::abs(i) > std::ceil(3 * sigma) ? 0 : std::exp(-i * i / (2 * sigma * sigma));
    };
    std::vector<float> weights;
    for (const Taps& taps :
         {normalised(sensitivity(1, 0.0047)), normalised(sensitivity(1, 0.0053)), blue[0], blue[1],
          normalised(taps_of(bell)), normalised(taps_of([&](int i) { return -i * bell(i); })),
          normalised(taps_of([&](int i) { return (i * i / (sigma * sigma) - 1) * bell(i); }))})
        weights.insert(weights.end(), taps.begin(), taps.end());
    return weights;
}

/// The luminance that the kernel's tone curve brings to 0.85.
double bright_luminance() {
    constexpr double a = 2.51 - 0.85 * 2.43;
    constexpr double b = 0.03 - 0.85 * 0.59;
    constexpr double c = -0.85 * 0.14;
    return (std::sqrt(b * b - 4 * a * c) - b) / (2 * a) / 0.6;
}

Value is_encoded(const Surface& surface) {
    return surface.layout.depth == Depth::F32 ? 0 : 1;
}

}  // namespace

/// Factors, about a stop apart: the first makes the brightest pixel bright, and the last the median one.
std::vector<double> Flip::exposures_for(const Surface& reference) {
    const Context& context = kernels_.context();
    std::vector<cl_uint> counts(0x10001);
    const std::size_t bytes = counts.size() * sizeof(cl_uint);
    const cl::Buffer buffer = make_buffer(context, bytes);
    std::size_t below = reference.layout.size.area() / 2;
    const auto bin_of_median = [&](int upper) {
        context.queue.enqueueFillBuffer(buffer, cl_uint{0}, 0, bytes);
        kernels_.run({"flip",
                      "flip_luminances",
                      reference.layout.size,
                      {{"src", reference}},
                      {{"counts", buffer}},
                      {{"encoded", is_encoded(reference)}, {"upper", upper}}});
        context.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, counts.data());
        cl_uint bin = 0;
        for (; bin < 0xffff && counts[bin] <= below; ++bin) below -= counts[bin];
        return bin;
    };
    const cl_uint upper = bin_of_median(-1);
    const cl_uint middle = upper << 16U | bin_of_median(static_cast<int>(upper));

    const auto stops_for = [](cl_uint bits) {
        return std::log2(bright_luminance() /
                         std::max(std::bit_cast<float>(bits), std::numeric_limits<float>::epsilon()));
    };
    const double first = stops_for(counts.back());
    const double last = stops_for(middle);
    std::vector<double> factors(static_cast<std::size_t>(std::max(std::ceil(last - first), 2.0)));
    for (std::size_t i = 0; i < factors.size(); ++i)
        factors[i] = std::exp2(
            std::lerp(first, last, static_cast<double>(i) / static_cast<double>(factors.size() - 1)));
    return factors;
}

double Flip::sum_band(const std::array<Surface, 2>& sides, const Rect& band,
                      std::span<const double> exposures) {
    const Context& context = kernels_.context();
    const Size size{sides[0].layout.size.width, band.height};
    const std::size_t bytes = round_up(size, {cpu_lanes, 1}).area() * sizeof(float);
    context.queue.enqueueFillBuffer(at_least(context, errors_, bytes), 0.0F, 0, bytes);
    const Layout needed{{size.width, size.height + 2 * filter_reach}, Depth::F32, context.form()};
    for (Surface& opponents : opponents_) {
        const Size has = opponents.layout.size;
        if (has.width != needed.size.width || has.height < needed.size.height)
            opponents = make_surface(context, needed);
    }

    std::vector<Partial> partials;
    for (const double exposure : exposures) {
        for (std::size_t i = 0; i < sides.size(); ++i) {
            kernels_.run({"flip",
                          "flip_opponents",
                          needed.size,
                          {{"src", sides.at(i)}, {"dst", opponents_.at(i)}},
                          {},
                          {{"first_row", band.y - filter_reach},
                           {"encoded", is_encoded(sides.at(i))},
                           {"exposure", exposure}}});
        }
        partials = kernels_.run_for_partials({"flip",
                                              "flip_errors",
                                              size,
                                              {{"a", opponents_[0]}, {"b", opponents_[1]}},
                                              {{"weights", weights_}, {"errors", errors_}},
                                              {{"span", Value(band.x, band.x + band.width)}}});
    }
    double sum = 0;
    for (const Partial& partial : partials) sum += partial.flip;
    return sum;
}

double Flip::measure(const Surface& reference, const Surface& test, const Rect& region, const Surface* map) {
    if (weights_() == nullptr) {
        std::vector<float> weights = filter_weights();
        weights_ = cl::Buffer(kernels_.context().handle, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                              weights.size() * sizeof(float), weights.data());
    }
    const bool hdr = reference.layout.depth == Depth::F32 || test.layout.depth == Depth::F32;
    const std::vector<double> exposures = hdr ? exposures_for(reference) : std::vector{0.0};

    // A band takes 36 bytes a pixel. Each lies wholly inside or outside the region's rows.
    const auto [width, height] = reference.layout.size;
    const int band_pixels = kernels_.context().device.is_cpu() ? 1 << 20 : 1 << 22;
    const int most_rows = std::clamp(band_pixels / width, 64, 4096);
    double sum = 0;
    for (const auto& [from, to] : {std::pair(0, region.y), std::pair(region.y, region.y + region.height),
                                   std::pair(region.y + region.height, height)}) {
        const bool counts = from == region.y;
        for (int top = from; top < to && (counts || map != nullptr); top += most_rows) {
            const Rect band{region.x, top, counts ? region.width : 0, std::min(most_rows, to - top)};
            sum += sum_band({reference, test}, band, exposures);
            if (map != nullptr)
                kernels_.run({"flip",
                              "flip_map",
                              {width, band.height},
                              {{"dst", *map}},
                              {{"errors", errors_}},
                              {{"first_row", top}}});
        }
    }
    return sum / static_cast<double>(region.size().area());
}

}  // namespace klens
